//! A live object seen as its kind.

use std::ops::Deref;

use jiff::Timestamp;
use k8s_openapi::api::apps::v1::{DeploymentSpec, DeploymentStatus};
use k8s_openapi::api::batch::v1::CronJobStatus;
use k8s_openapi::api::core::v1::{PodStatus, ResourceQuotaSpec, ResourceQuotaStatus};
use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc::{self, ControllerPod, ScaleSetIdentity, Version, key};
use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::view::{PodFields, PodTemplate, SetSpec};

use super::kinds::{CronJobSpec, EphemeralSetSpec, Fields, ListenerSpec, Phase, RunnerStatus, SetStatus};
use super::object::{Live, Manager};

/// `()` stands for a part that no command reads.
pub struct Typed<'a, Spec, Status> {
    pub live: &'a Live,
    pub spec: &'a Spec,
    pub status: &'a Status,
}

impl<Spec, Status> Clone for Typed<'_, Spec, Status> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Spec, Status> Copy for Typed<'_, Spec, Status> {}

impl<Spec, Status> Deref for Typed<'_, Spec, Status> {
    type Target = Live;

    fn deref(&self) -> &Live {
        self.live
    }
}

pub type Set<'a> = Typed<'a, (), SetStatus>;
pub type Listener<'a> = Typed<'a, ListenerSpec, ()>;
pub type EphemeralSet<'a> = Typed<'a, EphemeralSetSpec, ()>;
pub type Runner<'a> = Typed<'a, (), RunnerStatus>;
pub type Pod<'a> = Typed<'a, (), PodStatus>;
pub type Quota<'a> = Typed<'a, ResourceQuotaSpec, ResourceQuotaStatus>;
pub type CronJob<'a> = Typed<'a, CronJobSpec, CronJobStatus>;
/// A Deployment of ARC's controller.
pub type Controller<'a> = Typed<'a, DeploymentSpec, DeploymentStatus>;

impl Live {
    fn typed<'a, Spec, Status>(&'a self, spec: &'a Spec, status: &'a Status) -> Option<Typed<'a, Spec, Status>> {
        Some(Typed { live: self, spec, status })
    }

    pub fn as_set(&self) -> Option<Set<'_>> {
        if let Fields::Set(status) = self.typed_fields() { self.typed(&(), status) } else { None }
    }

    pub fn as_listener(&self) -> Option<Listener<'_>> {
        if let Fields::Listener(spec) = self.typed_fields() { self.typed(spec, &()) } else { None }
    }

    pub fn as_ephemeral_set(&self) -> Option<EphemeralSet<'_>> {
        if let Fields::EphemeralSet(spec) = self.typed_fields() { self.typed(spec, &()) } else { None }
    }

    pub fn as_runner(&self) -> Option<Runner<'_>> {
        if let Fields::Runner(status) = self.typed_fields() { self.typed(&(), status) } else { None }
    }

    pub fn as_pod(&self) -> Option<Pod<'_>> {
        if let Fields::Pod(status) = self.typed_fields() { self.typed(&(), &**status) } else { None }
    }

    pub fn as_quota(&self) -> Option<Quota<'_>> {
        if let Fields::Quota(spec, status) = self.typed_fields() { self.typed(spec, status) } else { None }
    }

    pub fn as_cron_job(&self) -> Option<CronJob<'_>> {
        if let Fields::CronJob(spec, status) = self.typed_fields() { self.typed(spec, status) } else { None }
    }

    pub fn as_controller(&self) -> Option<Controller<'_>> {
        if let Fields::Controller(parts) = self.typed_fields() { self.typed(&parts.0, &parts.1) } else { None }
    }
}

/// The image that a listener's template pins. It wins over the one that the controller would give.
fn listener_image(template: PodTemplate<'_>) -> Option<&str> {
    template.spec().container(arc::LISTENER_CONTAINER)?.image().as_str()
}

impl<'a> Set<'a> {
    pub fn fields(self) -> SetSpec<'a> {
        SetSpec::of(self.live.tree())
    }

    pub fn min_runners(self) -> Option<i64> {
        self.fields().min_runners().as_int()
    }

    pub fn max_runners(self) -> Option<i64> {
        self.fields().max_runners().as_int()
    }

    /// The Secret with its credentials, unless those are in a vault.
    pub fn credentials(self) -> Option<ObjectId> {
        arc::credentials_of(self.tree())
    }

    pub fn pinned_listener_image(self) -> Option<&'a str> {
        listener_image(self.fields().listener())
    }

    pub fn scale_set(self) -> ScaleSetIdentity {
        ScaleSetIdentity::of(self.tree())
    }

    pub fn is_paused(self) -> bool {
        self.annotation(ours::PAUSED) == "true" && self.max_runners() == Some(0)
    }

    /// Whether it has a scale set at GitHub.
    pub fn is_registered(self) -> bool {
        !self.annotation(key::SCALE_SET_ID).is_empty() && self.status.phase != Phase::Outdated
    }

    /// Whether it may be taking jobs.
    pub fn is_in_service(self, has_listener: bool) -> bool {
        !self.is_terminating() && (self.is_registered() || has_listener && self.status.phase != Phase::Outdated)
    }
}

impl<'a> Listener<'a> {
    pub fn pinned_image(self) -> Option<&'a str> {
        listener_image(PodTemplate::of(self.live.tree()))
    }

    /// The ephemeral set that it scales, if it names one.
    pub fn target(self) -> Option<ObjectId> {
        let ListenerSpec { autoscaling_runner_set_namespace: namespace, ephemeral_runner_set_name: name, .. } =
            self.spec;
        (!name.is_empty()).then(|| arc::EPHEMERAL_SET.id(namespace, name))
    }
}

impl<'a> Runner<'a> {
    /// What its pod is made from.
    pub fn pod_spec(self) -> PodFields<'a> {
        PodTemplate(&self.live.tree()["spec"]).spec()
    }

    /// Whether it was ever given a job. `Snapshot::state_of` says whether that still runs.
    pub(crate) fn got_job(self) -> bool {
        !self.status.job_id.is_empty() || self.status.job_request_id != 0
    }

    pub fn has_failed(self) -> bool {
        matches!(self.status.phase, Phase::Failed | Phase::Outdated)
    }

    /// When it got its job, which only the record of that write tells. One that also has the phase may be of any time.
    pub(crate) fn got_job_at(self) -> Option<Timestamp> {
        let sets = |manager: &Manager, key: &str| manager.fields()["f:status"].has(key);
        let job =
            self.live.managers().iter().find(|manager| sets(manager, "f:jobId") || sets(manager, "f:jobRequestId"));
        job.filter(|manager| !sets(manager, "f:phase"))?.time()
    }
}

impl Pod<'_> {
    pub fn phase(&self) -> &str {
        self.status.phase.as_deref().unwrap_or_default()
    }

    /// The version of ARC that a controller's pod runs.
    pub fn arc_version(self) -> Option<Version> {
        ControllerPod::of(PodTemplate(self.tree()).spec()).version()
    }

    /// An evicted pod has ended too, though it stays listed.
    pub fn has_ended(self) -> bool {
        matches!(self.phase(), "Succeeded" | "Failed")
    }
}

impl<'a> Controller<'a> {
    pub fn pod(self) -> ControllerPod<'a> {
        ControllerPod::of_deployment(self.live.tree())
    }

    pub fn version(self) -> Option<Version> {
        self.pod().version().or_else(|| Version::parse(self.label(key::VERSION)))
    }

    pub fn serves(self, namespace: &str) -> bool {
        self.pod().serves(namespace)
    }

    /// Whether it runs, and watches `namespace`.
    pub fn acts_on(self, namespace: &str) -> bool {
        self.is_active() && self.serves(namespace)
    }

    /// Whether it has pods, or is meant to.
    pub fn is_active(self) -> bool {
        self.status.replicas.is_some_and(|pods| pods > 0) || !self.is_terminating() && self.spec.replicas != Some(0)
    }

    pub fn is_ready(self) -> bool {
        self.status.ready_replicas.is_some_and(|ready| ready > 0)
    }

    pub fn has_pod(self, pod: Pod<'_>) -> bool {
        let mut selector = self.spec.selector.match_labels.iter().flatten();
        pod.id.namespace == self.id.namespace && selector.all(|(key, value)| pod.label(key) == value)
    }
}
