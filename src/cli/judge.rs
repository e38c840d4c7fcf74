//! The rules on rendered manifests, for a build and for files.

use std::collections::HashSet;

use jiff::civil::Date;
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics};
use runner_fleet_core::resolve::Fleet;
use runner_fleet_core::rules::{self, Manifests};
use runner_fleet_core::yaml::Node;
use runner_fleet_local::kustomize::Build;

/// `fleets` are those that they were rendered from, if known, and `made` is what those made.
pub(super) fn manifests(manifests: &[&Node], fleets: &[Fleet], made: &[Node], today: Option<Date>) -> Diagnostics {
    let mut found = Diagnostics::default();
    let manifests = Manifests::read(manifests, fleets, made, today, &mut found);
    rules::check_manifests(&manifests, &mut found);
    found
}

/// What kustomize has passed over in silence, and what it has broken after the function. The rest has been found in the
/// fleets, at its line.
pub(super) fn build(build: &Build, fleets: &[Fleet], today: Option<Date>) -> Diagnostics {
    let mut found = Diagnostics::default();
    if build.output.is_err() {
        return found;
    }
    build.check(fleets, &mut found);
    let key = |finding: &Diagnostic| (finding.rule, finding.message.text().to_owned());
    let as_made: Vec<_> = build.made.iter().collect();
    let known: HashSet<_> =
        manifests(&as_made, fleets, &build.made, today).into_iter().map(|finding| key(&finding)).collect();
    let built: Vec<_> = build.manifests().collect();
    found.extend(
        manifests(&built, fleets, &build.made, today).into_iter().filter(|finding| !known.contains(&key(finding))),
    );
    found
}
