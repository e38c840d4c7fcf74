use crate::api;
use crate::resolve::Fleet;
use crate::rules::syntax::{LABEL_KEY, LABEL_VALUE, is_label_key, is_label_value};
use crate::rules::{Manifests, Report, rule, sites};
use crate::yaml::Node;

rule! {
    /// Kubernetes would refuse a label, an annotation or a node selector. In a pod template it would do so only when
    /// a job is already waiting.
    ///
    /// ```yaml
    /// labels: {team: platform engineering}
    /// ```
    "invalid-label", Fixed, Fleet and Manifests
}

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    check_labels(fleet.written().controller().selector(), report);
    for site in sites::metadata(fleet) {
        check_labels(&site.node["labels"], report);
        check_labels(&site.node["nodeSelector"], report);
        let annotations = &site.node["annotations"];
        for (key, value) in annotations.entries().filter(|(key, _)| !is_label_key(&key.to_lowercase())) {
            report.at(&value.origin, format!("`{key}` is not a valid annotation key"), LABEL_KEY);
        }
        if annotations.weight() > MAX_ANNOTATION_BYTES {
            report.at(&annotations.origin, "an object's annotations may hold 256 KiB", "put the text in a ConfigMap");
        }
    }
}

pub fn check_labels(labels: &Node, report: &mut Report<'_>) {
    for (key, value) in labels.entries() {
        if !is_label_key(key) {
            report.at(&value.origin, format!("`{key}` is not a valid label key"), LABEL_KEY);
        }
        if !is_label_value(value.text()) {
            let help = format!("{LABEL_VALUE}; or make it an annotation");
            report.at(&value.origin, format!("the value of `{key}` is not valid in a label"), help);
        }
    }
}

fn check_manifests(manifests: &Manifests<'_>, report: &mut Report<'_>) {
    for manifest in manifests.objects.values().filter(|manifest| api::has_our_label(manifest)) {
        check_labels(manifest.metadata().labels(), report);
    }
    for pod in manifests.sets.iter().flat_map(|(set, _)| set.pods()) {
        check_labels(&pod.labels, report);
        check_labels(pod.spec().node_selector(), report);
    }
}
