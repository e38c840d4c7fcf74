//! What could not be read, so that silence about it is not taken for health.

use super::{Finding, Patient};
use crate::cluster::live::{Kind, plural};

pub(super) fn check(patient: &Patient<'_>) -> Vec<Finding> {
    let missing = patient.snapshot.missing_crds.iter().map(|kind| {
        let cure = "apply ARC's CRDs: `runner-fleet crds` prints their kustomization";
        Finding::new(
            "missing-crd",
            Some(&Kind::CRD.id("", &kind.crd_name())),
            format!("the cluster does not know the kind {}", kind.name),
            cure,
        )
    });
    let forbidden = patient.snapshot.forbidden.iter().map(|(kind, namespace)| {
        let verb = if *kind == Kind::CRD { "get" } else { "list" };
        let place = if namespace.is_empty() { "across the cluster".to_owned() } else { format!("in {namespace}") };
        let cause = format!(
            "this account is forbidden to {verb} {} {place}, so what depends on them was not checked",
            plural(kind.name)
        );
        Finding::new("missing-right", None, cause, "grant that right, or use another `--context`")
    });
    missing.chain(forbidden).collect()
}
