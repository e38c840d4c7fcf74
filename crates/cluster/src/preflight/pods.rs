//! The pods of a set must pass a dry run in their namespace. Each is built as near as we can to what ARC would make.

use std::collections::{BTreeMap, HashMap};

use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::Message;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::view::{ContainerFields, PodTemplate};
use runner_fleet_core::yaml::{self, Node, node};

use super::named::Surroundings;
use super::{Candidate, Flaw, Part, Report};
use crate::api::{Cluster, Denial, Error, Request, Verb};

const NAME: &str = "preflight";
/// The cluster's answer about a pod may depend on these, so it is not asked while one is yet to be applied.
const GATEKEEPERS: [&str; 5] = ["Namespace", "ResourceQuota", "LimitRange", "PriorityClass", "RuntimeClass"];

/// The refusal of each pod, if any, by a digest of its namespace and its spec.
pub type Answers = HashMap<String, Option<Error>>;

struct Pod<'a> {
    candidate: &'a Candidate<'a>,
    role: &'static str,
    part: Part,
    manifest: Node,
    /// Labels are left out, since they name the set.
    digest: String,
}

pub(super) fn check<'a>(
    cluster: &Cluster<'_>,
    candidates: &'a [Candidate<'a>],
    surroundings: &Surroundings<'_>,
    answers: &mut Answers,
    report: &mut Report<'a>,
) -> Result<(), Error> {
    let due = &surroundings.coming.due;
    let gatekeepers: Vec<_> = due.iter().filter(|id| GATEKEEPERS.contains(&&*id.kind)).collect();
    let is_early = |pod: &Pod<'_>| {
        let namespace = pod.manifest.metadata().namespace().text();
        let is_there =
            |id: &ObjectId| if id.is(Kind::NAMESPACE) { id.name == namespace } else { id.namespace == namespace };
        gatekeepers.iter().any(|id| is_there(id) || id.namespace.is_empty() && !id.is(Kind::NAMESPACE))
    };
    let pods = candidates.iter().flat_map(|candidate| pods_of(candidate, surroundings));
    let pods: Vec<_> = pods.filter(|pod| !is_early(pod)).collect();
    let unknown = pods.iter().filter(|pod| !answers.contains_key(&pod.digest));
    let unknown: BTreeMap<_, _> = unknown.map(|pod| (&pod.digest, &pod.manifest)).collect();
    let requests: Vec<_> = unknown.values().map(|pod| Request::write(Verb::Create, pod).dry_run()).collect();
    for (digest, answer) in unknown.into_keys().zip(cluster.send_each(&requests)) {
        match answer {
            Err(error) if error.is_fatal() => return Err(error),
            answer => answers.insert(digest.clone(), answer.err()),
        };
    }
    for pod in &pods {
        let namespace = pod.manifest.metadata().namespace().text();
        let why = match answers.get(&pod.digest).and_then(Option::as_ref) {
            // "Already exists" comes only after all other checks have passed. A missing namespace is reported
            // elsewhere.
            None | Some(Error::Conflict(_) | Error::Gone(_)) => continue,
            Some(Error::Forbidden(message) | Error::Guarded(message)) => match Denial::of(message) {
                Denial::Rights | Denial::Escalation => {
                    report.unchecked.insert(format!("the pods in {namespace}, where this account may not create any"));
                    continue;
                }
                // A full quota empties as jobs end, and a missing account is told of elsewhere.
                Denial::QuotaIsFull | Denial::NoAccount => continue,
                Denial::Admission(why) => why,
            },
            Some(Error::Invalid(message)) => message.split_once(": ").map_or(message.as_str(), |(_, why)| why),
            Some(error) => {
                report.unchecked.insert(format!("the pods in {namespace}: {error}"));
                continue;
            }
        };
        let cause = format!("{namespace} refuses its {} pod: {why}", pod.role);
        let message = Message::new(cause, "change the pod, or the rules of that namespace");
        report.flaws.push((pod.candidate, Flaw { part: pod.part, is_old: false, message }));
    }
    Ok(())
}

fn pods_of<'a>(candidate: &'a Candidate<'a>, surroundings: &Surroundings<'_>) -> Vec<Pod<'a>> {
    let (spec, namespace) = (&candidate.tree["spec"], candidate.id.namespace.as_str());
    let pod = |role, part, namespace: &str, template: Node| {
        let mut spec = node!({"restartPolicy": "Never"}).overlaid(PodTemplate(&template).spec().0);
        // Until its own account is made, the namespace's default one stands in.
        if surroundings.coming.due.contains(&Kind::ACCOUNT.id(namespace, spec["serviceAccountName"].text())) {
            spec.remove(&["serviceAccountName"]);
        }
        let labels = candidate.tree.metadata().labels().overlaid(template.metadata().labels());
        let annotations = template.metadata().annotations();
        let metadata = node!({"name": NAME, "namespace": namespace, "labels": labels, "annotations": annotations});
        let digest = yaml::digest(&node!([namespace, (&spec)]), 32);
        let manifest = node!({"apiVersion": "v1", "kind": (Kind::POD.name), "metadata": metadata, "spec": spec});
        Pod { candidate, role, part, manifest, digest }
    };
    let mut pods = vec![pod("runner", Part::Runners, namespace, spec["template"].clone())];
    if let Some((home, controller)) = candidate.controller {
        let own = node!({"name": (arc::LISTENER_CONTAINER), "image": (controller.listener_image())});
        let mut template = completed(&spec["listenerTemplate"], &own, "listener-config");
        // ARC makes an account for each listener.
        template.set(&["spec", "serviceAccountName"], controller.account());
        pods.push(pod("listener", Part::Listener, home, template));
    }
    if let Some(job) = surroundings.job_template(candidate) {
        // The workflow gives the image.
        let mut template = completed(&job, &node!({"name": (arc::JOB_CONTAINER), "image": NAME}), "work");
        let account = &spec["template"]["spec"]["serviceAccountName"];
        if PodTemplate(&template).spec().account().is_null() {
            template.set(&["spec", "serviceAccountName"], account);
        }
        pods.push(pod("job", Part::Runners, namespace, template));
    }
    pods
}

/// `template` with what ARC or the hooks add: their own container, and a volume that the template may mount.
fn completed(template: &Node, own: &Node, volume: &str) -> Node {
    let (mut template, spec) = (template.clone(), PodTemplate(template).spec().0);
    let is_own = |container: &&Node| *ContainerFields(container).name() == own["name"];
    let merged = spec["containers"].items().iter().find(is_own).map_or(own.clone(), |given| own.overlaid(given));
    let others = spec["containers"].items().iter().filter(|container| !is_own(container)).cloned();
    // A name that starts with `$` changes a container of the workflow's, which has the image.
    let named = [merged].into_iter().chain(others).map(|container| {
        match ContainerFields(&container).name().text().strip_prefix('$') {
            Some(name) => node!({"image": NAME}).overlaid(&container).overlaid(&node!({"name": name})),
            None => container,
        }
    });
    template.set(&["spec", "containers"], named.into_iter().collect::<Node>());
    let volumes = spec["volumes"].items().iter().filter(|given| given["name"].text() != volume).cloned();
    template.set(&["spec", "volumes"], volumes.chain([node!({"name": volume, "emptyDir": {}})]).collect::<Node>());
    template
}
