use crate::arc::Version;
use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// `arcVersion` is newer than this tool knows. The fleet is rendered as for the newest known version, but new
    /// fields, flags and rights are unknown.
    ///
    /// ```yaml
    /// arcVersion: 0.99.0
    /// ```
    "newer-version", Warn, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    if fleet.version > Version::NEWEST {
        let message = format!(
            "ARC {} is newer than {}, the newest that this tool knows, and is rendered as that",
            fleet.version,
            Version::NEWEST
        );
        report.at(
            &fleet.written().arc_version().origin,
            message,
            "upgrade runner-fleet, or compare the output with that version's charts",
        );
    }
}
