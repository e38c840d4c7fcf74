//! Converts an AutoscalingRunnerSet.

use runner_fleet_core::api::{self, CHILD_KINDS, ContainerMode};
use runner_fleet_core::arc::{self, key, rights};
use runner_fleet_core::diagnostic::Reported;
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::view::{ContainerFields, Contents, Metadata, PodFields, RoleFields, Variable};
use runner_fleet_core::yaml::{Node, node};

use super::Manifest;
use crate::deployed::{self, DeployedSet};
use crate::generated::{self, ChartAccount};
use crate::intake::Intake;
use crate::pod_fields;
use crate::tool_fields::{own_metadata, tools_labels};

pub fn set(manifest: &Manifest, intake: &mut Intake<'_>) -> Result<DeployedSet, Reported> {
    note_schedule(intake, manifest);
    // Each field is removed as it is read, so that the rest can be reported.
    let mut spec = manifest.spec();
    spec.remove(&["runnerScaleSetName"]);
    let namespace = manifest.namespace().clone();
    let scope = deployed::scope(intake, &spec.remove(&["githubConfigUrl"]));
    let secret = secret(intake, manifest, &spec.remove(&["githubConfigSecret"]));
    let mut settings = plain_settings(intake, manifest, &mut spec);

    let (mut template, listener) = (spec.remove(&["template"]), spec.remove(&["listenerTemplate"]).or_absent());
    template.remove(&["metadata", "annotations", api::key::STAMP]);
    let pod = node!({"restartPolicy": "Never"}).overlaid(&template["spec"]).at(&template["spec"].origin);
    let runner = pod_fields::runner_container(intake, PodFields(&pod).containers());
    let chart_account = chart_account(intake, manifest, PodFields(&pod));
    let (account, mut declarations) = match &chart_account {
        Some(account) => account.declared(&settings["annotations"]),
        None => deployed::existing_account(pod.get("serviceAccountName").unwrap_or(&"default".into())),
    };
    template.set(&["spec"], &pod);
    let pods = pod_fields::of_set(intake, &template, &listener);
    for (field, value) in spec.entries().filter(|(_, value)| !value.is_empty()) {
        let message = format!("`{field}` is left out, since a set has no such field");
        intake.left_out(&value.origin, message, "add what you meant to the fleet");
    }

    let (scope, (secret_name, secret), _) = (scope?, secret?, runner?);
    declarations.set(&["secrets", secret_name.text()], secret);
    settings = settings
        .overlaid(&node!({"namespace": namespace, "githubConfigSecret": secret_name, "serviceAccountName": account}));
    let set = DeployedSet {
        origin: manifest.object.origin.clone(),
        scope,
        name: manifest.name().clone(),
        runs_on: arc::runs_on(&manifest.object).to_owned(),
        mode: chart_account.as_ref().map_or(ContainerMode::None, |account| account.mode),
        has_own_account: chart_account.is_none(),
        settings,
        pods: Some(pods),
        declarations,
        controller_account: manifest.controller_account().unwrap_or_default(),
        inherited_labels: tools_labels(&manifest.object),
    };
    Ok(set.checked(intake))
}

fn note_schedule(intake: &mut Intake<'_>, manifest: &Manifest) {
    if [api::key::SCHEDULE, api::key::PAUSED].iter().any(|key| !manifest.object.metadata().annotation(key).is_empty()) {
        let message =
            "a fleet has scheduled or paused this set, so its minimum and maximum may be only those of the moment";
        intake.note(&manifest.object.origin, message, "copy `schedule`, `paused` and `agent` from that fleet");
    }
}

fn plain_settings(intake: &mut Intake<'_>, manifest: &Manifest, spec: &mut Node) -> Node {
    let mut settings = node!({});
    let children = CHILD_KINDS.map(|(kind, field)| (kind, spec.remove(&[field])));
    for (kind, metadata) in
        [("autoscalingRunnerSet", own_metadata(manifest.object.metadata()))].into_iter().chain(children)
    {
        settings.set(&["resourceMeta", kind], intake.metadata(Metadata(&metadata), false));
    }
    for (field, setting) in arc::SPEC_FIELDS {
        settings.set(&[setting], without_blanks(&spec.remove(&[field])));
    }
    settings
}

/// ARC reads an empty text as a field that is not set.
fn without_blanks(value: &Node) -> Node {
    if value.is_map() {
        value.mapped(|_, child| without_blanks(child))
    } else {
        (!value.is_blank()).then_some(value).into()
    }
}

/// The name of the set's Secret, and its declaration if the fleet is to make it.
fn secret(intake: &mut Intake<'_>, manifest: &Manifest, name: &Node) -> Result<(Node, Node), Reported> {
    if name.text().is_empty() {
        let help = "give the set the name of a Secret with GitHub's credentials";
        return Err(intake.refuse(
            &name.origin,
            "`githubConfigSecret` is not set, so ARC could not use this set",
            help,
        ));
    }
    if name.text() != manifest.object.metadata().annotation(key::CLEANUP_SECRET) {
        return Ok((name.clone(), Node::default()));
    }
    let stored = manifest.neighbour(Kind::SECRET, name.text()).filter(|_| intake.options.with_secrets);
    let entries = stored.into_iter().flat_map(|secret| Contents(secret).data().entries());
    let data = Node::map(entries.map(|(key, value)| (key.clone(), value.decoded().into())));
    Ok((name.clone(), generated::secret(intake, name.text(), manifest.namespace().text(), &data).unwrap_or_default()))
}

/// The account that the chart generated for the set, if the pod uses that one.
fn chart_account(intake: &mut Intake<'_>, manifest: &Manifest, pod: PodFields<'_>) -> Option<ChartAccount> {
    let name = Some(pod.account()).filter(|name| !name.text().is_empty())?;
    // Within an umbrella, the chart may have made it under another name.
    let is_made = |suffix, key| {
        name.text().ends_with(suffix) || name.as_str() == Some(manifest.object.metadata().annotation(key))
    };
    let mode = if is_made(generated::KUBERNETES_ACCOUNT, key::CLEANUP_KUBERNETES_ACCOUNT) {
        let mut variables =
            pod.containers().items().iter().flat_map(|container| ContainerFields(container).env().items());
        let has_no_volume = variables.any(|variable| Variable(variable).value().text().contains("/k8s-novolume/"));
        if has_no_volume { ContainerMode::KubernetesNovolume } else { ContainerMode::Kubernetes }
    } else if is_made(generated::PLAIN_ACCOUNT, key::CLEANUP_PLAIN_ACCOUNT) {
        ContainerMode::None
    } else {
        return None;
    };
    let metadata = manifest
        .neighbour(Kind::ACCOUNT, name.text())
        .map(|account| own_metadata(account.metadata()))
        .unwrap_or_default();
    Some(ChartAccount {
        name: name.text().to_owned(),
        set: manifest.name().text().to_owned(),
        mode,
        metadata: intake.metadata(Metadata(&metadata), false),
        extra_rules: if mode.is_kubernetes() { extra_rules(intake, manifest, name, mode) } else { Node::default() },
    })
}

/// The rules of the account's Role that go beyond what the container hooks need.
fn extra_rules(intake: &mut Intake<'_>, manifest: &Manifest, account: &Node, mode: ContainerMode) -> Node {
    let Some(role) = manifest.neighbour(Kind::ROLE, account.text()) else {
        let help = "give all of the release's manifests, or add any extra rules to `spec.roles`";
        intake.note(&account.origin, "its Role is not here, so the chart's own rules are assumed", help);
        return Node::default();
    };
    let built_in = Node::from_typed(&rights::container_hooks(mode == ContainerMode::Kubernetes));
    let is_within = |rule: &Node, own: &Node| {
        ["apiGroups", "resources", "verbs"]
            .iter()
            .all(|field| rule[field].items().iter().all(|item| own[field].items().contains(item)))
    };
    let extra = RoleFields(role)
        .rules()
        .items()
        .iter()
        .filter(|rule| !built_in.items().iter().any(|granted| is_within(rule, granted)));
    extra.collect::<Node>().or_absent()
}
