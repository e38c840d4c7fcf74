use crate::api::has_placeholder;
use crate::kubernetes::Image;
use crate::resolve::Pod;
use crate::rules::{Platform, Report, rule};

rule! {
    /// An image's name is no valid reference. Kubernetes stores the pod, and the kubelet cannot read the name.
    ///
    /// ```yaml
    /// defaults: {containers: {runner: {image: "https://registry.example.com/runner:1"}}}
    /// ```
    "invalid-image", Error, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    for image in pod.all_containers().map(|container| container.fields().image()) {
        // `missing-image` reports what is empty or padded.
        let text = image.text().trim();
        if let Some(cure) = Image::new(text).fault()
            && !text.is_empty()
            && !has_placeholder(text)
        {
            report.at(&image.origin, "the kubelet cannot read this as the name of an image", cure);
        }
    }
}
