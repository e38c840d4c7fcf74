//! An AutoscalingRunnerSet, as values of its chart.

use super::{Beside, own_metadata};
use crate::api::{self, CHILD_KINDS};
use crate::arc::{self, key, rights};
use crate::diagnostic::{Diagnostics, kind};
use crate::kubernetes::Kind;
use crate::yaml::{Node, node};

pub(super) fn values<'o>(
    set: &Node,
    spec: &Node,
    beside: Beside<'_, 'o>,
    with_secrets: bool,
    diagnostics: &mut Diagnostics,
) -> Node {
    // The other fields have the same names in the chart. One that it does not know is reported as left out.
    let mut values = spec.clone();
    for (field, value) in [("vaultConfig", "keyVault"), ("runnerScaleSetLabels", "scaleSetLabels")] {
        let moved = values.remove(&[field]);
        values.set(&[value], moved);
    }
    for (kind, field) in CHILD_KINDS {
        let moved = values.remove(&[field]).or_absent();
        values.set(&["resourceMeta", kind], moved);
    }
    values.set(&["runnerScaleSetName"], arc::runs_on(set));
    values.set(&["resourceMeta", "autoscalingRunnerSet"], own_metadata(set));
    values.remove(&["template", "metadata", "annotations", api::key::STAMP]);

    let named = |annotation: &str| set["metadata"]["annotations"][annotation].as_str().unwrap_or_default();
    if !named(api::key::SCHEDULE).is_empty() || !named(api::key::PAUSED).is_empty() {
        let message =
            "a fleet has scheduled or paused this set, so its minimum and maximum may be only those of the moment";
        diagnostics.push(kind::IMPORT_NOTE.at(
            &set.origin,
            message,
            "copy `schedule`, `paused` and `agent` from that fleet",
        ));
    }
    let manager = [named(key::CLEANUP_MANAGER_BINDING), named(api::key::MANAGER_ROLE)]
        .into_iter()
        .find_map(|name| beside(Kind::BINDING, name));
    let controller = manager.and_then(|binding| binding["subjects"].items().first());
    values.set(
        &["controllerServiceAccount"],
        controller.map(|account| node!({"name": (&account["name"]), "namespace": (&account["namespace"])})),
    );

    let secret = spec["githubConfigSecret"].text();
    if secret == named(key::CLEANUP_SECRET) {
        let text = |value: &Node| String::from_utf8(value.to_typed::<k8s_openapi::ByteString>().ok()?.0).ok();
        let data = if with_secrets { beside(Kind::SECRET, secret).map(|secret| &secret["data"]) } else { None };
        let data = data.map(|data| Node::map(data.entries().map(|(key, value)| (key.clone(), text(value).into()))));
        // The chart's own Secret goes with the chart, which the conversion of values says.
        values.set(&["githubConfigSecret"], data.unwrap_or_else(|| Node::map([])));
    }
    charts_account(&mut values, beside, diagnostics);
    values
}

/// The account that the chart generated goes with it, so the fleet's takes its place.
fn charts_account<'o>(values: &mut Node, beside: Beside<'_, 'o>, diagnostics: &mut Diagnostics) {
    let pod = values["template"]["spec"].clone();
    let account = pod["serviceAccountName"].text();
    let is_kubernetes = account.ends_with("-gha-rs-kube-mode");
    if account.is_empty() {
        values.set(&["template", "spec", "serviceAccountName"], "default");
    } else if is_kubernetes || account.ends_with("-gha-rs-no-permission") {
        values.remove(&["template", "spec", "serviceAccountName"]);
        let kind = if is_kubernetes { "kubernetesModeServiceAccount" } else { "noPermissionServiceAccount" };
        values.set(&["accountMetadata", kind], beside(Kind::ACCOUNT, account).map(own_metadata));
    }
    if !is_kubernetes {
        return;
    }
    let mut variables = pod["containers"].items().iter().flat_map(|container| container["env"].items());
    let has_volume = !variables.any(|variable| variable["value"].text().contains("/k8s-novolume/"));
    values.set(&["containerMode", "type"], if has_volume { "kubernetes" } else { "kubernetes-novolume" });
    let Some(role) = beside(Kind::ROLE, account) else {
        let help = "give all of the release's manifests, or add any extra rules to `spec.roles`";
        return diagnostics.push(kind::IMPORT_NOTE.at(
            &pod["serviceAccountName"].origin,
            "its Role is not here, so the chart's own rules are assumed",
            help,
        ));
    };
    let built_in = Node::from_typed(&rights::container_hooks(has_volume));
    let is_within = |rule: &Node, own: &Node| {
        ["apiGroups", "resources", "verbs"]
            .iter()
            .all(|field| rule[field].items().iter().all(|item| own[field].items().contains(item)))
    };
    let extra = role["rules"].items().iter().filter(|rule| !built_in.items().iter().any(|own| is_within(rule, own)));
    values.set(&["containerMode", "kubernetesModeAdditionalRoleRules"], extra.collect::<Node>().or_absent());
}
