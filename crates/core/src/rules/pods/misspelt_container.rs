use crate::arc::{self, JOB_CONTAINER, LISTENER_CONTAINER};
use crate::diagnostic::nearest;
use crate::kubernetes::Image;
use crate::resolve::{Container, DIND, DIND_CONTAINERS, MANAGER, Pod, PodRole, RUNNER};
use crate::rules::{Platform, Report, rule};

rule! {
    /// A container was meant to override another: it has nearly that one's name, or little more than its image. It would
    /// run beside that one, which stays as it was. A second container of one image needs a `command` or `args`.
    ///
    /// ```yaml
    /// defaults: {containers: {runners: {image: "registry.example.com/ci:7"}}}
    /// ```
    "misspelt-container", Error, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let presets: &[&str] = match pod.role {
        PodRole::Runner => &[RUNNER, DIND_CONTAINERS[0], DIND_CONTAINERS[1], DIND],
        PodRole::Listener => &[LISTENER_CONTAINER],
        PodRole::Job => &[JOB_CONTAINER],
        PodRole::Controller => &[MANAGER],
        PodRole::Agent | PodRole::Own => return,
    };
    let added = pod.all_containers().filter(|container| !presets.contains(&container.name()));
    for container in added.filter(|container| container.fields().image().is_present() && !pod.only_patches(container)) {
        let by_name = nearest(container.name(), presets.iter().map(|name| name.trim_start_matches('$')));
        // One letter makes another word of a short name, as `kind` is beside `dind`.
        let is_slip = |meant: &&str| meant.len() > 4 || strsim::hamming(meant, container.name()) != Ok(1);
        let meant = match (by_name, preset_with_image_of(pod, container)) {
            (Some(meant), by_image) if by_image == Some(meant) => meant,
            _ if container.is_hand_made() => continue,
            (by_name, by_image) => match by_name.filter(is_slip).or(by_image) {
                Some(meant) => meant,
                None => continue,
            },
        };
        let message = format!("`{}` is a new container, and `{meant}` stays as it was", container.name());
        let help = format!("did you mean `{meant}`? For a container of your own, write its `command`");
        report.at(&container.origin, message, help);
    }
}

/// The preset's container for which the image of `container` is made.
fn preset_with_image_of(pod: &Pod, container: &Container) -> Option<&'static str> {
    let image = Image::new(container.fields().image().text());
    let name = image.name.rsplit('/').next()?;
    let is_arcs = arc::CONTROLLER_IMAGE.rsplit('/').next() == Some(name);
    match pod.role {
        PodRole::Runner if name == RUNNER || name.ends_with("actions-runner") => Some(RUNNER),
        PodRole::Runner if name == "docker" || name == DIND => pod.container(DIND).map(|_| DIND),
        PodRole::Listener if is_arcs => Some(LISTENER_CONTAINER),
        PodRole::Controller if is_arcs => Some(MANAGER),
        _ => None,
    }
}
