//! What could not be read, so that silence about it is not taken for health.

use super::{Context, Finding};
use crate::arc;
use crate::cluster::snapshot::{Place, forbidden_to_list};
use crate::kubernetes::Kind;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let missing = arc::KINDS.into_iter().filter(|kind| snapshot.not_served.contains(kind.name)).map(|kind| {
        let cure = "apply ARC's CRDs: `runner-fleet crds` prints their kustomization";
        let cause = format!("the cluster does not know the kind {}", kind.name);
        Finding::new("missing-crd", Some(&arc::crd_of(kind)), cause, cure)
    });
    // Without pods, a runner that has a job id counts as busy, which is safe.
    let is_needed = |(kind, _): &&Place| kind != Kind::POD.name;
    let forbidden = snapshot.forbidden.iter().filter(is_needed).map(|(kind, namespace)| {
        let refusal = match kind == Kind::CRD.name {
            true => "this account is forbidden to get customresourcedefinitions".to_owned(),
            false => forbidden_to_list(kind, namespace),
        };
        let cause = format!("{refusal}, so what depends on them was not checked");
        Finding::new("missing-right", None, cause, "grant that right, or use another `--context`")
    });
    missing.chain(forbidden).collect()
}
