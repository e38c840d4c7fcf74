use crate::resolve::{Pod, PodRole};
use crate::rules::{Platform, Report, rule};

rule! {
    /// `job.pod.imagePullSecrets` replaces the registry credentials that a workflow gives for its container. On the
    /// job's account, they apply only when the workflow gives none.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: kubernetes
    ///   job: {pod: {imagePullSecrets: [{name: registry}]}}
    /// ```
    "job-pull-secrets", Warn, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let secrets = pod.spec().image_pull_secrets();
    if pod.role == PodRole::Job && !secrets.is_empty() {
        let help =
            "put `imagePullSecrets` on an account in `spec.serviceAccounts`, and name it in `job.serviceAccountName`";
        report.at(&secrets.origin, "these replace the workflow's own registry credentials", help);
    }
}
