use crate::kubernetes::CLOUD_IDENTITIES;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// The runner's account has a cloud identity, but steps run in job pods, as the namespace's `default` account.
    ///
    /// ```yaml
    /// checks: {job-pod-identity: warn}
    /// serviceAccounts: {pusher: {annotations: {iam.gke.io/gcp-service-account: pusher}}}
    /// defaults: {containerMode: kubernetes, serviceAccountName: pusher}
    /// ```
    "job-pod-identity", Advice, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let Some(account) = runner.declared_account(&runner.account) else { return };
    let annotations = &account.tree["annotations"];
    if runner.job.as_ref().is_some_and(|job| job.account.is_none())
        && CLOUD_IDENTITIES.iter().any(|key| annotations.has(key))
    {
        let message = format!("job pods run as `default`, without the cloud identity of `{}`", runner.account);
        report.at(
            &runner.tree["serviceAccountName"].origin,
            message,
            "give the identity to an account that `job.serviceAccountName` names",
        );
    }
}
