//! Converts each runner of legacy ARC to a set that takes the same jobs.

mod containers;
mod controller;
mod fields;
mod pod;
mod scaling;
mod schedule;

use std::collections::HashMap;

pub(super) use controller::Controller;
use fields::Fields;
use itertools::Itertools;
use runner_fleet_core::api::{ContainerMode, has_placeholder};
use runner_fleet_core::arc::legacy::{AUTOSCALER, DEPLOYMENT, RUNNER, STATEFUL_SET};
use runner_fleet_core::arc::{Feature, MAX_SET_NAME, Version};
use runner_fleet_core::diagnostic::{Diagnostics, Reported, kind};
use runner_fleet_core::kubernetes::{Kind, OS_LABEL, ObjectId};
use runner_fleet_core::resolve::{GITHUB, Scope, ScopeKind, default_name};
use runner_fleet_core::view::{PodFields, PodTemplate, Requirement, SetFields};
use runner_fleet_core::yaml::{Node, node};

use super::Options;
use super::deployed::DeployedSet;
use super::intake::Intake;
use crate::deployed;

/// What a source holds of legacy ARC.
#[derive(Default)]
pub(super) struct Legacy {
    /// The objects as they are deployed, without those that the legacy controller made from others.
    pub objects: Vec<Node>,
    pub controllers: Vec<Controller>,
}

impl Legacy {
    pub fn runners(&self) -> impl Iterator<Item = &Node> {
        self.objects.iter().filter(|object| Kind::of(object) != AUTOSCALER)
    }

    /// Whether anything states the Secret with which `runner` reaches GitHub.
    pub fn has_secret(&self, runner: &Node, options: &Options) -> bool {
        let has_own =
            [&runner["spec"], PodTemplate::of(runner).spec().0].map(|spec| spec.has("githubAPICredentialsFrom"));
        has_own.contains(&true) || !self.controllers.is_empty() || options.assigns("githubConfigSecret")
    }
}

pub(super) fn namespace_of(object: &Node, options: &Options) -> Option<String> {
    object.metadata().namespace().as_str().or(options.namespace.as_deref()).map(str::to_owned)
}

pub(super) fn sets(
    legacy: &Legacy,
    options: &Options,
    version: Version,
    diagnostics: &mut Diagnostics,
) -> Vec<Result<DeployedSet, Reported>> {
    let namespace_of = |object: &Node| namespace_of(object, options);
    let id_of =
        |kind: Kind<'_>, name: &Node, beside: &Node| kind.id(&namespace_of(beside).unwrap_or_default(), name.text());
    let (autoscalers, workloads): (Vec<_>, Vec<_>) =
        legacy.objects.iter().partition(|object| Kind::of(object) == AUTOSCALER);
    let mut by_target: HashMap<ObjectId, &Node> = HashMap::new();
    for autoscaler in autoscalers {
        let target = &autoscaler["spec"]["scaleTargetRef"];
        let kind = if target["kind"].text() == STATEFUL_SET.name { STATEFUL_SET } else { DEPLOYMENT };
        refuse_twin(by_target.insert(id_of(kind, &target["name"], autoscaler), autoscaler), autoscaler, diagnostics);
    }
    let controller =
        if workloads.is_empty() { Controller::default() } else { Controller::among(&legacy.controllers, diagnostics) };
    let (mut sets, mut seen) = (Vec::new(), HashMap::new());
    for object in workloads {
        let id = id_of(Kind::of(object), object.metadata().name(), object);
        // An object without a namespace is applied to some namespace, most likely that of its autoscaler or its target.
        let partners = by_target.keys().filter(|target| {
            (&target.kind, &target.name) == (&id.kind, &id.name)
                && (target.namespace.is_empty() || id.namespace.is_empty())
        });
        let target = if by_target.contains_key(&id) { Some(id.clone()) } else { partners.min().cloned() };
        let autoscaler = target.and_then(|target| by_target.remove(&target));
        if !refuse_twin(seen.insert(id, object), object, diagnostics) {
            let workload = Workload { object, autoscaler, namespace: namespace_of(object), controller: &controller };
            sets.push(workload.deployed(version, &mut Intake { origin: &object.origin, options, diagnostics }));
        }
    }
    for (target, autoscaler) in by_target {
        let help = "import that object too, in the same namespace; or read the cluster: `runner-fleet import --live`";
        let message = format!("this scales {target}, which is not here, so it is left out");
        diagnostics.push(kind::VALUE_LEFT_OUT.at(&autoscaler.origin, message, help));
    }
    sets
}

/// Returns whether `first` exists, and refuses `object` if it differs from `first`.
fn refuse_twin(first: Option<&Node>, object: &Node, diagnostics: &mut Diagnostics) -> bool {
    if let Some(first) = first.filter(|first| first["spec"] != object["spec"]) {
        let message = format!("another {} for the same runners is at {}", object.kind().text(), first.origin);
        let help = "name only the files that are deployed, or read the cluster: `runner-fleet import --live`";
        diagnostics.push(kind::NOT_IMPORTED.at(&object.origin, message, help));
    }
    first.is_some()
}

struct Workload<'a> {
    object: &'a Node,
    autoscaler: Option<&'a Node>,
    namespace: Option<String>,
    controller: &'a Controller,
}

impl Workload<'_> {
    fn deployed(&self, version: Version, intake: &mut Intake<'_>) -> Result<DeployedSet, Reported> {
        let (kind, name) = (Kind::of(self.object), self.object.metadata().name());
        if name.text().is_empty() || has_placeholder(name.text()) {
            let help = "write it in `metadata.name`, or read the cluster: `runner-fleet import --live`";
            return Err(intake.refuse(&name.origin, "this has no name yet, which would be its `runs-on`", help));
        }
        let mut outer = Fields::new(&self.object["spec"]);
        let mut settings = scaling::settings(&mut outer, self.autoscaler, intake.options.today, intake);
        let mut template = Fields::new(&if kind == RUNNER { Node::default() } else { outer.take("template") });
        let metadata = template.take("metadata");
        // A RunnerSet has a true pod in its template, and the runner's own fields beside that.
        let (mut own, spec) = match kind {
            RUNNER => (std::mem::take(&mut outer), None),
            STATEFUL_SET => (std::mem::take(&mut outer), Some(template.take("spec"))),
            _ => (Fields::new(&template.take("spec")), None),
        };
        own.require_types(intake);
        if let Some(pod) = &spec {
            Fields::new(pod).require_types(intake);
        }
        let secret = own.take("githubAPICredentialsFrom")["secretRef"]["name"].clone();
        let scope = self.scope(&mut own, intake)?;
        let group = own.take_if("group", scope.kind != ScopeKind::Repository);
        let labels = own.take("labels");
        let (mode, layer) = pod::layer(&mut own, spec, &metadata, self.controller, intake);
        for rest in [outer, template, own] {
            rest.report(intake);
        }

        let account = SetFields(&layer).account().clone();
        settings = settings.overlaid(&layer).overlaid(&node!({
            "namespace": (self.namespace.as_ref()),
            "githubConfigSecret": (secret.as_str().unwrap_or(self.controller.secret())),
            "runnerGroup": group,
            "scaleSetLabels": (self.labels(name.text(), &labels, SetFields(&layer).pod().0, version, intake)),
        }));
        if secret.is_null() {
            for given in intake.options.assignments.iter().filter(|given| given.path == "githubConfigSecret") {
                given.apply(&mut settings);
            }
        }
        let declarations = account.as_str().map(|_| deployed::existing_account(&account).1);
        let fits = name.text().len() <= MAX_SET_NAME && !name.text().contains('.');
        let set = DeployedSet {
            origin: self.object.origin.clone(),
            name: if fits { name.clone() } else { default_name(&scope, name.text()).into() },
            runs_on: name.text().to_owned(),
            scope,
            mode,
            has_own_account: declarations.is_some(),
            settings: settings
                .overlaid(&node!({"containerMode": ((mode != ContainerMode::None).then_some(mode.as_str()))})),
            pods: None,
            declarations: declarations.unwrap_or_else(|| node!({})),
            controller_account: Node::default(),
            inherited_labels: Node::default(),
        };
        Ok(set.checked(intake))
    }

    fn scope(&self, own: &mut Fields, intake: &mut Intake<'_>) -> Result<Scope, Reported> {
        let fields = [("repository", ""), ("organization", ""), ("enterprise", "enterprises/")];
        let stated: Vec<_> = fields
            .map(|(field, start)| (own.take(field), field, start))
            .into_iter()
            .filter(|(name, ..)| name.is_present())
            .collect();
        let [(name, field, start)] = &stated[..] else {
            let help = "write just one; legacy ARC refuses it too";
            return Err(intake.refuse(
                &self.object.origin,
                "this needs one of `repository`, `organization` and `enterprise`",
                help,
            ));
        };
        let server = self.controller.server.as_deref().unwrap_or(GITHUB);
        let scope = Scope::parse(&format!("{server}/{start}{}", name.text()));
        let scope = scope.filter(|scope| scope.kind.field().starts_with(&field[..4]) && !has_placeholder(name.text()));
        scope.map(|scope| Scope { origin: name.origin.clone(), ..scope }).ok_or_else(|| {
            let help = "write `owner/repo`, or a name as it stands in GitHub's URLs; or read the cluster: `runner-fleet import --live`";
            intake.refuse(&name.origin, format!("this is no `{field}` of GitHub's"), help)
        })
    }

    /// The set's labels. Those that GitHub gave every legacy runner by itself, such as `self-hosted`, come first.
    fn labels(&self, runs_on: &str, own: &Node, pod: &Node, version: Version, intake: &mut Intake<'_>) -> Node {
        if !version.has(Feature::ScaleSetLabels) {
            let message = format!("ARC {version} gives a set no labels, so workflows must say `runs-on: {runs_on}`");
            intake.left_out(&own.origin, message, "to keep them as they are, pass `--arc-version 0.14.2`");
            return Node::default();
        }
        let written: Vec<_> = own.items().iter().filter_map(Node::to_text).collect();
        // Legacy ARC joins them with commas, and the runner parts them again.
        let written =
            written.iter().map(|label| label.as_str()).chain(self.controller.labels.iter().map(String::as_str));
        let written: Vec<_> =
            written.flat_map(|label| label.split(',')).map(str::trim).filter(|part| !part.is_empty()).collect();
        let system = if PodFields(pod).node_selector()[OS_LABEL].text() == "windows" { "windows" } else { "linux" };
        let labels = ["self-hosted", system, architecture(pod, &written)].into_iter().chain(written);
        let labels =
            labels.unique_by(|label| label.to_ascii_lowercase()).filter(|label| !label.eq_ignore_ascii_case(runs_on));
        labels.collect::<Node>().at(own.origin.or(&self.object.origin))
    }
}

/// The runner's architecture, as GitHub names it. It is `x64` unless the pod's nodes or the runner's labels say
/// otherwise.
fn architecture(pod: &Node, labels: &[&str]) -> &'static str {
    let is_about_it = |key: &str| key.ends_with("kubernetes.io/arch");
    let selected = PodFields(pod).node_selector().entries().filter(|(key, _)| is_about_it(key)).map(|(_, value)| value);
    let terms =
        pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"].items();
    let demands = terms.iter().flat_map(|term| term["matchExpressions"].items()).map(Requirement);
    let demands = demands.filter(|demand| is_about_it(demand.key().text()) && demand.operator().text() == "In");
    let mut nodes: Vec<_> =
        selected.chain(demands.flat_map(|demand| demand.values().items())).map(Node::text).collect();
    if nodes.is_empty() {
        nodes.extend(labels.iter().filter(|label| label.eq_ignore_ascii_case("arm64")).map(|_| "arm64"));
    }
    if !nodes.is_empty() && nodes.iter().all(|node| *node == "arm64") { "arm64" } else { "x64" }
}
