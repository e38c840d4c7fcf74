//! One fleet in a namespace of its own on the node, and what a scenario does with it.

use std::time::Instant;

use runner_fleet_support::api::*;
use runner_fleet_support::cluster::{Cluster, secret};
use runner_fleet_support::*;

use crate::actions::Job;
use crate::machine::*;

pub const RUNNER_IMAGE: &str = "ghcr.io/actions/actions-runner:node";

pub struct Scenario {
    pub name: String,
    pub cluster: &'static Cluster,
    pub api: Api,
}

/// A job's place in the list of all.
#[derive(Clone, Copy)]
pub struct Queued(usize);

impl Drop for Scenario {
    fn drop(&mut self) {
        let place = format!("-n {}", self.name);
        if std::thread::panicking() {
            for line in
                ["get pods,ephemeralrunners", "events", "logs -l actions-ephemeral-runner --all-containers --tail=15"]
            {
                let said = self.cluster.kubectl(&format!("{line} {place}"));
                println!("{}{}", said.stdout, said.stderr);
            }
        }
        // The node has no time to spare for what is left.
        MACHINE.actions.change(|state| state.abandon(&self.name));
        self.cluster.kubectl(&format!("delete autoscalingrunnersets --all --wait=false {place}"));
        self.cluster.kubectl(&format!("delete pods --all --force {place}"));
    }
}

/// A `spec` for the server behind the proxy.
pub fn behind_the_proxy(more: &str) -> Value {
    let mut spec = json!({"defaults": {
        "githubServerUrl": format!("https://{PRIVATE_HOST}"),
        "githubServerTLS": {
            "certificateFrom": {"configMapKeyRef": {"name": "private", "key": "ca.crt"}},
            "runnerMountPath": "/usr/local/share/ca-certificates",
        },
        "proxy": {"https": {"url": PROXY}, "noProxy": ["10.96.0.0/24"]},
    }});
    merge(&mut spec["defaults"], &yaml(more));
    spec
}

impl Scenario {
    /// Writes the fleet, with `spec` merged over one runner `small`, and makes its namespace and credentials.
    pub fn prepare(name: &str, spec: &Value) -> Self {
        let cluster = &MACHINE.cluster;
        let mut fleet = fleet_of(&json!({"arcVersion": "0.14.2", "createNamespaces": true, "defaults": {
            "namespace": name, "githubConfigSecret": "github-app", "githubServerUrl": GITHUB,
            "containers": {"runner": {"image": RUNNER_IMAGE}},
        }}));
        if !spec["organizations"].is_object() && !spec["repositories"].is_object() {
            fleet["spec"]["repositories"][format!("acme/{name}")] = json!({"runners": {"small": {}}});
        }
        fleet["metadata"]["name"] = json!(name);
        merge(&mut fleet["spec"], spec);
        cluster.folder.write(format!("{name}.yaml"), to_yaml(&fleet));
        let certificate = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "private", "namespace": name},
            "data": {"ca.crt": cluster.folder.read("private.crt")}});
        cluster.apply(&[secret(name, "github-app"), certificate]);
        Self { name: name.to_owned(), cluster, api: Api::new(&cluster.url, "system") }
    }

    /// Also applies it, and waits for its listeners.
    #[track_caller]
    pub fn start(name: &str, spec: &Value) -> Self {
        let scenario = Self::prepare(name, spec);
        scenario.tool("apply --yes --wait --timeout 6m").ok();
        scenario
    }

    pub fn with_defaults(name: &str, defaults: &str) -> Self {
        Self::start(name, &json!({"defaults": yaml(defaults)}))
    }

    pub fn tool(&self, line: &str) -> Run {
        self.cluster.tool(&format!("{line} {}.yaml", self.name))
    }

    pub fn list(&self, root: &str, resource: &str) -> Vec<Value> {
        self.api.list(&format!("{root}/namespaces/{}", self.name), resource)
    }

    #[track_caller]
    pub fn until(&self, what: &str, is_so: impl FnMut() -> bool) {
        assert!(comes_true(is_so), "it never came true that {what}");
    }

    /// For the fleet's one set.
    pub fn queue(&self, script: &str) -> Queued {
        self.queue_on(text(&self.list(ARC, "autoscalingrunnersets")[0]["spec"]["runnerScaleSetName"]), script)
    }

    pub fn queue_on(&self, runs_on: &str, script: &str) -> Queued {
        let sets = self.list(ARC, "autoscalingrunnersets");
        let set = sets.iter().find(|set| set["spec"]["runnerScaleSetName"] == runs_on).unwrap();
        let id = text(&set["metadata"]["annotations"]["runner-scale-set-id"]).parse().unwrap();
        Queued(MACHINE.actions.queue(&self.name, id, script))
    }

    pub fn job(&self, Queued(at): Queued) -> Job {
        MACHINE.actions.change(|state| state.jobs[at].clone())
    }

    /// When the job reached its checkpoint. It waits there.
    #[track_caller]
    pub fn checkpoint(&self, job: Queued) -> Instant {
        self.until("the job gets there", || self.job(job).reached_checkpoint.is_some() || self.job(job).end.is_some());
        self.job(job).reached_checkpoint.unwrap_or_else(|| panic!("the job has ended: {:?}", self.job(job).end))
    }

    /// Lets it pass its checkpoint, and returns its log. It must succeed.
    #[track_caller]
    pub fn finish(&self, job: Queued) -> String {
        MACHINE.actions.change(|state| state.jobs[job.0].may_go_on = true);
        self.until("the job ends", || self.job(job).end.is_some());
        let (code, log) = self.job(job).end.unwrap();
        assert_eq!(code, 0, "{log}");
        log
    }

    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        self.finish(self.queue(script))
    }

    /// Evicts each pod of the namespace, as `kubectl drain` does, and returns them once the kubelet has begun to stop them.
    #[track_caller]
    pub fn evict(&self) -> Vec<Value> {
        let pods = self.list(CORE, "pods");
        for pod in &pods {
            let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name(pod)}});
            self.api.send("POST", &format!("{}/eviction", path(CORE, "pods", pod)), &eviction).unwrap();
        }
        self.until("the kubelet stops them", || {
            let events = self.list(CORE, "events");
            let is_told =
                |pod| events.iter().any(|own| own["reason"] == "Killing" && own["involvedObject"]["uid"] == uid(pod));
            pods.iter().all(is_told)
        });
        pods
    }

    #[track_caller]
    pub fn until_gone(&self, pods: &[Value]) {
        self.until("the pods have gone", || {
            self.list(CORE, "pods").iter().all(|own| pods.iter().all(|pod| uid(pod) != uid(own)))
        });
    }
}
