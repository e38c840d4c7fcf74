use crate::kubernetes::Image;
use crate::resolve::{DIND_CONTAINERS, Fleet, Pod};
use crate::rules::{Report, rule};

rule! {
    /// A policy: every image has a digest, or a tag with a digit in it. `latest` and `dind`, which the presets share
    /// with the chart, change under running runners.
    ///
    /// ```yaml
    /// checks: {unpinned-image: warn}
    /// ```
    "unpinned-image", Ignore, Pod
}

fn check(fleet: &Fleet, pod: &Pod, report: &mut Report<'_>) {
    let is_pinned = |image: &str| {
        image.contains('@') || Image::new(image).tag.is_some_and(|tag| tag.contains(|c: char| c.is_ascii_digit()))
    };
    for container in pod.all_containers() {
        let Some(image) = container.image().filter(|image| !is_pinned(image)) else { continue };
        // `init-dind-externals` follows the runner's image, which is reported where it was written.
        let follows = container.name() == "init-dind-externals" && container["image"].origin.is_built_in();
        if !follows {
            let origin = container["image"].origin.or(&fleet.written()["checks"][RULE.name].origin);
            // In `defaults`, it would give every other runner that container too.
            let place = if DIND_CONTAINERS.contains(&container.name()) { ", beside the `containerMode`" } else { "" };
            report.at(
                origin,
                format!("the image `{image}` is not pinned"),
                format!("give the container `{}` an `image` with a version tag or digest{place}", container.name()),
            );
        }
    }
}
