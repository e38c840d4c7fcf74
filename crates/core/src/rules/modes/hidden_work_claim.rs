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
    let is_hand_made = |at: usize| runner.layers[at].fields().volume("work").0.keys().any(|field| field != "name");
    let is_hidden = || {
        highest(&["volumes", "work"]).is_some_and(|at| is_hand_made(at) && highest(&["workVolumeClaim"]) >= Some(at))
    };
    if runner.mode() == ContainerMode::Kubernetes && work.is_present() && is_hidden() {
        report.at(
            &work.origin,
            "`volumes.work` hides `workVolumeClaim`",
            format!("remove it, or remove the claim at {}", claim.origin.path()),
        );
    }
}
