use crate::diagnostic::nearest;
use crate::resolve::Pod;
use crate::rules::{Platform, Report, rule};

rule! {
    /// A container has no image. The CRD accepts that, and every pod then fails. Often the key is a misspelt
    /// built-in's; a Windows runner has no default image.
    ///
    /// ```yaml
    /// defaults:
    ///   containers: {runer: {resources: {limits: {cpu: 2}}}}
    /// ```
    "missing-image", Fixed, Pod
}

fn check(_: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    for container in pod.all_containers().filter(|container| !pod.only_patches(container)) {
        let name = container.name();
        match container.image() {
            Some(image) if image.trim() == image => {}
            Some(_) => {
                report.at(&container.fields().image().origin, "the image has white space around it", "remove it");
            }
            None => {
                let others = pod.all_containers().map(|other| other.name()).filter(|other| *other != name);
                let help = nearest(name, others).map_or_else(
                    || "add `image: repository:tag` to it".to_owned(),
                    |other| format!("did you mean the container `{other}`?"),
                );
                report.at(&container.origin, format!("the container `{name}` has no image"), help);
            }
        }
    }
}
