use crate::arc::{Version, metrics};
use crate::diagnostic::{one_of, suggest};
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// `listenerMetrics` names a metric that the listener skips, or a label that it leaves empty. Where the fleet does
    /// not say that metrics are on, this also reports what `listener-crash` would.
    ///
    /// ```yaml
    /// defaults: {listenerMetrics: {counters: {gha_started_job_total: {labels: [repository]}}}}
    /// ```
    "unknown-metric", Error, Set
}

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let written = set.fields().listener_metrics();
    // A later listener may know more.
    if platform.version > Version::NEWEST {
        return;
    }
    for (section, name, metric) in metrics::each(written) {
        match metrics::known().find(|known| known.name == name) {
            Some(known) if known.section == section => {
                for label in metric["labels"]
                    .items()
                    .iter()
                    .filter(|label| !known.labels().any(|known_label| known_label == label.text()))
                {
                    let help = suggest(label.text(), known.labels(), &format!("write {}", one_of(known.labels())));
                    report.at(
                        &label.origin,
                        format!("`{name}` has no label `{}`, so it stays empty", label.text()),
                        help,
                    );
                }
            }
            Some(known) => {
                let message = format!("`{name}` is not one of the {section}, so the listener skips it");
                report.at(&metric.origin, message, format!("move it to `{}`", known.section));
            }
            None => {
                let help = suggest(name, metrics::known().map(|known| known.name), "remove it");
                report.at(&metric.origin, format!("the listener has no metric `{name}`, and skips it"), help);
            }
        }
    }
    if !platform.has_metrics {
        for (at, fault, cure) in metrics::crashes(written) {
            report.at(
                &at.origin,
                format!("{fault}, which crashes the listener if the controller has metrics on"),
                cure,
            );
        }
    }
}
