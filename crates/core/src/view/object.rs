//! What every object has.

use k8s_openapi::ByteString;

use super::PodTemplate;
use crate::yaml::Node;

views! {
    Metadata of k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta {
        annotations: "annotations",
        deleted_at: "deletionTimestamp",
        finalizers: "finalizers",
        labels: "labels",
        name: "name",
        namespace: "namespace",
        owners: "ownerReferences",
        resource_version: "resourceVersion",
        uid: "uid",
    }
    Contents of k8s_openapi::api::core::v1::Secret {
        data: "data",
        string_data: "stringData",
    }
    PolicySpec {
        match_conditions: "matchConditions",
        match_constraints: "matchConstraints",
        match_resources: "matchResources",
        param_ref: "paramRef",
    }
    Requirement of k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelectorRequirement {
        key: "key",
        operator: "operator",
        values: "values",
    }
    RangeLimits of k8s_openapi::api::core::v1::LimitRangeItem {
        default: "default",
        default_request: "defaultRequest",
        kind: "type",
        max: "max",
        min: "min",
    }
    Workload of k8s_openapi::api::apps::v1::DeploymentSpec {
        replicas: "replicas",
        selector: "selector",
        template: "template" as PodTemplate,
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
    /// Of an object.
    pub fn kind(&self) -> &Self {
        &self["kind"]
    }

    /// Of an object.
    pub fn api_version(&self) -> &Self {
        &self["apiVersion"]
    }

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
