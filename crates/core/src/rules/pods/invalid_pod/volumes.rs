//! The sources of volumes.

use super::Checker;
use crate::api::Amount;
use crate::rules::names::check_labels;
use crate::rules::syntax::{OBJECT_NAME, is_dns_subdomain, is_label_key};
use crate::view::Metadata;
use crate::yaml::Node;

const FILE_FIELDS: [&str; 5] =
    ["metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"];

impl Checker<'_, '_> {
    pub(super) fn part_of_volume(&mut self, name: &str, node: &Node) {
        if matches!(name, "KeyToPath" | "DownwardAPIVolumeFile" | "ServiceAccountTokenProjection") {
            let is_hidden = node["path"].text().starts_with("..") && !node["path"].text().starts_with("../");
            if is_hidden {
                self.refuse(node, "path", "a file's path may not start with `..`", "choose another");
            }
        }
        match name {
            "DownwardAPIVolumeFile" => {
                self.exactly_one(node, &["fieldRef", "resourceFieldRef"]);
                self.field_path(&node["fieldRef"], &FILE_FIELDS);
                let resource = &node["resourceFieldRef"];
                let is_nameless = resource.is_map() && resource["containerName"].stated().is_none();
                if is_nameless {
                    self.refuse(resource, "containerName", "in a volume this needs `containerName`", "add it");
                }
            }
            "ProjectedVolumeSource" => {
                let sources = node["sources"].items();
                for source in sources.iter().filter(|source| source.entries().len() > 1) {
                    self.exactly_one(source, &source.keys().collect::<Vec<_>>());
                }
                let files = sources.iter().flat_map(Node::values).flat_map(|source| source["items"].items());
                self.no_repeats(files, "path", |file| file["path"].stated());
            }
            "CSIVolumeSource" => {
                let is_driver = |name: &str| name.len() <= 63 && is_dns_subdomain(&name.to_lowercase());
                if !node["driver"].stated().is_none_or(is_driver) {
                    self.refuse(node, "driver", "this is not a driver's name", OBJECT_NAME);
                }
                let secret = &node["nodePublishSecretRef"];
                if !secret["name"].as_str().is_none_or(is_dns_subdomain) {
                    self.refuse(secret, "name", "this is not a Secret's name", OBJECT_NAME);
                }
            }
            "PersistentVolumeClaimTemplate" => {
                let metadata = Metadata(&node["metadata"]);
                check_labels(metadata.labels(), self.report);
                for key in metadata.annotations().keys().filter(|key| !is_label_key(&key.to_lowercase())) {
                    self.refuse(
                        metadata.annotations(),
                        key,
                        "this is not a valid annotation key",
                        "write `name` or `example.com/name`",
                    );
                }
                for field in
                    metadata.0.keys().filter(|field| !matches!(*field, "labels" | "annotations" | "creationTimestamp"))
                {
                    self.refuse(
                        metadata.0,
                        field,
                        "a claim's template may have only labels and annotations",
                        "remove this",
                    );
                }
            }
            "PersistentVolumeClaimSpec" => {
                let (modes, requests) = (node["accessModes"].items(), &node["resources"]["requests"]);
                let is_mixed = modes.contains(&"ReadWriteOncePod".into())
                    && modes.iter().any(|mode| mode.text() != "ReadWriteOncePod");
                if is_mixed {
                    self.refuse(node, "accessModes", "`ReadWriteOncePod` goes with no other mode", "keep one");
                }
                if modes.contains(&"".into()) {
                    self.refuse(node, "accessModes", "an access mode is empty", "write `ReadWriteOnce`");
                }
                if Amount::of(&requests["storage"]) == Some(Amount(0)) {
                    self.refuse(requests, "storage", "a claim needs some storage", "write an amount such as `1Gi`");
                }
                for source in [&node["dataSource"], &node["dataSourceRef"]] {
                    let is_unknown = source["apiGroup"].stated().is_none()
                        && source["kind"].stated().is_some_and(|kind| kind != "PersistentVolumeClaim");
                    if is_unknown {
                        self.refuse(
                            source,
                            "kind",
                            "any kind but PersistentVolumeClaim needs an `apiGroup`",
                            "add it, such as `snapshot.storage.k8s.io`",
                        );
                    }
                }
            }
            _ => {}
        }
    }
}
