//! The controller, its sets, the fleet and the CRDs must agree on a version.

use std::collections::BTreeSet;

use super::{Finding, Patient};
use crate::arc::{Feature, Version, key};
use crate::cluster::live::Kind;

/// For each kind, fields of `spec` that its CRD has from some version on.
const CRD_FIELDS: [(Kind, &str, Version); 10] = [
    (Kind::EPHEMERAL_SET, "patchID", Version::OLDEST),
    (Kind::SET, "listenerMetrics", Feature::ListenerMetrics.since()),
    (Kind::LISTENER, "metrics", Feature::ListenerMetrics.since()),
    (Kind::SET, "vaultConfig", Feature::KeyVault.since()),
    (Kind::LISTENER, "vaultConfig", Feature::KeyVault.since()),
    (Kind::RUNNER, "vaultConfig", Feature::KeyVault.since()),
    (Kind::SET, "runnerScaleSetLabels", Feature::ScaleSetLabels.since()),
    (Kind::LISTENER, "roleMetadata", Feature::MetadataFields.since()),
    (Kind::EPHEMERAL_SET, "ephemeralRunnerMetadata", Feature::MetadataFields.since()),
    (Kind::RUNNER, "ephemeralRunnerConfigSecretMetadata", Feature::MetadataFields.since()),
];

pub(super) fn check(patient: &Patient<'_>) -> Vec<Finding> {
    let mut findings = live_sets(patient);
    findings.extend(fleets(patient));
    findings.extend(crds(patient));
    findings
}

fn live_sets(patient: &Patient<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut unserved = BTreeSet::new();
    for set in patient.snapshot.of(Kind::SET).filter(|set| !set.is_terminating()) {
        let (namespace, label) = (&set.id.namespace, set.label(key::VERSION));
        let version = patient.controller(namespace).and_then(|controller| controller.version());
        if let Some(version) = version.filter(|version| !version.spares(label)) {
            let stated =
                if label.is_empty() { "no version label".to_owned() } else { format!("the version label {label}") };
            let cause = format!("it has {stated} and the controller is {version}, so the controller will delete it");
            let cure = format!(
                "write `arcVersion: {version}` and apply; check that no kustomize `labels` or `images` changes either"
            );
            findings.push(Finding::new("version-mismatch", Some(&set.id), cause, cure));
        } else if patient.has_no_controller(namespace) && unserved.insert(namespace) {
            let cause = format!(
                "no controller runs for the sets in {namespace}, so their jobs stay queued and deleting them hangs"
            );
            findings.push(Finding::new(
                "no-controller",
                None,
                cause,
                "install one with `controller.install`, or scale it up",
            ));
        }
    }
    findings
}

fn fleets(patient: &Patient<'_>) -> Vec<Finding> {
    let finding = |fleet: &crate::resolve::Fleet| {
        let controller = patient
            .controller(fleet.runners.first().map_or(&fleet.controller.namespace, |runner| &runner.namespace))?;
        let version = controller.version().filter(|version| !version.spares(&fleet.version.to_string()))?;
        let cause = format!(
            "the controller is {version} and the fleet `{}` says {}, so applying it will delete its sets",
            fleet.name, fleet.version
        );
        let cure = format!(
            "write `arcVersion: {version}`; or, to upgrade, apply the CRDs and the controller, and the sets twice"
        );
        Some(Finding::new("version-mismatch", Some(&controller.0.id), cause, cure))
    };
    patient.fleets.iter().filter_map(finding).collect()
}

fn crds(patient: &Patient<'_>) -> Vec<Finding> {
    let controllers = patient.controllers.iter().filter_map(|controller| controller.version());
    let sets = patient.snapshot.of(Kind::SET).filter_map(|set| Version::parse(set.label(key::VERSION)));
    let wanted = controllers.chain(patient.fleets.iter().map(|fleet| fleet.version)).max().or_else(|| sets.max());
    let finding = |kind: Kind| {
        let (wanted, crd) = (wanted?, patient.snapshot.get(&Kind::CRD.id("", &kind.crd_name()))?);
        let fields =
            &crd["spec"]["versions"].items().first()?["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"];
        let (_, field, _) =
            CRD_FIELDS.iter().find(|(owner, field, since)| *owner == kind && wanted >= *since && !fields.has(field))?;
        let cause =
            format!("it is older than ARC {wanted}: it lacks `spec.{field}`, and drops such fields without a word");
        Some(Finding::new(
            "stale-crd",
            Some(&crd.id),
            cause,
            "apply what `runner-fleet crds` prints, server-side; Helm never upgrades CRDs",
        ))
    };
    Kind::ARC.into_iter().filter_map(finding).collect()
}
