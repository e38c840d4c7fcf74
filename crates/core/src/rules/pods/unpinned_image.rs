use crate::kubernetes::Image;
use crate::resolve::{DIND_CONTAINERS, Pod};
use crate::rules::{Platform, Report, rule};

rule! {
    /// A policy: every image has a digest, or a tag with a digit in it. `latest` and `dind`, which the presets share
    /// with the chart, change under running runners.
    ///
    /// ```yaml
    /// checks: {unpinned-image: warn}
    /// ```
    "unpinned-image", Ignore, Pod
}

fn check(platform: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let is_pinned = |image: &str| {
        image.contains('@') || Image::new(image).tag.is_some_and(|tag| tag.contains(|c: char| c.is_ascii_digit()))
    };
    for container in pod.containers_with_own_image() {
        let Some(image) = container.image().filter(|image| !is_pinned(image)) else { continue };
        let origin = container.fields().image().origin.or(&platform.stated_levels[RULE.name].origin);
        // In `defaults`, it would give every other runner that container too.
        let place = if DIND_CONTAINERS.contains(&container.name()) { ", beside the `containerMode`" } else { "" };
        report.at(
            origin,
            format!("the image `{image}` is not pinned"),
            format!("give the container `{}` an `image` with a version tag or digest{place}", container.name()),
        );
    }
}
