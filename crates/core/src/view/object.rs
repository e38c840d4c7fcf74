//! What every object has.

use k8s_openapi::ByteString;

use crate::yaml::Node;

views! {
    Metadata of k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta {
        annotations: "annotations",
        deleted_at: "deletionTimestamp",
        labels: "labels",
        name: "name",
        namespace: "namespace",
        owners: "ownerReferences",
        uid: "uid",
    }
}

impl<'a> Metadata<'a> {
    /// The empty string if there is none.
    pub fn label(self, key: &str) -> &'a str {
        self.labels()[key].text()
    }

    /// The empty string if there is none.
    pub fn annotation(self, key: &str) -> &'a str {
        self.annotations()[key].text()
    }
}

impl Node {
    /// Of an object or a template.
    pub fn metadata(&self) -> Metadata<'_> {
        Metadata(&self["metadata"])
    }

    /// The entry called `name` in a collection, whether that is a list, as in a manifest, or a map, as in a layer.
    pub fn named(&self, name: &str) -> Option<&Self> {
        self.get(name).or_else(|| self.items().iter().find(|item| item["name"].text() == name))
    }

    /// The text that a value in a Secret's `data` stands for. It is `None` if the value is not base64.
    pub fn decoded(&self) -> Option<String> {
        self.to_typed::<ByteString>().ok().map(|bytes| String::from_utf8_lossy(&bytes.0).into_owned())
    }
}
