//! A throw-away etcd and kube-apiserver on loopback, for one test.
#![allow(dead_code, reason = "each test crate uses its own part")]

use std::fs::File;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::thread::sleep;
use std::time::Duration;

use crate::support::*;

/// Held from choosing ports until the servers have them.
static STARTING: Mutex<()> = Mutex::new(());

const TOKENS: &str = "admin,admin,admin,system:masters\nguest,guest,guest\nsystem,system,system,system:masters\n";
/// What the cluster does by itself, and the stand-ins do as `system`, is left out.
const AUDIT: &str = "---\n{apiVersion: audit.k8s.io/v1, kind: Policy, omitStages: [RequestReceived], rules: \
    [{level: None, users: [system, 'system:apiserver']}, {level: Metadata}]}";

pub struct Cluster {
    servers: Vec<Child>,
    pub folder: Folder,
    pub url: String,
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for server in &mut self.servers {
            let _ = server.kill();
            let _ = server.wait();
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
        let cluster = Self::without_crds();
        cluster.install_crds("0.14.2");
        cluster
    }

    pub fn without_crds() -> Self {
        let _starting = STARTING.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let [api, etcd, peer] = [(); 3]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|socket| socket.local_addr().unwrap().port());
        let mut cluster = Self {
            servers: Vec::new(),
            folder: Folder::with(&[("tokens", TOKENS), ("audit.yaml", AUDIT)]),
            url: format!("https://127.0.0.1:{api}"),
        };
        cluster.folder.exec("openssl", &["genrsa", "-out", "key", "2048"]).ok();
        let user = |name| json!({"name": name, "user": {"token": name}});
        let context = |name| json!({"name": name, "context": {"cluster": "test", "user": name}});
        let server = json!({"name": "test", "cluster": {"server": cluster.url, "insecure-skip-tls-verify": true}});
        let kubeconfig = json!({"apiVersion": "v1", "kind": "Config", "current-context": "admin", "clusters": [server],
            "users": (["admin", "guest", "expired"].map(user)), "contexts": (["admin", "guest", "expired"].map(context))});
        cluster.folder.write("kubeconfig", kubeconfig.to_string());
        let (etcd, peer) = (format!("http://127.0.0.1:{etcd}"), format!("http://127.0.0.1:{peer}"));
        cluster.spawn(&format!(
            "etcd --unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd} \
                --listen-peer-urls={peer} \
             --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        ));
        cluster.spawn(&format!(
            "kube-apiserver --etcd-servers={etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
                --secure-port={api} \
             --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens --authorization-mode=RBAC \
             --allow-privileged --audit-policy-file=audit.yaml --audit-log-path=audit.log \
             --service-cluster-ip-range=127.1.0.0/24 --service-account-key-file=key \
             --service-account-signing-key-file=key \
             --service-account-issuer=https://127.0.0.1"
        ));
        eventually("the API server is ready", || cluster.kubectl("get --raw /readyz").code == 0);
        cluster
    }

    pub fn spawn(&mut self, line: &str) {
        let (program, arguments) = line.split_once(' ').unwrap();
        let log = File::create(self.folder.path().join(format!("{program}.log"))).unwrap();
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.folder.path())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(log);
        self.servers.push(command.spawn().unwrap_or_else(|error| panic!("cannot start {program}: {error}")));
    }

    pub fn install_crds(&self, version: &str) {
        self.install_crds_from(&setting("ARC_CRDS").join(version));
    }

    /// Adds kinds of version `v1` that take any fields.
    pub fn serve(&self, kinds: &[(&str, &str)]) {
        for (group, kind) in kinds {
            let plural = format!("{}s", kind.to_lowercase());
            let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
            let spec = json!({"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}]});
            let crd = json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
                "metadata": {"name": format!("{plural}.{group}")}, "spec": spec});
            self.send("create", &[crd]).ok();
            eventually("the kind is served", || self.kubectl(&format!("get {plural}.{group}")).code == 0);
        }
    }

    /// Every request that the API server has answered, as its audit event.
    pub fn requests(&self) -> Vec<Value> {
        self.folder.read("audit.log").lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn install_crds_from(&self, folder: &std::path::Path) {
        self.kubectl_with(&["apply", "--server-side", "--force-conflicts", "-f", folder.to_str().unwrap()], "").ok();
        eventually("the CRDs are served", || self.kubectl("wait crd --all --for=condition=Established").code == 0);
    }

    pub fn kubectl_with(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        Run::of(
            command("kubectl")
                .args(["--kubeconfig=kubeconfig", "--cache-dir=cache"])
                .args(arguments)
                .current_dir(self.folder.path()),
            input,
        )
    }

    /// `line` is split at spaces.
    pub fn kubectl(&self, line: &str) -> Run {
        self.kubectl_with(&line.split(' ').collect::<Vec<_>>(), "")
    }

    pub fn send(&self, line: &str, objects: &[Value]) -> Run {
        // A stream, since kubectl would validate a List by itself instead of leaving that to the server.
        let stream: String = objects.iter().map(|object| format!("{object}\n")).collect();
        self.kubectl_with(&format!("{line} -f -").split(' ').collect::<Vec<_>>(), stream)
    }

    /// Makes the namespaces that `objects` are in, with the `default` account that a real cluster would add.
    pub fn prepare(&self, objects: &[Value]) {
        let namespaces =
            objects.iter().filter_map(|object| object["metadata"]["namespace"].as_str()).chain(["arc-systems"]);
        let needed = std::collections::BTreeSet::from_iter(namespaces).into_iter().flat_map(|name| {
            [
                json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
                json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": name}}),
            ]
        });
        self.send("apply --server-side --validate=false --field-manager=setup", &needed.collect::<Vec<_>>()).ok();
    }

    /// Server-side, with strict validation.
    #[track_caller]
    pub fn apply(&self, objects: &[Value]) {
        self.prepare(objects);
        self.send("apply --server-side --force-conflicts --validate=strict", objects).ok();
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

impl Cluster {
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
