//! What could not be read, so that silence about it is not taken for health.

use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::Kind;

use super::{Context, Finding, Problem};
use crate::snapshot::forbidden_to_list;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let missing = arc::KINDS.into_iter().filter(|kind| !snapshot.serves(*kind)).map(|kind| {
        let cure = "apply ARC's CRDs: `runner-fleet crds` prints their kustomization";
        let cause = format!("the cluster does not know the kind {}", kind.name);
        Problem::MissingCrd.at(&arc::crd_of(kind), cause, cure)
    });
    // Without pods, a runner that has a job id counts as busy, which is safe.
    let forbidden = snapshot.forbidden().filter(|(kind, _)| **kind != Kind::POD.group_kind());
    missing.chain(forbidden.map(|(kind, namespace)| missing_right(&forbidden_to_list(&kind.name, namespace)))).collect()
}

pub(super) fn missing_right(refusal: &str) -> Finding {
    let cause = format!("{refusal}, so what depends on them was not checked");
    Problem::MissingRight.anywhere(cause, "grant that right, or use another `--context`")
}
