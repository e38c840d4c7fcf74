//! Stands in for the kubelet, and for the listener's program.
//!
//! A controller's pod is started for real, as a process with the pod's arguments, variables and account. Any other pod is
//! only reported as running. A listener with a revoked token then exits.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use k8s_openapi::ByteString;

use crate::api::*;
use crate::github::REVOKED;
use crate::*;

/// Runs until it is dropped.
pub struct Kubelet(Option<(Sender<()>, JoinHandle<()>)>);

impl Drop for Kubelet {
    fn drop(&mut self) {
        let (stop, thread) = self.0.take().unwrap();
        drop(stop);
        assert!(thread.join().is_ok() || std::thread::panicking(), "the kubelet failed");
    }
}

impl Kubelet {
    pub fn start(url: String, folder: PathBuf) -> Self {
        let (stop, stopped) = channel();
        let thread = std::thread::spawn(move || {
            let mut node = Node { api: Api::new(&url, "system"), url, folder, controllers: HashMap::new() };
            while stopped.recv_timeout(Duration::from_millis(300)) == Err(RecvTimeoutError::Timeout) {
                node.sync();
            }
        });
        Self(Some((stop, thread)))
    }
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Node {
    api: Api,
    url: String,
    folder: PathBuf,
    /// By the pod's UID.
    controllers: HashMap<String, Process>,
}

impl Node {
    fn sync(&mut self) {
        let pods = self.api.list(CORE, "pods");
        self.controllers.retain(|own, _| pods.iter().any(|pod| uid(pod) == own));
        for pod in &pods {
            let container = &pod["spec"]["containers"][0];
            if pod["status"]["phase"] == "Pending" && pod["spec"]["nodeSelector"]["pool"] != "none" {
                if container["name"] == "manager" {
                    let Some(process) = self.start_controller(pod, container) else { continue };
                    self.controllers.insert(uid(pod).to_owned(), process);
                }
                self.report_running(pod);
            }
            if container["name"] == "listener" && pod["status"]["phase"] == "Running" && self.has_revoked_token(pod) {
                self.report_exit(pod);
            } else if container["name"] == "listener" {
                self.scale(pod);
            }
        }
    }

    fn report_running(&self, pod: &Value) {
        let status = |container: &Value| {
            json!({"name": container["name"], "image": container["image"], "imageID": "", "ready": true, "restartCount": 0,
                "state": {"running": {}}})
        };
        let statuses: Vec<_> = items(&pod["spec"]["containers"]).iter().map(status).collect();
        let ready =
            json!({"type": "Ready", "status": "True", "lastTransitionTime": pod["metadata"]["creationTimestamp"]});
        let status = json!({"status": {"phase": "Running", "conditions": [ready], "containerStatuses": statuses}});
        self.api.send("PATCH", &format!("{}/status", path(CORE, "pods", pod)), &status);
    }

    fn has_revoked_token(&self, listener: &Value) -> bool {
        let config =
            self.api.get(&format!("{CORE}/namespaces/{}/secrets/{}-config", namespace(listener), name(listener)));
        let file = config
            .and_then(|mut config| serde_json::from_value::<ByteString>(config["data"]["config.json"].take()).ok());
        file.is_some_and(|file| String::from_utf8_lossy(&file.0).contains(REVOKED))
    }

    fn report_exit(&self, pod: &Value) {
        let mut statuses = pod["status"]["containerStatuses"].clone();
        statuses[0]["state"] = json!({"terminated": {"exitCode": 1}});
        let status = json!({"status": {"phase": "Failed", "containerStatuses": statuses}});
        self.api.send("PATCH", &format!("{}/status", path(CORE, "pods", pod)), &status);
    }

    /// Nothing if its account is gone.
    fn start_controller(&self, pod: &Value, container: &Value) -> Option<Process> {
        let account = format!(
            "{CORE}/namespaces/{}/serviceaccounts/{}",
            namespace(pod),
            text(&pod["spec"]["serviceAccountName"])
        );
        let token =
            self.api.send("POST", &format!("{account}/token"), &json!({"spec": {"expirationSeconds": 7200}}))?;
        let file = self.folder.join(format!("{}.kubeconfig", name(pod)));
        fs::write(&file, kubeconfig(&self.url, text(&token["status"]["token"])).to_string()).unwrap();
        let version = text(&container["image"]).rsplit(':').next().unwrap();
        let log = File::options().create(true).append(true).open(self.folder.join("controller.log")).unwrap();
        let value = |variable: &'_ Value| variable["value"].as_str().unwrap_or(namespace(pod)).to_owned();
        let mut command = Command::new(setting("ARC_BINARIES").join(version).join("manager"));
        command
            .env_clear()
            .env("KUBECONFIG", file)
            .envs(items(&container["env"]).iter().map(|own| (text(&own["name"]), value(own))));
        command
            .args(items(&container["args"]).iter().map(text))
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        Some(Process(command.spawn().unwrap_or_else(|error| panic!("cannot start the controller {version}: {error}"))))
    }

    /// What a listener does: it asks for its idle runners, on top of the busy ones.
    fn scale(&self, pod: &Value) -> Option<Value> {
        let spec = &self
            .api
            .get(&path(ARC, "autoscalinglisteners", pod))
            .filter(|listener| !is_terminating(listener))?["spec"];
        let (place, target) = (text(&spec["autoscalingRunnerSetNamespace"]), &spec["ephemeralRunnerSetName"]);
        let ephemeral = format!("{ARC}/namespaces/{place}/ephemeralrunnersets/{}", text(target));
        let runners = self.api.list(&format!("{ARC}/namespaces/{place}"), "ephemeralrunners");
        let is_busy = |runner: &&Value| {
            runner["metadata"]["ownerReferences"][0]["name"] == *target && runner["status"]["jobId"].is_string()
        };
        let wanted = spec["minRunners"].as_u64().unwrap_or(0) + runners.iter().filter(is_busy).count() as u64;
        let wanted = wanted.min(spec["maxRunners"].as_u64().unwrap_or(0));
        self.api.get(&ephemeral).filter(|live| live["spec"]["replicas"].as_u64().unwrap_or(0) != wanted)?;
        self.api.send("PATCH", &ephemeral, &json!({"spec": {"replicas": wanted, "patchID": 0}}))
    }
}
