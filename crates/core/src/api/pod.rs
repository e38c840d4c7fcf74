//! The parts that the runner, listener, job and controller pods are written in.
#![allow(dead_code, reason = "pods stay trees; these types are their schema")]

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::marker::PhantomData;

use k8s_openapi::api::core::v1 as core;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

pub type Labels = BTreeMap<String, String>;

/// A field with the schema of `T` whose value is read from the tree, where it keeps its origins and sharing.
#[derive(Debug)]
pub struct Tree<T>(PhantomData<fn() -> T>);

impl<T> Default for Tree<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<'de, T> Deserialize<'de> for Tree<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IgnoredAny::deserialize(deserializer).map(|_| Self::default())
    }
}

impl<T: JsonSchema> JsonSchema for Tree<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

#[derive(Debug, JsonSchema)]
#[schemars(inline, extend("x-keyed-by" = "name"))]
pub struct Containers(Vec<core::Container>);

#[derive(Debug, JsonSchema)]
#[schemars(inline, extend("x-keyed-by" = "name", "x-alias" = ["job", "$job"]))]
struct JobContainers(Vec<core::Container>);

#[derive(Debug, JsonSchema)]
#[schemars(inline, extend("x-keyed-by" = "name"))]
pub struct InitContainers(Vec<InitContainer>);

#[derive(Debug, JsonSchema)]
#[schemars(inline, extend("x-keyed-by" = "name"))]
pub struct Volumes(Vec<core::Volume>);

/// Kubernetes' Container, with a say in its place.
#[derive(Debug, JsonSchema)]
struct InitContainer {
    /// Init containers that must wait for this one.
    before: Option<Vec<String>>,
    #[serde(flatten)]
    container: core::Container,
}

/// A pod's labels and annotations, and every PodSpec field that has no key of its own beside `pod`.
#[derive(Debug, JsonSchema)]
pub struct Pod {
    /// On the pod.
    labels: Option<Labels>,
    /// On the pod.
    annotations: Option<Labels>,
    /// As in Kubernetes 1.35, the only version that has it, and passed on unchecked. ARC 0.14.
    #[serde(rename = "workloadRef")]
    workload_ref: Option<Labels>,
    #[serde(flatten)]
    spec: core::PodSpec,
}

/// What each container of a pod gets where it has nothing of its own and has not `unset` it.
#[derive(Debug, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContainerDefaults {
    /// A default request is lowered to the container's own limit, and a default limit raised to its own request.
    resources: Option<core::ResourceRequirements>,
    /// Skips a privileged container.
    security_context: Option<core::SecurityContext>,
    /// When to pull the image.
    image_pull_policy: Option<String>,
}

/// The listener pod, which runs in the controller's namespace.
#[derive(Debug, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Listener {
    /// Containers by name: `listener` and your own.
    containers: Option<Containers>,
    /// Init containers by name.
    init_containers: Option<InitContainers>,
    /// Volumes by name.
    volumes: Option<Volumes>,
    /// The rest of the pod.
    pod: Option<Pod>,
    /// What each container gets where it has nothing of its own.
    container_defaults: Option<ContainerDefaults>,
}

/// The pods that the kubernetes modes start. The template's ConfigMap, mount and variable are made for you.
#[derive(Debug, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// `job` (or `$job`) is the job's container, and `$name` a service's; any other is a sidecar.
    containers: Option<JobContainers>,
    /// Volumes by name.
    volumes: Option<Volumes>,
    /// The rest of the pod.
    pod: Option<Pod>,
    /// What each container named here, and the job's, gets where it has nothing of its own.
    container_defaults: Option<ContainerDefaults>,
    /// A key of `spec.serviceAccounts`. Default: the namespace's `default` account.
    service_account_name: Option<String>,
}
