use crate::arc::Version;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A listener's image is tagged with another version than `arcVersion`. It wins over the controller's, so the
    /// listener stays behind at every upgrade.
    ///
    /// ```yaml
    /// defaults:
    ///   listener: {containers: {listener: {image: "registry.example.com/arc:0.13.1"}}}
    /// ```
    "listener-image", Error, Runner
}

fn check(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let image = &runner.tree["listener"]["containers"]["listener"]["image"];
    let tagged =
        Version::of_image(image.text()).filter(|tagged| *tagged != fleet.version && !image.origin.is_built_in());
    if let Some(tagged) = tagged {
        let message = format!("this image is ARC {tagged}, and `arcVersion` is {}", fleet.version);
        report.at(&image.origin, message, "write `controller.image` without a tag instead: listeners follow it");
    }
}
