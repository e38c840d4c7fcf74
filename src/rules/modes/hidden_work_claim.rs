use crate::api::ContainerMode;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A hand-made `volumes.work` replaces the volume that `workVolumeClaim` describes, so the claim has no effect.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: kubernetes
    ///   workVolumeClaim: {storageClassName: fast}
    ///   volumes: {work: {emptyDir: {}}}
    /// ```
    "hidden-work-claim", Warn, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let (claim, work) = (&runner.tree["workVolumeClaim"], &runner.pod.volumes["work"]);
    let is_hand_made = work.entries().any(|(field, source)| field != "name" && !source.origin.is_built_in());
    if runner.mode() == ContainerMode::Kubernetes && is_hand_made && !claim.origin.is_built_in() {
        report.at(
            &work.origin,
            "`volumes.work` hides `workVolumeClaim`",
            format!("remove it, or remove the claim at {}", claim.origin.path()),
        );
    }
}
