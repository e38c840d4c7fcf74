use crate::resolve::{DIND_CONTAINERS, Set};
use crate::rules::{Platform, Report, rule};

rule! {
    /// A runner without a dind mode has a container `dind` that is little more than an image. It was meant for the
    /// runners that have Docker; here it is a second container that does nothing, or exits.
    ///
    /// ```yaml
    /// defaults: {containers: {dind: {image: "docker:28-dind"}}}
    /// ```
    "stray-daemon", Warn, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    for container in set.pod.all_containers().filter(|container| DIND_CONTAINERS.contains(&container.name())) {
        let fields = container.fields();
        let is_hand_made = fields.security().privileged().is_true()
            || [fields.command(), fields.args(), fields.mounts()].iter().any(|field| !field.is_empty())
            || !set.pod.spec().runtime_class().is_null();
        if !is_hand_made {
            let message = format!("a runner whose mode has no `{}` gets this as a useless container", container.name());
            report.at(
                &fields.image().origin,
                message,
                "write it in the profile or the runner that sets `containerMode`",
            );
        }
    }
}
