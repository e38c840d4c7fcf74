use crate::kubernetes::Kind;
use crate::references;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// The runner pod or the job pod reads the Secret with the GitHub credentials. Every workflow can then take the App's
    /// key or the token, which administers the runners. ARC gives each runner a registration, so none needs it.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {envFrom: [{secretRef: {name: github-app}}]}}}
    /// checks: {credentials-in-jobs: warn}
    /// ```
    "credentials-in-jobs", Advice, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(secret) = set.secret() else { return };
    for pod in [&set.pod].into_iter().chain(&set.job) {
        let mut spec = pod.template().remove(&["spec"]);
        // Only the kubelet reads these.
        spec.remove(&["imagePullSecrets"]);
        for name in references::names_in_pod(&spec, Kind::SECRET).filter(|name| name.text() == secret) {
            let message = format!("every workflow can read `{secret}`, which holds the GitHub credentials");
            report.at(&name.origin, message, "put what jobs need in a Secret of its own");
        }
    }
}
