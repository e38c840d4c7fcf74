use crate::arc::{HOOKS_VARIABLE, RUNNER_HOME, WORK_DIRECTORY};
use crate::resolve::{Container, Set};
use crate::rules::{Platform, Report, rule};
use crate::view::Volume;

rule! {
    /// The container hooks lack what they need in order to start a job pod: the pod's token, its name and, in
    /// `kubernetes` mode, the claim `<pod>-work`, which only an `ephemeral` volume called `work` makes.
    ///
    /// ```yaml
    /// defaults: {containerMode: kubernetes, volumes: {work: {emptyDir: {}}}}
    /// ```
    "hooks-cannot-start-jobs", Error, Set
}

const TOKEN: &str = "/var/run/secrets/kubernetes.io/serviceaccount/token";
const POD_NAME: &str = "ACTIONS_RUNNER_POD_NAME";
const CLAIM_NAME: &str = "ACTIONS_RUNNER_CLAIM_NAME";

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(container) = set.container() else { return };
    let hooks = container.variable(HOOKS_VARIABLE).value();
    let Some(folder @ ("/k8s/index.js" | "/k8s-novolume/index.js")) = hooks.text().strip_prefix(RUNNER_HOME) else {
        return;
    };
    check_access(set, container, report);
    // A whole ConfigMap or Secret may hold the variables.
    if !container.fields().env_from().is_empty() {
        return;
    }
    if !container.variable(POD_NAME).is_set() {
        let help = format!("give the runner `{POD_NAME}: {{valueFrom: {{fieldRef: {{fieldPath: metadata.name}}}}}}`");
        report.at(&hooks.origin, "the hooks do not know the runner pod's name", help);
    }
    // In another image this folder may hold later hooks, which need no claim.
    if folder == "/k8s/index.js" && container.has_githubs_image() {
        check_claim(set, container, report);
    }
}

fn check_access(set: &Set, container: &Container, report: &mut Report<'_>) {
    if container.variable("KUBECONFIG").is_set() {
        return;
    }
    let flag = set.automounts_token(&set.pod);
    if flag.is_false() && container.mount_at(TOKEN).is_none() {
        let help = "write `pod.automountServiceAccountToken: true`; job pods can do without under `job.pod`";
        report.at(&flag.origin, "without its token, the runner cannot start job pods", help);
    }
    if !set.mode().is_kubernetes() && set.declared_account(&set.account).is_none() {
        let message = "the account of this mode has no right to start job pods";
        report.at(
            &container.variable(HOOKS_VARIABLE).0.origin,
            message,
            "write `containerMode: kubernetes` in place of this",
        );
    }
}

fn check_claim(set: &Set, container: &Container, report: &mut Report<'_>) {
    let (named, mount) = (container.variable(CLAIM_NAME), container.mount_at(WORK_DIRECTORY));
    let name = mount.map(|mount| mount.volume().text()).unwrap_or_default();
    let volume = Volume(&set.pod.volumes[name]);
    let is_found = match named.value().as_str() {
        Some(claim) if !claim.contains('$') => volume.claim().name().text() == claim,
        _ => named.is_set() || name == "work" && volume.ephemeral().is_present(),
    };
    if !is_found {
        let cause = named.0.origin.or(&volume.0.origin).or(&set.fields().mode().origin);
        let help = "keep the preset's `work` volume and shape it with `workVolumeClaim`; \
            or use `kubernetes-novolume`, which needs none";
        report.at(cause, "job pods mount a volume claim that is not the runner's work folder, or does not exist", help);
    }
}
