//! A cluster that one test has to itself, and the ways to talk to it.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::{panicking, sleep};
use std::time::Duration;

pub use crate::server::Daemon;
use crate::server::{Contents, Server};
use crate::*;

/// Servers that hold the CRDs of 0.14.2 and nothing else.
static IDLE: Mutex<Vec<(Arc<Server>, Contents)>> = Mutex::new(Vec::new());

pub struct Cluster {
    daemons: Vec<Daemon>,
    server: Arc<Server>,
    /// What the server must hold again to serve another test.
    clean: Option<Contents>,
    pub folder: Folder,
    pub url: String,
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if let Some(clean) = self.clean.take()
            && !panicking()
            && self.server.restore(&clean)
        {
            IDLE.lock().unwrap().push((self.server.clone(), clean));
        }
    }
}

/// Polls until `is_so`, for a minute at most.
#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    for _ in 0..300 {
        if is_so() {
            return;
        }
        sleep(Duration::from_millis(200));
    }
    panic!("it never came true that {what}");
}

impl Cluster {
    /// With the CRDs of ARC 0.14.2.
    pub fn start() -> Self {
        let idle = IDLE.lock().unwrap().pop();
        if let Some((server, clean)) = idle {
            return Self::on(server, Some(clean));
        }
        let mut cluster = Self::without_crds();
        cluster.install_crds("0.14.2");
        cluster.clean = Some(cluster.server.contents());
        cluster
    }

    pub fn without_crds() -> Self {
        Self::with_services("127.1.0.0/24")
    }

    /// Without CRDs. The first address of `range` is the API server's, for pods.
    pub fn with_services(range: &str) -> Self {
        Self::on(Server::start(range).into(), None)
    }

    fn on(server: Arc<Server>, clean: Option<Contents>) -> Self {
        let folder = Folder::with(&[("kubeconfig", &server.kubeconfig())]);
        Self { daemons: Vec::new(), url: server.url.clone(), server, clean, folder }
    }

    /// Runs a program in its folder for as long as the test lasts.
    pub fn spawn(&mut self, line: &str) {
        self.daemons.push(Daemon::start(&self.folder, line));
    }

    pub fn install_crds(&self, version: &str) {
        self.install_crds_from(&setting("ARC_CRDS").join(version));
    }

    /// Adds kinds of version `v1` that take any fields.
    pub fn serve(&self, kinds: &[(&str, &str)]) {
        for (group, kind) in kinds {
            let crd = crd(group, kind);
            self.send("create", std::slice::from_ref(&crd)).ok();
            eventually("the kind is served", || {
                self.kubectl(&format!("get {}", text(&crd["metadata"]["name"]))).code == 0
            });
        }
    }

    /// The server's, with that of its authority.
    pub fn certificate(&self) -> String {
        self.server.folder.read("certs/apiserver.crt")
    }

    /// Every request that the API server has answered, as its audit event.
    pub fn requests(&self) -> Vec<Value> {
        self.server.folder.read("audit.log").lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn install_crds_from(&self, folder: &Path) {
        let stream: String =
            files(folder).iter().map(|file| format!("---\n{}", without_descriptions(&read(file)))).collect();
        self.kubectl_with(&["apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-"], stream).ok();
        eventually("the CRDs are served", || self.kubectl("wait crd --all --for=condition=Established").code == 0);
    }

    pub fn kubectl_with(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        Run::of(
            command("kubectl")
                .args(["--kubeconfig=kubeconfig", "--cache-dir=cache"])
                .args(arguments)
                .envs([("GOGC", "400"), ("GOMAXPROCS", "1")])
                .current_dir(self.folder.path()),
            input,
        )
    }

    /// `line` is split at spaces.
    pub fn kubectl(&self, line: &str) -> Run {
        self.kubectl_with(&line.split(' ').collect::<Vec<_>>(), "")
    }

    /// Validation takes kubectl longer than all else, so it is off unless `line` asks for it.
    pub fn send(&self, line: &str, objects: &[Value]) -> Run {
        // A stream, since kubectl would validate a List by itself instead of leaving that to the server.
        let stream: String = objects.iter().map(|object| format!("{object}\n")).collect();
        let mut words: Vec<_> = line.split(' ').chain(["-f", "-"]).collect();
        if ["apply", "create", "replace"].contains(&words[0]) && !line.contains("--validate") {
            words.push("--validate=false");
        }
        self.kubectl_with(&words, stream)
    }

    /// Makes the namespaces that `objects` are in.
    pub fn prepare(&self, objects: &[Value]) {
        self.send("apply --server-side --field-manager=setup", &namespaces_for(objects)).ok();
    }

    /// Server-side, which refuses any field that the schema lacks.
    #[track_caller]
    pub fn apply(&self, objects: &[Value]) {
        self.prepare(objects);
        self.send("apply --server-side --force-conflicts", objects).ok();
    }

    /// The same as a dry run, which is also how a pod is judged.
    pub fn try_out(&self, objects: &[Value]) -> Run {
        self.send("apply --server-side --force-conflicts --dry-run=server", objects)
    }

    /// `what` is kubectl's words for one object.
    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        serde_json::from_str(&self.kubectl(&format!("get {what} -o json")).ok().stdout).unwrap()
    }

    #[track_caller]
    pub fn has(&self, what: &str) -> bool {
        !self.kubectl(&format!("get {what} --ignore-not-found -o name")).ok().stdout.is_empty()
    }

    #[track_caller]
    pub fn patch(&self, what: &str, patch: &Value) {
        self.kubectl(&format!("patch {what} --type=merge --field-manager=manager -p {patch}")).ok();
    }

    /// The binary, against this cluster, in its folder.
    pub fn tool(&self, line: &str) -> Run {
        self.folder.run(&format!("{line} --kubeconfig kubeconfig").split(' ').collect::<Vec<_>>())
    }

    /// `runner-fleet apply` of a fleet, which is kept as `fleet.yaml`.
    pub fn tool_apply(&self, fleet: &Value, flags: &str) -> Run {
        self.folder.write("fleet.yaml", to_yaml(fleet));
        self.tool(format!("apply fleet.yaml {flags}").trim_end())
    }

    /// The names of the objects of `kinds` in all namespaces but Kubernetes' own, as `namespace/name`.
    #[track_caller]
    pub fn names(&self, kinds: &str) -> Vec<String> {
        let list = self.get(&format!("{kinds} -A"));
        let name = |object: &Value| {
            format!("{}/{}", text(&object["metadata"]["namespace"]), text(&object["metadata"]["name"]))
        };
        items(&list["items"])
            .iter()
            .map(name)
            .filter(|name| !name.starts_with("kube-") && !name.ends_with("/default"))
            .collect()
    }

    /// Requires that the run exits with 1, says each of `words`, and changes nothing.
    #[track_caller]
    pub fn assert_refuses(&self, run: impl FnOnce() -> Run, words: &[&str]) {
        let mut ran = None;
        let asked = self.requests_of(|| ran = Some(run()));
        ran.unwrap().exits(1).says(words);
        assert_eq!(Vec::from_iter(writes(&asked).into_iter().filter(|uri| !uri.contains("dryRun=All"))), [""; 0]);
    }

    /// What `work` asked of the API server.
    pub fn requests_of(&self, work: impl FnOnce()) -> Vec<Value> {
        let before = self.requests().len();
        work();
        self.requests().split_off(before)
    }

    /// Applies a fleet, and keeps it as `file` for `tool`.
    #[track_caller]
    pub fn apply_fleet(&self, file: &str, fleet: &Value) -> Vec<Value> {
        self.folder.write(file, to_yaml(fleet));
        let objects = self.folder.run(&["render", file]).objects();
        self.apply(&objects);
        objects
    }

    /// A script as the manual has it, against this cluster, in its folder.
    pub fn shell(&self, script: &str) -> Run {
        let mut shell = command("bash");
        shell.args(["-euo", "pipefail", "-c", script]).current_dir(self.folder.path());
        let home = self.folder.path();
        Run::of(shell.env("KUBECONFIG", home.join("kubeconfig")).env("KUBECACHEDIR", home.join("cache")), "")
    }

    /// Whether the guard would refuse to delete `what`.
    pub fn guards(&self, what: &str) -> bool {
        let deleted = self.kubectl(&format!("delete {what} --dry-run=server --wait=false"));
        assert!(
            deleted.code == 0 || deleted.stderr.contains("runnerfleet.dev/allow-delete=true"),
            "{what}: {}",
            deleted.stderr
        );
        deleted.code != 0
    }
}

/// Of a namespaced kind of version `v1` that takes any fields.
pub fn crd(group: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}]});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")}, "spec": spec})
}

/// The addresses of the requests that are no reads. A dry run is among them.
pub fn writes(requests: &[Value]) -> Vec<&str> {
    let is_write = |event: &&Value| !["get", "list"].contains(&text(&event["verb"]));
    requests.iter().filter(is_write).map(|event| text(&event["requestURI"])).collect()
}

/// With the `default` account that a real cluster would add.
fn namespaces_for(objects: &[Value]) -> Vec<Value> {
    let names = objects.iter().filter_map(|object| object["metadata"]["namespace"].as_str()).chain(["arc-systems"]);
    let with_account = |name| {
        [
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": name}}),
        ]
    };
    std::collections::BTreeSet::from_iter(names).into_iter().flat_map(with_account).collect()
}

/// Descriptions are most of a CRD, and most of the work of serving one. A field of that name has no value on its line.
pub fn without_descriptions(crd: &str) -> String {
    let (mut kept, mut description_at) = (String::new(), None);
    for line in crd.lines().filter(|line| !line.is_empty()) {
        let indent = line.len() - line.trim_start().len();
        if description_at.is_none_or(|start| indent <= start) {
            description_at = line[indent..].starts_with("description: ").then_some(indent);
        }
        if description_at.is_none() {
            kept.extend([line, "\n"]);
        }
    }
    kept
}

/// kubectl's words for an object.
pub fn address(object: &Value) -> String {
    let namespace =
        object["metadata"]["namespace"].as_str().map(|namespace| format!(" -n {namespace}")).unwrap_or_default();
    format!("{}/{}{namespace}", text(&object["kind"]), text(&object["metadata"]["name"]))
}

pub fn secret(namespace: &str, name: &str) -> Value {
    let metadata = json!({"name": name, "namespace": namespace});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"github_token": "test"}})
}
