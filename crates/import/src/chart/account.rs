//! The values for the account and role that the runner chart generates.

use runner_fleet_core::api::ContainerMode;
use runner_fleet_core::arc::Feature;
use runner_fleet_core::yaml::Node;

use super::values::Values;
use crate::generated::{ChartAccount, KUBERNETES_ACCOUNT, PLAIN_ACCOUNT};

/// The keys of `resourceMeta` for objects that a fleet shares among its sets.
const SHARED: [&str; 5] =
    ["githubConfigSecret", "kubernetesModeRole", "kubernetesModeRoleBinding", "managerRole", "managerRoleBinding"];

pub(super) fn generated(values: &mut Values<'_>, set: &str, mode: ContainerMode) -> ChartAccount {
    let kind = if mode.is_kubernetes() { "kubernetesModeServiceAccount" } else { "noPermissionServiceAccount" };
    let parent = if values.version.has(Feature::ChartMetadata) { "resourceMeta" } else { "containerMode" };
    let extra_rules = if mode.is_kubernetes() {
        values.take_in(Feature::ChartRoleRules.versions(), "containerMode.kubernetesModeAdditionalRoleRules")
    } else {
        Node::default()
    };
    let metadata = values.take_both(&format!("{parent}.{kind}."));
    for kind in SHARED {
        let metadata = values.take_in(Feature::ChartMetadata.versions(), &format!("resourceMeta.{kind}"));
        if metadata.is_present() {
            let message = format!("`resourceMeta.{kind}` is left out, since a fleet shares that object");
            let help = "set its labels and annotations in `spec.roles`, `spec.secrets` or `spec.labels`";
            values.intake.left_out(&metadata.origin, message, help);
        }
    }
    let name = set.to_owned() + if mode.is_kubernetes() { KUBERNETES_ACCOUNT } else { PLAIN_ACCOUNT };
    ChartAccount { name, set: set.to_owned(), mode, metadata, extra_rules }
}
