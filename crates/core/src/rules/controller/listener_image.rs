use crate::arc::{LISTENER_CONTAINER, Version};
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A listener's image is tagged with another version than `arcVersion`. It wins over the controller's, so the
    /// listener stays behind at every upgrade.
    ///
    /// ```yaml
    /// defaults:
    ///   listener: {containers: {listener: {image: "registry.example.com/arc:0.13.1"}}}
    /// ```
    "listener-image", Error, Set
}

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(image) = set.listener.container(LISTENER_CONTAINER).map(|listener| listener.fields().image()) else {
        return;
    };
    // `controller-image` judges the controller's own.
    let tagged = Version::of_image(image.text())
        .filter(|tagged| *tagged != platform.version && image.text() != platform.controller_image);
    if let Some(tagged) = tagged {
        let message = format!("this image is ARC {tagged}, and `arcVersion` is {}", platform.version);
        report.at(&image.origin, message, "write `controller.image` without a tag instead: listeners follow it");
    }
}
