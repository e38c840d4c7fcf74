use crate::arc::RUNNER_USER;
use crate::kubernetes::Image;
use crate::resolve::{Container, Pod};
use crate::rules::{Platform, Report, rule};

rule! {
    /// A container has `runAsNonRoot`, and runs as root or as a user that its image gives only by name. The kubelet
    /// refuses to start it. GitHub's image says `USER runner`. On OpenShift, which assigns the user, turn this off.
    ///
    /// ```yaml
    /// defaults: {containerDefaults: {securityContext: {runAsNonRoot: true}}}
    /// ```
    "unverified-user", Error, Pod
}

/// Official images that run as root, or name their user.
const WITHOUT_NUMERIC_USER: [&str; 8] = ["alpine", "bash", "busybox", "debian", "docker", "node", "python", "ubuntu"];

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    for container in pod.all_containers() {
        let (non_root, name) = (pod.non_root_of(container), container.name());
        match pod.user_of(container).as_int() {
            _ if !non_root.is_true() => {}
            Some(0) => {
                let help = format!("give `{name}` `runAsNonRoot: false`, or another user");
                report.at(&non_root.origin, format!("`{name}` runs as root, so the kubelet refuses to start it"), help);
            }
            None if lacks_numeric_user(container) => {
                let message =
                    format!("the kubelet refuses `{name}`: its image has no user that is a number other than 0");
                report.at(&non_root.origin, message, format!("write `runAsUser: {RUNNER_USER}` beside this; on OpenShift, which assigns the user, ignore this rule"));
            }
            Some(_) | None => {}
        }
    }
}

fn lacks_numeric_user(container: &Container) -> bool {
    let official = Image::new(container.fields().image().text()).official_name();
    container.has_githubs_image() || official.is_some_and(|name| WITHOUT_NUMERIC_USER.contains(&name))
}
