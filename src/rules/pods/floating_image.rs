use crate::api::has_placeholder;
use crate::kubernetes::Image;
use crate::resolve::{Fleet, Pod};
use crate::rules::{Report, rule};

rule! {
    /// An image of yours has no tag, or `latest`. Nodes then run different versions of it, and no change of it rolls a
    /// runner. `unpinned-image` asks the same of the presets' images too.
    ///
    /// ```yaml
    /// checks: {floating-image: warn}
    /// defaults: {containers: {runner: {image: registry.example.com/runner}}}
    /// ```
    "floating-image", Advice, Pod
}

fn check(_: &Fleet, pod: &Pod, report: &mut Report<'_>) {
    let floats = |image: &str| {
        !image.contains('@') && !has_placeholder(image) && Image::new(image).tag.is_none_or(|tag| tag == "latest")
    };
    for image in pod.all_containers().map(|container| &container["image"]) {
        if !image.origin.is_built_in() && image.as_str().is_some_and(floats) {
            report.at(
                &image.origin,
                "this image has no tag, or `latest`, so it changes unseen",
                "give it a version tag or a digest",
            );
        }
    }
}
