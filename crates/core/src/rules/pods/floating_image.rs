use crate::api::has_placeholder;
use crate::kubernetes::Image;
use crate::resolve::Pod;
use crate::rules::{Platform, Report, rule};

rule! {
    /// An image has no tag, or `latest`. Nodes then run different versions of it, and no change of it rolls a runner.
    /// GitHub's runner image may float, also in a mirror, since a pinned one expires. `unpinned-image` asks it of all.
    ///
    /// ```yaml
    /// checks: {floating-image: warn}
    /// defaults: {containers: {runner: {image: registry.example.com/runner}}}
    /// ```
    "floating-image", Advice, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let floats = |image: &str| {
        !image.contains('@') && !has_placeholder(image) && Image::new(image).tag.is_none_or(|tag| tag == "latest")
    };
    let is_githubs = |image: &str| Image::new(image).name.rsplit('/').next() == Some("actions-runner");
    for image in pod.containers_with_own_image().map(|container| container.fields().image()) {
        if !is_githubs(image.text()) && image.as_str().is_some_and(floats) {
            report.at(
                &image.origin,
                "this image has no tag, or `latest`, so it changes unseen",
                "give it a version tag or a digest",
            );
        }
    }
}
