//! The account and role that the runner chart generates.

use super::values::Values;
use crate::api::ContainerMode;
use crate::arc::Feature;
use crate::yaml::{Node, node};

/// Annotations by which a cloud trusts an account, under its name.
const IDENTITY_PREFIXES: [&str; 3] = ["eks.amazonaws.com/", "iam.gke.io/", "azure.workload.identity/"];

/// The name and declarations of an account of the set's own, where the shared one would not do.
///
/// It keeps the chart's name, since a cloud's trust, or a binding beside the release, is tied to that.
pub(super) fn generated(values: &mut Values<'_>, set: &str, mode: ContainerMode, annotations: &Node) -> (Node, Node) {
    let (kind, suffix) = if mode.is_kubernetes() {
        ("kubernetesModeServiceAccount", "kube-mode")
    } else {
        ("noPermissionServiceAccount", "no-permission")
    };
    let has_metadata = values.version.has(Feature::ChartMetadata);
    let metadata = if has_metadata { "resourceMeta" } else { "containerMode" };
    let identity =
        annotations.entries().filter(|(name, _)| IDENTITY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)));
    let identity = Node::map(identity.map(|(name, value)| (name.clone(), value.clone())));
    let rules = if mode.is_kubernetes() {
        values.take_in(Feature::ChartRoleRules.versions(), "containerMode.kubernetesModeAdditionalRoleRules")
    } else {
        Node::default()
    };
    let role = format!("{set}-extra-rules");
    // A deployed account has its metadata whatever the chart's version could say.
    let metadata = if values.peek("accountMetadata").is_null() { metadata } else { "accountMetadata" };
    let own_annotations = values.take_metadata(&format!("{metadata}.{kind}.annotations"), false);
    let account = node!({
        "labels": (values.take_metadata(&format!("{metadata}.{kind}.labels"), false)),
        "annotations": (identity.overlaid(&own_annotations).or_absent()),
        "roles": ((!rules.is_null()).then(|| node!([(&role)]))),
    });
    let shared =
        ["githubConfigSecret", "kubernetesModeRole", "kubernetesModeRoleBinding", "managerRole", "managerRoleBinding"];
    for kind in if has_metadata { &shared[..] } else { &[] } {
        let metadata = values.take(&format!("resourceMeta.{kind}"));
        if !metadata.is_null() {
            let help = "set its labels and annotations in `spec.roles`, `spec.secrets` or `spec.labels`";
            values.left_out(
                &metadata.origin,
                format!("`resourceMeta.{kind}` is left out, since a fleet shares that object"),
                help,
            );
        }
    }
    values.take("accountMetadata");
    let name = format!("{set}-gha-rs-{suffix}");
    if account.is_empty() && !values.release.named_accounts.contains(&name) {
        return Default::default();
    }
    let roles = (!rules.is_null()).then(|| node!({(&role): {"rules": rules}}));
    (Node::from(&name), node!({"serviceAccounts": {(&name): account}, "roles": roles}))
}
