use crate::kubernetes::CLOUD_IDENTITIES;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// The runner's account has a cloud identity, but steps run in job pods, as the namespace's `default` account.
    ///
    /// ```yaml
    /// checks: {job-pod-identity: warn}
    /// serviceAccounts: {pusher: {annotations: {iam.gke.io/gcp-service-account: pusher}}}
    /// defaults: {containerMode: kubernetes, serviceAccountName: pusher}
    /// ```
    "job-pod-identity", Advice, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(account) = set.declared_account(&set.account) else { return };
    let annotations = &account.tree["annotations"];
    if set.job.as_ref().is_some_and(|job| job.account.is_none())
        && CLOUD_IDENTITIES.iter().any(|key| annotations.has(key))
    {
        let message = format!("job pods run as `default`, without the cloud identity of `{}`", set.account);
        report.at(
            &set.fields().account().origin,
            message,
            "give the identity to an account that `job.serviceAccountName` names",
        );
    }
}
