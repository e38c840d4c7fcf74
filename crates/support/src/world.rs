//! A cluster with ARC's controller and a GitHub, and what a scenario does in it.

use std::ops::Deref;
use std::time::{Duration, Instant};

use crate::api::*;
use crate::cluster::{Cluster, secret};
use crate::github::GitHub;
use crate::kubelet::Kubelet;
use crate::*;

pub const THE_SET: &str = "autoscalingrunnerset web-small -n arc-runners";
pub const DEPLOYMENT: &str = "deployment arc-gha-rs-controller -n arc-systems";
/// The runner's exit code when GitHub refuses its version.
pub const OUTDATED: u8 = 7;

/// Fields are dropped in this order, so the controller stops before its servers.
pub struct World {
    _kubelet: Kubelet,
    pub api: Api,
    pub github: GitHub,
    cluster: Cluster,
    version: &'static str,
}

impl Deref for World {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = self.controller_log();
            let errors: Vec<_> = log.lines().filter(|line| line.contains("ERROR") || line.contains("panic")).collect();
            let state = self
                .kubectl("get autoscalingrunnersets,autoscalinglisteners,ephemeralrunnersets,ephemeralrunners,pods -A");
            println!("{}{}", state.stdout, errors[errors.len().saturating_sub(5)..].join("\n"));
        }
    }
}

/// A runner that has a job, and its pod.
pub struct Job {
    pub runner: Value,
    pod: Value,
}

impl World {
    /// With the CRDs of `version`, and no controller until a fleet installs one.
    pub fn start(version: &'static str) -> Self {
        assert!(
            setting("ARC_BINARIES").join(version).join("manager").exists(),
            "ARC_BINARIES has no {version}/manager"
        );
        let mut cluster = Cluster::without_crds();
        cluster.install_crds_from(&crds(version));
        cluster.folder.write("system", kubeconfig(&cluster.url, "system").to_string());
        cluster.spawn(
            "kube-controller-manager --kubeconfig=system --leader-elect=false --secure-port=0 \
             --controllers=deployment,replicaset,garbagecollector,namespace,serviceaccount,resourcequota",
        );
        let kubelet = Kubelet::start(cluster.url.clone(), cluster.folder.path().to_owned());
        Self { _kubelet: kubelet, api: Api::new(&cluster.url, "system"), github: GitHub::start(), cluster, version }
    }

    /// The fleet `ci` with its controller, and one idle runner `small` in `acme/web`; and `spec` merged over that.
    pub fn fleet(&self, spec: &str) -> Value {
        let mut fleet = fleet(&format!(
            "{{arcVersion: {}, createNamespaces: true, controller: {{install: true}},
              defaults: {{githubServerUrl: '{}', minRunners: 1}}}}",
            self.version, self.github.url
        ));
        merge(&mut fleet["spec"], &yaml(if spec.is_empty() { "{}" } else { spec }));
        fleet
    }

    /// Applies it as `fleet.yaml`, with its Secrets, and waits until it runs.
    #[track_caller]
    pub fn install(&self, fleet: &Value) -> Vec<Value> {
        self.folder.write("fleet.yaml", to_yaml(fleet));
        let objects = self.folder.run(&["render", "fleet.yaml"]).objects();
        let secrets =
            of_kind(&objects, SET).map(|set| secret(namespace(set), text(&set["spec"]["githubConfigSecret"])));
        self.apply(&[secrets.collect(), objects.clone()].concat());
        self.settle();
        objects
    }

    pub fn controller_log(&self) -> String {
        fs::read_to_string(self.folder.path().join("controller.log")).unwrap_or_default()
    }

    /// Those of `resource` that belong to the set called `set`, and are not being deleted.
    pub fn children(&self, resource: &str, set: &str) -> Vec<Value> {
        let is_child = |child: &Value| {
            child["metadata"]["labels"]["actions.github.com/scale-set-name"] == set && !is_terminating(child)
        };
        self.api.list(ARC, resource).into_iter().filter(is_child).collect()
    }

    /// The running pod of a listener or a runner.
    pub fn pod(&self, owner: &Value) -> Option<Value> {
        let pod = self.api.get(&path(CORE, "pods", owner))?;
        (pod["status"]["phase"] == "Running" && pod["metadata"]["ownerReferences"][0]["uid"] == uid(owner))
            .then_some(pod)
    }

    pub fn idle_runners(&self, set: &str) -> Vec<Value> {
        let is_idle = |runner: &Value| runner["status"]["jobId"].is_null() && self.pod(runner).is_some();
        self.children("ephemeralrunners", set).into_iter().filter(is_idle).collect()
    }

    /// Waits until each set has a listener and its idle runners, and they have stayed the same for two seconds.
    #[track_caller]
    pub fn settle(&self) {
        let of_set = |set: &Value| {
            let (listeners, idle) = (self.children("autoscalinglisteners", name(set)), self.idle_runners(name(set)));
            let is_up = listeners.iter().any(|listener| self.pod(listener).is_some())
                && idle.len() as u64 == set["spec"]["minRunners"].as_u64().unwrap_or(0);
            is_up.then(|| listeners.iter().chain(&idle).map(uid).collect::<String>())
        };
        let mut last = (None, Instant::now());
        self.until_served("the sets are running", || {
            let sets = self.api.list(ARC, "autoscalingrunnersets");
            let state: Option<String> = sets.iter().filter(|set| !is_terminating(set)).map(of_set).collect();
            if state != last.0 {
                last = (state, Instant::now());
            }
            last.0.is_some() && last.1.elapsed() > Duration::from_secs(2)
        });
    }

    /// Waits for something that takes a listener. Now and then ARC makes one for an ephemeral set that it then deletes,
    /// and a user would repair that in the same way.
    #[track_caller]
    pub fn until_served(&self, what: &str, mut is_so: impl FnMut() -> bool) {
        let mut looked = Instant::now();
        self.until(what, || {
            if looked.elapsed() > Duration::from_secs(5) {
                if self.tool("status").stdout.contains("dead-listener") {
                    println!("{}", self.tool("doctor --fix").stderr);
                }
                looked = Instant::now();
            }
            is_so()
        });
    }

    /// The controller backs off for up to a minute, and looks at some things only once a minute.
    #[track_caller]
    pub fn until(&self, what: &str, is_so: impl FnMut() -> bool) {
        self.within(Duration::from_secs(150), what, is_so);
    }

    #[track_caller]
    pub fn within(&self, limit: Duration, what: &str, mut is_so: impl FnMut() -> bool) {
        let start = Instant::now();
        while !is_so() {
            assert!(start.elapsed() < limit, "it never came true that {what}");
            std::thread::sleep(Duration::from_millis(300));
        }
    }

    /// Gives an idle runner a job, as GitHub and the listener would.
    #[track_caller]
    pub fn start_job(&self, set: &str) -> Job {
        let runner = self.idle_runners(set).pop().unwrap();
        self.github.state().busy.insert(runner["status"]["runnerId"].as_u64().unwrap());
        let status = json!({"status": {"jobId": "job", "jobRequestId": 1, "jobRepositoryName": "acme/web", "jobDisplayName": "build"}});
        self.api.send("PATCH", &format!("{}/status", path(ARC, "ephemeralrunners", &runner)), &status).unwrap();
        let job = Job { pod: self.pod(&runner).unwrap(), runner };
        self.settle();
        job
    }

    /// Whether its pod still runs, with its account, and its scale set was not deleted under it.
    pub fn is_running(&self, job: &Job) -> bool {
        let account = format!(
            "{CORE}/namespaces/{}/serviceaccounts/{}",
            namespace(&job.pod),
            text(&job.pod["spec"]["serviceAccountName"])
        );
        self.pod(&job.runner).is_some_and(|pod| uid(&pod) == uid(&job.pod))
            && self.api.get(&account).is_some()
            && self.github.state().cut_off.is_empty()
    }

    /// It must have survived until now.
    #[track_caller]
    pub fn finish(&self, job: Job) {
        assert!(self.is_running(&job), "the job of {} was lost", name(&job.runner));
        self.github.state().busy.remove(&job.runner["status"]["runnerId"].as_u64().unwrap());
        self.exit(&job.pod, 0);
    }

    /// Ends the containers of a runner's pod with `code`.
    pub fn exit(&self, pod: &Value, code: u8) {
        let mut statuses = pod["status"]["containerStatuses"].clone();
        statuses
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .for_each(|status| status["state"] = json!({"terminated": {"exitCode": code}}));
        let status =
            json!({"status": {"phase": if code == 0 { "Succeeded" } else { "Failed" }, "containerStatuses": statuses}});
        self.api.send("PATCH", &format!("{}/status", path(CORE, "pods", pod)), &status);
    }

    #[track_caller]
    pub fn assert_never_denied(&self) {
        let requests = self.requests();
        let own: Vec<_> =
            requests.iter().filter(|event| text(&event["user"]["username"]).contains("arc-systems:")).collect();
        let denied = own
            .iter()
            .filter(|event| event["responseStatus"]["code"] == 403)
            // It is refused this on purpose.
            .filter(|event| !(event["verb"] == "delete" && event["objectRef"]["resource"] == "autoscalingrunnersets"))
            .map(|event| &event["responseStatus"]["message"]);
        assert_eq!(denied.collect::<Vec<_>>(), [&Value::Null; 0]);
        // The stand-in for 0.15 panics on the account of a listener that 0.14 has made, and recovers.
        let is_unknown = |line: &&str| line.contains("panic") && !line.contains("(*ResourceBuilder).mergeAnnotations");
        let log = self.controller_log();
        let entries = log.lines().filter(|line| line.starts_with("20") || line.starts_with("panic"));
        let panics = entries
            .filter(is_unknown)
            .filter(|line| !line.contains("panic: assignment to entry in nil map [recovered]"));
        assert_eq!((own.len() > 20, Vec::from_iter(panics)), (true, Vec::new()));
    }

    /// Nothing of ARC's is left, in the cluster or at GitHub.
    #[track_caller]
    pub fn assert_clean(&self) {
        let kinds = "autoscalingrunnersets,autoscalinglisteners,ephemeralrunnersets,ephemeralrunners,pods,deployments,roles,rolebindings";
        let others =
            ["kube-system", "kube-public", "argocd"].map(|namespace| format!("metadata.namespace!={namespace}"));
        let left = || self.kubectl(&format!("get {kinds} -A -o name --field-selector={}", others.join(",")));
        self.until("nothing is left", || left().ok().stdout.is_empty());
        let github = self.github.state();
        assert_eq!((github.scale_sets.len(), github.runners.len()), (0, 0));
    }
}

pub fn crds(version: &str) -> PathBuf {
    setting("ARC_BINARIES").join(version).join("crds")
}
