use super::readers::Readers;
use crate::arc::{HOOKS_VARIABLE, REQUIRE_CONTAINER_VARIABLE};
use crate::kubernetes::Kind;
use crate::references::Reference;
use crate::resolve::{Fleet, Pod, PodRole, Set};
use crate::rules::{Manifests, Report, rule};
use crate::yaml::Node;

rule! {
    /// A job can read a Secret with GitHub credentials, its own set's or another's, and so administer the runners. Its pod
    /// mounts the Secret or has it in a variable; or its account may read Secrets, or make a pod that mounts one. The
    /// hooks of the kubernetes modes have such an account. That passes while every step runs in a job pod that has another.
    /// The pods in a team's `objects` are held to the same.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {envFrom: [{secretRef: {name: github-app}}]}}}
    /// ```
    "credentials-in-jobs", Error, Fleet and Manifests
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let (sets, objects) = (|| fleet.runners.iter().map(|runner| &runner.set), fleet.objects());
    let mut readers = Readers::new(sets(), &objects);
    readers.add_roles_of(fleet, &objects);
    for set in sets() {
        check_set(set, &readers, report);
    }
    for workload in fleet.workloads.iter().filter(|workload| workload.is_teams) {
        check_pod(&fleet.runners[workload.runner], &workload.pod, &readers, report);
    }
}

fn check_manifests(manifests: &Manifests<'_>, report: &mut Report<'_>) {
    let sets = || manifests.sets.iter().map(|(set, _)| set);
    let readers = Readers::new(sets(), &manifests.objects);
    for set in sets() {
        check_set(set, &readers, report);
    }
}

fn check_set(set: &Set, readers: &Readers<'_>, report: &mut Report<'_>) {
    for pod in [&set.pod].into_iter().chain(&set.job) {
        check_pod(set, pod, readers, report);
    }
}

fn check_pod(set: &Set, pod: &Pod, readers: &Readers<'_>, report: &mut Report<'_>) {
    // Only the kubelet reads a pull secret.
    let is_read = |place: &Reference| place.kind == Kind::SECRET && !place.path.contains(&"imagePullSecrets");
    for (_, name) in pod.named().iter().filter(|(place, _)| is_read(place)) {
        if readers.is_credential(&set.namespace, name.text()) {
            let reader = if pod.role == PodRole::Own { "the team's pod" } else { "every workflow" };
            let message = format!("{reader} can read `{}`, which holds GitHub credentials", name.text());
            report.at(name.origin.or(&set.origin), message, "put what jobs need in a Secret of its own");
        }
    }
    check_account(set, pod, readers, report);
}

fn check_account(set: &Set, pod: &Pod, readers: &Readers<'_>, report: &mut Report<'_>) {
    let account = pod.account.as_deref().unwrap_or("default");
    if !has_token(set, pod) {
        return;
    }
    let Some(way) = readers.way_of(&set.namespace, account) else { return };
    let variable = |name| set.container().map_or(Node::ABSENT, |runner| runner.variable(name).0);
    let (hooks, required) = (variable(HOOKS_VARIABLE), variable(REQUIRE_CONTAINER_VARIABLE));
    let is_required = matches!(required["value"].text().to_lowercase().as_str(), "true" | "1");
    let (cause, reader, help) = match pod.role {
        PodRole::Job => (
            set.fields().job().account().origin.or(&way.origin),
            "job pods run",
            "give job pods an account of their own, without that role".to_owned(),
        ),
        PodRole::Own => (&set.origin, "the team's pod runs", "give it another account".to_owned()),
        _ if hooks.is_null() => (
            way.origin.or(&set.fields().account().origin),
            "steps run",
            "bind that role in another namespace than the runners', or limit it with `resourceNames`".to_owned(),
        ),
        _ if is_required => return,
        _ => (
            &required["value"].origin,
            "a job with no `container` runs",
            format!("keep `{REQUIRE_CONTAINER_VARIABLE}: \"true\"`, and give such jobs a runner of another mode"),
        ),
    };
    let message = format!("{reader} as `{account}`, which can read `{}` through the role `{}`", way.secret, way.role);
    report.at(cause.or(&set.origin), message, help);
}

fn has_token(set: &Set, pod: &Pod) -> bool {
    let mut projected = pod.volumes.values().flat_map(|volume| volume["projected"]["sources"].items());
    // Kubernetes does not take a token that is meant for another audience.
    !set.automounts_token(pod).is_false()
        || projected.any(|source| source.has("serviceAccountToken") && !source["serviceAccountToken"].has("audience"))
}
