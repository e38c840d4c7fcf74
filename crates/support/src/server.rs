//! An etcd and a kube-apiserver on loopback. Starting them costs more than most tests, so tests take turns with them.

use std::collections::BTreeSet;
use std::fs::File;
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::thread::sleep;
use std::time::Duration;

use crate::cluster::eventually;
use crate::*;

/// Held from choosing ports until the servers have them.
static STARTING: Mutex<()> = Mutex::new(());

const TOKENS: &str = "admin,admin,admin,system:masters\nguest,guest,guest\nsystem,system,system,system:masters\n";
/// What the cluster does by itself, and the stand-ins do as `system`, is left out.
const AUDIT: &str = "---\n{apiVersion: audit.k8s.io/v1, kind: Policy, omitStages: [RequestReceived], rules: \
    [{level: None, users: [system, 'system:apiserver']}, {level: Metadata}]}";
/// An idle server is never dropped, so each program ends when its input does, as it does when the tests end.
const UNTIL_INPUT_ENDS: &str = r#""$@" & read -r _; kill -9 $!; wait"#;

/// A program that runs until this is dropped.
pub struct Daemon(Child);

impl Daemon {
    /// `line` is split at spaces. Its log is a file in `folder`.
    pub fn start(folder: &Folder, line: &str) -> Self {
        Self::with_script(folder, UNTIL_INPUT_ENDS, line)
    }

    /// `line` is a command for the shell. Its log is `<name>.log`.
    pub fn in_shell(folder: &Folder, name: &str, line: &str) -> Self {
        Self::supervised(folder, UNTIL_INPUT_ENDS, name, &["sh", "-c", &format!("exec {line}")])
    }

    fn with_script(folder: &Folder, script: &str, line: &str) -> Self {
        let words = Vec::from_iter(line.split_whitespace());
        Self::supervised(folder, script, words[0], &words)
    }

    fn supervised(folder: &Folder, script: &str, name: &str, words: &[&str]) -> Self {
        let log = File::create(folder.path().join(format!("{name}.log"))).unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", script, "sh"]).args(words).current_dir(folder.path()).env("GOGC", "400");
        Self(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(log).spawn().unwrap())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.0.wait();
    }
}

pub struct Server {
    _daemons: [Daemon; 2],
    pub folder: Folder,
    pub url: String,
    etcd: String,
}

/// What a server's etcd held at one time.
pub struct Contents {
    keys: BTreeSet<String>,
    /// With their revisions.
    crds: Value,
}

impl Server {
    /// `services` is the range of the Services' addresses.
    pub fn start(services: &str) -> Self {
        let _starting = STARTING.lock().unwrap_or_else(PoisonError::into_inner);
        let [api, etcd, peer] = [(); 3]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|socket| socket.local_addr().unwrap().port());
        let (etcd, peer) = (format!("http://127.0.0.1:{etcd}"), format!("http://127.0.0.1:{peer}"));
        let folder = Folder::with(&[("tokens", TOKENS), ("audit.yaml", AUDIT)]);
        let store = Daemon::with_script(
            &folder,
            &format!("{UNTIL_INPUT_ENDS}; rm -rf '{}'", folder.path().display()),
            &format!(
                "etcd --unsafe-no-fsync --max-txn-ops=100000 --listen-client-urls={etcd} --advertise-client-urls={etcd} \
                --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
            ),
        );
        folder.exec("openssl", &["genrsa", "-out", "key", "2048"]).ok();
        let api_server = Daemon::start(
            &folder,
            &format!(
                "kube-apiserver --etcd-servers={etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
                --secure-port={api} --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens \
                --feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true \
                --authorization-mode=RBAC --allow-privileged --audit-policy-file=audit.yaml --audit-log-path=audit.log \
                --service-cluster-ip-range={services} --service-account-key-file=key \
                --service-account-signing-key-file=key --service-account-issuer=https://127.0.0.1"
            ),
        );
        let server = Self { _daemons: [api_server, store], folder, url: format!("https://127.0.0.1:{api}"), etcd };
        server.folder.write("kubeconfig", server.kubeconfig());
        eventually("the API server listens", || std::net::TcpStream::connect(("127.0.0.1", api)).is_ok());
        eventually("the API server is ready", || {
            server.folder.exec("kubectl", &["--kubeconfig=kubeconfig", "get", "--raw", "/readyz"]).code == 0
        });
        server
    }

    /// With the contexts `admin`, `guest`, who has no rights, and `expired`, whom the server does not know.
    pub fn kubeconfig(&self) -> String {
        const USERS: [&str; 3] = ["admin", "guest", "expired"];
        let users = USERS.map(|name| json!({"name": name, "user": {"token": name}}));
        let contexts = USERS.map(|name| json!({"name": name, "context": {"cluster": "test", "user": name}}));
        let server = json!({"name": "test", "cluster": {"server": self.url, "insecure-skip-tls-verify": true}});
        json!({"apiVersion": "v1", "kind": "Config", "current-context": "admin", "clusters": [server],
            "users": users, "contexts": contexts})
        .to_string()
    }

    pub fn contents(&self) -> Contents {
        let keys =
            |prefix, format| self.etcdctl(&["get", prefix, "--prefix", "--keys-only", "--write-out", format], "");
        // The server keeps those itself, in step with the CRDs.
        let is_stored = |key: &&str| !key.is_empty() && !key.starts_with("/registry/apiregistration");
        Contents {
            keys: keys("/registry", "simple").lines().filter(is_stored).map(str::to_owned).collect(),
            crds: yaml(&keys("/registry/apiextensions.k8s.io", "json"))["kvs"].take(),
        }
    }

    /// Removes what was made since `before`, past every finalizer and policy. False if that does not bring it back.
    pub fn restore(&self, before: &Contents) -> bool {
        let now = self.contents();
        if !before.keys.is_subset(&now.keys) || !items(&before.crds).iter().all(|crd| items(&now.crds).contains(crd)) {
            return false;
        }
        let deletions: String = now.keys.difference(&before.keys).map(|key| format!("del \"{key}\"\n")).collect();
        self.etcdctl(&["txn"], &format!("\n{deletions}\n\n"));
        if deletions.contains("admissionpolic") {
            // The server reloads its policies once a second.
            sleep(Duration::from_millis(1500));
        }
        self.folder.write("audit.log", "");
        true
    }

    fn etcdctl(&self, arguments: &[&str], input: &str) -> String {
        Run::of(command("etcdctl").args(["--endpoints", &self.etcd]).args(arguments), input).ok().stdout
    }
}
