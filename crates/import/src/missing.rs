//! The flags that have to say what the input does not. No name, namespace, version or controller is assumed.

use std::collections::BTreeMap;

use runner_fleet_core::arc::Feature;
use runner_fleet_core::diagnostic::{Diagnostic, Origin, kind};

use super::Options;
use super::release::Chart;
use super::sources::Found;

/// In the order in which they are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    Release,
    Namespace,
    Version,
    Controller,
    Url,
    Secret,
}

impl Fact {
    /// What it is, and the flag that gives it.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Release => ("the release's name", "--release NAME"),
            Self::Namespace => ("the namespace", "--namespace NAMESPACE"),
            Self::Version => ("ARC's exact version", "--arc-version X.Y.Z"),
            Self::Controller => ("the controller", "--controller NAMESPACE/RELEASE"),
            Self::Url => ("GitHub's URL", "--set githubConfigUrl=URL"),
            Self::Secret => ("the Secret with GitHub's credentials", "--set githubConfigSecret=<NAME>"),
        }
    }
}

/// One error that lists them all.
pub(super) fn flags(found: &Found, options: &Options) -> Option<Diagnostic> {
    let mut missing = BTreeMap::new();
    let mut need = |fact, is_missing: bool, origin: &Origin| {
        if is_missing {
            missing.entry(fact).or_insert_with(|| origin.clone());
        }
    };
    let Found { releases, manifests, legacy } = found;
    let all: Vec<_> = found.identities().collect();
    let has_version = options.arc_version.is_some() || all.iter().any(|one| one.version.is_some());
    let has_controller = options.controller.is_some()
        || all.iter().any(|one| one.chart == Chart::Controller)
        || releases.iter().any(|release| release.controller_account().is_some())
        || manifests.iter().any(|manifest| manifest.controller_account().is_some());
    for one in &all {
        need(Fact::Version, !has_version, one.origin);
        need(Fact::Controller, !has_controller, one.origin);
        need(
            if one.chart == Chart::Set { Fact::Namespace } else { Fact::Controller },
            one.namespace.is_none(),
            one.origin,
        );
    }
    for release in releases {
        let (values, origin, version) = (&release.values, &release.origin, options.arc_version.or(release.version));
        let is_set = release.chart == Chart::Set;
        // Older charts ignore `namespaceOverride`.
        let is_placed =
            release.namespace.is_some() || version.is_none_or(|version| version.has(Feature::ChartMetadata));
        let secret = &values["githubConfigSecret"];
        let has_secret =
            secret.values().chain([secret]).any(|value| value.to_text().is_some_and(|text| !text.is_empty()));
        need(Fact::Version, version.is_none(), origin);
        need(if is_set { Fact::Namespace } else { Fact::Controller }, !is_placed, origin);
        need(Fact::Controller, !is_set && release.name.is_none(), origin);
        need(Fact::Release, is_set && release.set_name().is_none(), origin);
        need(Fact::Url, is_set && values["githubConfigUrl"].text().is_empty(), origin);
        need(Fact::Secret, is_set && !has_secret && !release.has_unread_credentials, origin);
    }
    for runner in legacy.runners() {
        need(Fact::Version, !has_version, &runner.origin);
        need(Fact::Namespace, super::legacy::namespace_of(runner, options).is_none(), &runner.origin);
        need(Fact::Secret, !legacy.has_secret(runner, options), &runner.origin);
    }
    let origin = missing.values().next()?;
    let (facts, flags): (Vec<_>, Vec<_>) = missing.keys().map(|fact| fact.words()).unzip();
    let source = if all.is_empty() {
        "The version is the one to move to, and the Secret that of the legacy controller"
    } else {
        "`helm list -A` shows each release with its namespace and version; GitHub's quick start has the controller at arc-systems/arc"
    };
    let help = format!("add `{}`. {source}. Or read the cluster: `runner-fleet import --live`", flags.join(" "));
    Some(kind::NOT_IMPORTED.at(origin, format!("nothing here states {}", facts.join(", ")), help))
}
