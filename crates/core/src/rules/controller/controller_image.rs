use crate::arc::Version;
use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// The controller's image is tagged with another version than `arcVersion`. Such a controller looks after no set
    /// of the fleet, and one from the chart deletes them.
    ///
    /// ```yaml
    /// controller: {image: "registry.example.com/arc:0.13.1"}
    /// ```
    "controller-image", Fixed, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let image = fleet.written().controller().image();
    if let Some(tagged) = Version::of_image(&fleet.controller.image).filter(|tagged| *tagged != fleet.version) {
        let written = Some(image).filter(|image| Version::of_image(image.text()) == Some(tagged));
        let help = match written {
            Some(_) => "write `controller.image` without a tag: it gets `arcVersion`, and listeners follow",
            None => "give the controller no `newTag` under `images`: patch `arcVersion`, and the image follows",
        };
        let message = format!("this image is ARC {tagged}, and `arcVersion` is {}", fleet.version);
        report.at(&written.unwrap_or(fleet.written().arc_version()).origin, message, help);
    }
}
