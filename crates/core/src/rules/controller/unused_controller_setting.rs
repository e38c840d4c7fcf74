use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// A field of `controller` has no effect: it shapes a controller that this fleet does not install, or metrics that
    /// are off.
    ///
    /// ```yaml
    /// controller: {replicas: 2}
    /// ```
    "unused-controller-setting", Warn, Fleet
}

/// What a fleet needs to know of a controller that runs elsewhere.
const DESCRIPTIVE: [&str; 7] = ["install", "namespace", "name", "serviceAccount", "image", "metrics", "flags"];

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let (written, settings) = (fleet.written().controller(), &fleet.spec.controller);
    if !settings.metrics.enabled && written.metrics().enabled().is_null() && !written.metrics().is_empty() {
        report.at(&written.metrics().0.origin, "metrics are off, so this has no effect", "add `enabled: true`");
    }
    if written.install().is_null() {
        let flags = written.flags().0.entries().filter(|(flag, _)| *flag != "watchSingleNamespace");
        let monitor = written.metrics().0.entries().filter(|(field, value)| *field == "podMonitor" && value.is_true());
        for (field, value) in
            written.0.entries().filter(|(field, _)| !DESCRIPTIVE.contains(&field.as_str())).chain(flags).chain(monitor)
        {
            let help = "add `controller.install: true`; or `install: false` to say that another fleet installs it";
            report.at(
                &value.origin,
                format!("`{field}` has no effect, since this fleet does not install the controller"),
                help,
            );
        }
    }
}
