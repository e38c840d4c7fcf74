//! The controller, its sets, the fleet and the CRDs must agree on a version.

use std::collections::BTreeSet;

use runner_fleet_core::arc::{self, Version, crd, key};
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::resolve::Fleet;

use super::{Context, Finding, Problem};
use crate::live::{Live, Pod};
use crate::outlived;
use crate::snapshot::Lives;

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = live_sets(context);
    findings.extend(outlived(context));
    findings.extend(fleets(context));
    findings.extend(crds(context));
    findings
}

pub(super) fn live_sets(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut unserved = BTreeSet::new();
    for set in context.snapshot.of(arc::SET).living() {
        let (namespace, label) = (&set.id.namespace, set.label(key::VERSION));
        let version = context.controller(namespace).and_then(|controller| controller.version());
        if let Some(version) = version.filter(|version| !version.spares(label)) {
            let stated =
                if label.is_empty() { "no version label".to_owned() } else { format!("the version label {label}") };
            let cause = format!(
                "it has {stated} and the controller is {version}, so it waits for its label: it goes on serving, but no \
                 change takes effect and a lost listener does not come back. A controller that may delete sets deletes it"
            );
            let cure = format!(
                "write `arcVersion: {version}` and apply; check that no kustomize `labels` or `images` changes either"
            );
            findings.push(Problem::VersionMismatch.at(&set.id, cause, cure));
        } else if context.has_no_controller(namespace) && unserved.insert(namespace) {
            let cause = format!(
                "no controller runs for the sets in {namespace}, so their jobs stay queued and deleting them hangs"
            );
            findings
                .push(Problem::NoController.anywhere(cause, "install one with `controller.install`, or scale it up"));
        }
    }
    findings
}

/// What an upgrade by another tool leaves. A deletion that has begun is for `terminating` to judge.
pub(super) fn outlived(context: &Context<'_>) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let finding = |live: &Live| {
        let controller =
            context.matching_controller(snapshot.get(&live.set()?).filter(|set| !set.is_terminating())?)?;
        let version = controller.version().filter(|version| outlived::is_outlived(live, *version))?;
        let cause =
            format!("an older ARC made it, and {version} never removes it: it may go on making runners of its own");
        let is_old = |pod: Pod<'_>| {
            controller.has_pod(pod) && !pod.has_ended() && pod.arc_version().is_some_and(|own| own != version)
        };
        let finding = |cure| Problem::OldEphemeralSet.at(&live.id, cause, cure);
        Some(if !snapshot.sees(Kind::POD, &controller.id.namespace) || snapshot.pods().any(is_old) {
            finding("`doctor --fix` retires it, once it can see that no pod of the old controller is left")
        } else {
            finding("`doctor --fix` retires it; running jobs finish").repaired_by(outlived::retirement(live, snapshot)?)
        })
    };
    snapshot.of(arc::EPHEMERAL_SET).living().filter_map(finding).collect()
}

fn fleets(context: &Context<'_>) -> Vec<Finding> {
    let finding = |fleet: &Fleet| {
        let first = fleet.runners.first().map(|runner| runner.namespace.as_str());
        let controller =
            context.controller(first.or(fleet.watched_namespace()).unwrap_or(&fleet.controller.namespace))?;
        let version = controller.version().filter(|version| !version.spares_those_of(fleet.version))?;
        let cause = format!(
            "the controller is {version} and the fleet `{}` says {}, so applying it changes the version of one or the other",
            fleet.name, fleet.version
        );
        let cure = format!("write `arcVersion: {version}`; or upgrade with `runner-fleet apply --crds`");
        Some(Problem::VersionMismatch.at(&controller.id, cause, cure))
    };
    context.fleets.iter().filter_map(finding).collect()
}

fn crds(context: &Context<'_>) -> Vec<Finding> {
    let controllers = context.controllers.iter().filter_map(|controller| controller.version());
    let sets = context.snapshot.of(arc::SET).filter_map(|set| Version::parse(set.label(key::VERSION)));
    let wanted = controllers.chain(context.fleets.iter().map(|fleet| fleet.version)).max().or_else(|| sets.max());
    let finding = |kind: Kind<'_>| {
        let (wanted, crd) = (wanted?, context.snapshot.get(&arc::crd_of(kind))?);
        let field = crd::missing_field(crd.tree(), wanted)?;
        let cause =
            format!("it is older than ARC {wanted}: it lacks `spec.{field}`, and drops such fields without a word");
        Some(Problem::StaleCrd.at(
            &crd.id,
            cause,
            "apply what `runner-fleet crds` prints, server-side; Helm never upgrades CRDs",
        ))
    };
    arc::KINDS.into_iter().filter_map(finding).collect()
}
