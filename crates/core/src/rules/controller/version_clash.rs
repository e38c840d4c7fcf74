use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// Another fleet in the same run installs this fleet's controller, with another `arcVersion`, so that the
    /// controller would ignore this fleet's sets.
    "version-clash", Error, Neighbours
}

fn check(fleet: &Fleet, all: &[Fleet], report: &mut Report<'_>) {
    let serves = |other: &&Fleet| {
        let watches = |namespace| fleet.runners.iter().any(|runner| runner.namespace == namespace);
        other.spec.controller.install && other.watched_namespace().is_none_or(watches)
    };
    // A folder may hold the fleets of several clusters, so one controller that suits is enough.
    let (suited, unsuited): (Vec<_>, Vec<_>) =
        all.iter().filter(serves).partition(|other| other.version.spares_those_of(fleet.version));
    if let Some(other) = unsuited.first()
        && suited.is_empty()
        && !fleet.runners.is_empty()
    {
        let message = format!(
            "the fleet `{}` installs ARC {}, which does not look after the sets of this version",
            other.name, other.version
        );
        report.at(&fleet.written().arc_version().origin, message, format!("write `arcVersion: {}`", other.version));
    }
}
