use crate::arc::Version;
use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// The controller's image is tagged with another version than `arcVersion`. Such a controller deletes
    /// every set of the fleet.
    ///
    /// ```yaml
    /// controller: {image: "registry.example.com/arc:0.13.1"}
    /// ```
    "controller-image", Fixed, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let controller = &fleet.written()["controller"];
    let (image, in_container) = (&controller["image"], &controller["containers"]["manager"]["image"]);
    if !image.is_null() && !in_container.is_null() && image != in_container {
        report.at(&in_container.origin, "the controller has two images", "keep `controller.image` alone");
    }
    if let Some(tagged) = Version::of_image(&fleet.controller.image).filter(|tagged| *tagged != fleet.version) {
        let written = [image, in_container].into_iter().find(|image| Version::of_image(image.text()) == Some(tagged));
        let help = match written {
            Some(_) => "write `controller.image` without a tag: it gets `arcVersion`, and listeners follow",
            None => "give the controller no `newTag` under `images`: patch `arcVersion`, and the image follows",
        };
        let message = format!("this image is ARC {tagged}, and `arcVersion` is {}", fleet.version);
        report.at(&written.unwrap_or(&fleet.written()["arcVersion"]).origin, message, help);
    }
}
