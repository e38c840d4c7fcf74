//! As much of ARC's controller, and of Kubernetes' own, as bears on what may be deleted when.

use runner_fleet_cluster::live::Live;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc::{self, ControllerPod, ScaleSetIdentity, Version, key};
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::view::PodFields;
use runner_fleet_core::yaml::{Node, node};
use serde_json::json;

use super::world::World;

const MANAGER: &str = "manager";
const KUBERNETES: &str = "kube-controller-manager";
const FINALIZER: &str = key::FINALIZERS[0];
pub const HOME: &str = "arc-systems";
const POD: &str = "controller";

pub fn is_busy(runner: &Live) -> bool {
    runner.id.is(arc::RUNNER) && runner.tree()["status"].has("jobId")
}

/// A pod of the controller's Deployment.
pub fn pod_of(deployment: &Live, name: &str) -> Node {
    let template = &deployment.tree()["spec"]["template"];
    let container = node!({"name": MANAGER, "image": (ControllerPod::of(PodFields(&template["spec"])).image())});
    node!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": HOME, "labels": (&template["metadata"]["labels"])},
        "spec": {"containers": [container]},
    })
}

impl World {
    /// Each controller takes one step.
    pub fn reconcile(&mut self) {
        if let Some(version) = self.run_pod() {
            for set in self.store.of(arc::SET) {
                self.reconcile_set(&set, version);
            }
        }
    }

    /// The version that is running. An old pod outlives its Deployment's change by one step, and still acts in that.
    fn run_pod(&mut self) -> Option<Version> {
        let (id, deployment) = (Kind::POD.id(HOME, POD), self.store.of(Kind::DEPLOYMENT).pop());
        let running = self.store.get(&id).and_then(|pod| ControllerPod::of(PodFields(&pod.tree()["spec"])).version());
        match (running, deployment) {
            (None, Some(deployment)) => {
                self.create(KUBERNETES, &pod_of(&deployment, POD));
                self.patch(KUBERNETES, &deployment, json!({"status": {"replicas": 1, "readyReplicas": 1}}));
            }
            (Some(_), deployment) if deployment.as_ref().and_then(|own| own.as_controller()?.version()) != running => {
                self.delete(KUBERNETES, &id);
            }
            _ => {}
        }
        running
    }

    fn runners_of(&self, set: &Live) -> Vec<Live> {
        self.store.of(arc::RUNNER).into_iter().filter(|runner| runner.set().as_ref() == Some(&set.id)).collect()
    }

    fn reconcile_set(&mut self, set: &Live, version: Version) {
        let (spec, namespace) = (&set.tree()["spec"], set.id.namespace.as_str());
        let secret = Kind::SECRET.id(namespace, spec["githubConfigSecret"].text());
        let role = Kind::ROLE.id(namespace, set.annotation(ours::MANAGER_ROLE));
        if !set.is_terminating() && !version.spares(set.label(key::VERSION)) {
            if self.store.controller_may_delete_sets() {
                assert!(self.has_had_race, "ARC {version} deletes {}", set.id);
                self.delete(MANAGER, &set.id);
            }
            return;
        } else if self.store.get(&secret).is_none() || self.store.get(&role).is_none() {
            assert!(self.has_had_race, "{} has lost its Secret or its Role, and hangs", set.id);
            return;
        }
        let listener = arc::LISTENER.id(HOME, &format!("{}-{namespace}", set.id.name));
        let connection =
            node!({"githubConfigUrl": (&spec["githubConfigUrl"]), "githubConfigSecret": (secret.name.as_str())});
        let wanted = connection.overlaid(&node!({"runnerScaleSetId": 1, "spec": (&spec["template"]["spec"])}));
        let is_old = |child: &Live| {
            set.is_terminating() || child.tree()["spec"]["githubConfigSecret"] != spec["githubConfigSecret"]
        };
        for runner in self.runners_of(set).iter().filter(|runner| !is_busy(runner)) {
            if set.is_terminating() || runner.tree()["spec"] != wanted {
                self.delete(MANAGER, &runner.id);
            }
        }
        if self.store.get(&listener).is_some_and(is_old) {
            self.delete(MANAGER, &listener);
        }
        if set.is_terminating() {
            if self.runners_of(set).is_empty() {
                self.patch(MANAGER, set, json!({"metadata": {"finalizers": null}}));
            }
            return;
        }
        if set.finalizers().next().is_none() {
            self.patch(
                MANAGER,
                set,
                json!({"metadata": {"finalizers": [FINALIZER], "annotations": {key::SCALE_SET_ID: "1"}}}),
            );
        }
        let child = |kind: Kind<'_>, namespace: &str, name: &str, spec: Node| {
            let metadata = node!({"name": name, "namespace": namespace, "labels": (&set.tree()["metadata"]["labels"])});
            node!({"apiVersion": (kind.api_version), "kind": (kind.name), "metadata": metadata, "spec": spec})
        };
        if self.store.get(&listener).is_none() {
            let of_set =
                node!({"autoscalingRunnerSetName": (set.id.name.as_str()), "autoscalingRunnerSetNamespace": namespace});
            self.create(MANAGER, &child(arc::LISTENER, HOME, &listener.name, connection.overlaid(&of_set)));
        }
        if self.runners_of(set).iter().all(is_busy) {
            let name = format!("{}-{}", set.id.name, self.transcript.len());
            self.create(MANAGER, &child(arc::RUNNER, namespace, &name, wanted));
        }
    }

    /// Whether the controller's Deployment, its pods and the sets are all of one version.
    pub fn has_one_version(&self) -> bool {
        let versioned = [arc::SET, Kind::DEPLOYMENT, Kind::POD].into_iter().flat_map(|kind| self.store.of(kind));
        Vec::from_iter(versioned).windows(2).all(|pair| pair[0].label(key::VERSION) == pair[1].label(key::VERSION))
    }

    pub fn start_job(&mut self) {
        let is_free = |runner: &Live| !is_busy(runner) && runner.set().and_then(|set| self.store.get(&set)).is_some();
        let idle = Vec::from_iter(self.store.of(arc::RUNNER).into_iter().filter(is_free));
        if let Some(runner) = self.rng.choice(idle) {
            self.patch(MANAGER, &runner, json!({"status": {"jobId": "job"}}));
        }
    }

    /// False if there is none.
    pub fn finish_job(&mut self) -> bool {
        let busy = Vec::from_iter(self.store.of(arc::RUNNER).into_iter().filter(is_busy));
        self.rng.choice(busy).map(|runner| self.delete(MANAGER, &runner.id)).is_some()
    }

    /// The sets that share their scale set at GitHub with another, and so would delete it under that one's jobs.
    pub fn sets_sharing_a_scale_set(&self) -> usize {
        let scale_sets = Vec::from_iter(self.store.of(arc::SET).iter().map(|set| ScaleSetIdentity::of(set.tree())));
        scale_sets.iter().filter(|one| scale_sets.iter().filter(|other| other == one).count() > 1).count()
    }
}
