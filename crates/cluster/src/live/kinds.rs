//! The fields that the commands read of each kind. ARC's kinds have many more.

use std::collections::BTreeMap;

use k8s_openapi::api::apps::v1::{DeploymentSpec, DeploymentStatus};
use k8s_openapi::api::batch::v1::CronJobStatus;
use k8s_openapi::api::core::v1::{PodStatus, ResourceQuotaSpec, ResourceQuotaStatus};
use k8s_openapi::api::rbac::v1::Subject;
use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::view::Binding;
use runner_fleet_core::yaml::Node;
use serde::Deserialize;
use serde::de::value::Error;
use serde::de::{DeserializeOwned, IgnoredAny};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SetStatus {
    pub phase: Phase,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListenerSpec {
    pub autoscaling_runner_set_name: String,
    pub autoscaling_runner_set_namespace: String,
    /// The one that it scales.
    pub ephemeral_runner_set_name: String,
    pub image: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct EphemeralSetSpec {
    /// ARC 0.8 did not write it.
    #[serde(rename = "patchID")]
    pub patch_id: Option<i64>,
    pub replicas: i64,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RunnerStatus {
    pub phase: Phase,
    pub ready: bool,
    pub reason: String,
    pub message: String,
    /// By the UID of each pod that ARC has deleted because it failed.
    pub failures: BTreeMap<String, IgnoredAny>,
    /// Its id at GitHub; 0 until it has one.
    pub runner_id: i64,
    pub job_id: String,
    pub job_request_id: i64,
    pub job_repository_name: String,
    pub job_display_name: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CronJobSpec {
    pub suspend: bool,
}

/// Of a set or a runner. Whether a runner is Pending or Running means different things in different versions of ARC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Phase {
    Succeeded,
    Failed,
    /// GitHub has refused the runner's version.
    Outdated,
    #[default]
    #[serde(other)]
    Active,
}

#[derive(Debug)]
pub enum Fields {
    Set(SetStatus),
    Listener(ListenerSpec),
    EphemeralSet(EphemeralSetSpec),
    Runner(RunnerStatus),
    Pod(Box<PodStatus>),
    Controller(Box<(DeploymentSpec, DeploymentStatus)>),
    Quota(ResourceQuotaSpec, ResourceQuotaStatus),
    CronJob(CronJobSpec, CronJobStatus),
    Binding(Vec<Subject>),
    /// Of any other kind only the metadata is read.
    Other,
}

impl Fields {
    pub fn read(id: &ObjectId, object: &Node) -> Result<Self, Error> {
        let (spec, status) = (&object["spec"], &object["status"]);
        Ok(match Kind::of(object) {
            arc::SET => Self::Set(typed(status)?),
            arc::LISTENER => Self::Listener(typed(spec)?),
            arc::EPHEMERAL_SET => Self::EphemeralSet(typed(spec)?),
            arc::RUNNER => Self::Runner(typed(status)?),
            Kind::POD => Self::Pod(typed(status)?),
            Kind::QUOTA => Self::Quota(typed(spec)?, typed(status)?),
            Kind::CRON_JOB => Self::CronJob(typed(spec)?, typed(status)?),
            _ if id.is_binding() => Self::Binding(typed(Binding(object).subjects())?),
            _ if arc::is_controller(object) => Self::Controller(Box::new((typed(spec)?, typed(status)?))),
            _ => Self::Other,
        })
    }
}

fn typed<T: DeserializeOwned + Default>(node: &Node) -> Result<T, Error> {
    node.to_typed::<Option<T>>().map(Option::unwrap_or_default)
}
