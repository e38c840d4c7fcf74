use crate::api::ContainerMode;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A hand-made `volumes.work` replaces the volume that `workVolumeClaim` describes, so the claim has no effect. A
    /// higher layer than the claim's may do that.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: kubernetes
    ///   workVolumeClaim: {storageClassName: fast}
    ///   volumes: {work: {emptyDir: {}}}
    /// ```
    "hidden-work-claim", Error, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let (claim, work) = (runner.fields().work_volume_claim(), &runner.pod.volumes["work"]);
    let highest = |path: &[&str]| runner.layers.iter().rposition(|layer| layer.values.dig(path).is_present());
    let is_hand_made = work.entries().any(|(field, source)| field != "name" && !source.origin.is_built_in());
    let is_hidden = || highest(&["workVolumeClaim"]) >= highest(&["volumes", "work"]);
    if runner.mode() == ContainerMode::Kubernetes && is_hand_made && is_hidden() {
        report.at(
            &work.origin,
            "`volumes.work` hides `workVolumeClaim`",
            format!("remove it, or remove the claim at {}", claim.origin.path()),
        );
    }
}
