use glob::Pattern;

use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// An entry of `otherRunners` is not a valid glob pattern.
    ///
    /// ```yaml
    /// otherRunners: ["mac-[12"]
    /// ```
    "invalid-glob", Fixed, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for glob in fleet.written().other_runners().items() {
        if let Err(error) = Pattern::new(glob.text()) {
            report.at(
                &glob.origin,
                format!("this is no pattern: {}", error.msg),
                "write a label or a group, with `*` for any part",
            );
        }
    }
}
