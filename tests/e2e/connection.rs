//! Credential plugins, `Retry-After` and new CRDs, with a real server.

use std::time::Instant;

use runner_fleet_support::cluster::{Cluster, crd};
use runner_fleet_support::proxy::{Asked, Verdict};
use runner_fleet_support::*;

use crate::apply::whole;

/// Runs `work` with a kubeconfig like `from`, whose user has a plugin that prints `status`. It returns what each run of the
/// plugin was told.
fn with_plugin(cluster: &Cluster, from: &str, status: &Value, work: impl FnOnce(&str)) -> Vec<Value> {
    let version = "client.authentication.k8s.io/v1";
    cluster
        .folder
        .write("credential", json!({"apiVersion": version, "kind": "ExecCredential", "status": status}).to_string());
    cluster.folder.write("told", "");
    let script = r#"printf -- '--- %s\n' "$KUBERNETES_EXEC_INFO" >> told; cat credential"#;
    let mut kubeconfig = yaml(&cluster.folder.read(from));
    kubeconfig["users"][0]["user"] = json!({"exec": {"apiVersion": version, "command": "sh", "args": ["-c", script], "interactiveMode": "IfAvailable"}});
    cluster.folder.write("with-plugin", kubeconfig.to_string());
    work("with-plugin");
    documents(&cluster.folder.read("told"))
}

#[test]
fn a_plugin_runs_once_and_again_when_its_credentials_expire_or_are_refused() {
    let cluster = Cluster::start();
    let status = |kubeconfig: &str| cluster.folder.run(&["status", "--kubeconfig", kubeconfig]);
    let told = with_plugin(&cluster, "kubeconfig", &json!({"token": "admin"}), |own| drop(status(own).ok()));
    assert_eq!(told.iter().map(|own| &own["spec"]["interactive"]).collect::<Vec<_>>(), [false]);
    let told = with_plugin(&cluster, "kubeconfig", &json!({"token": "unknown"}), |own| {
        drop(status(own).refused(&["may have expired"]));
    });
    assert_eq!(told.len(), 1);
    let expired = json!({"token": "admin", "expirationTimestamp": "2000-01-01T00:00:00Z"});
    assert!(with_plugin(&cluster, "kubeconfig", &expired, |own| drop(status(own).ok())).len() > 2);

    cluster.shell("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -keyout key -out certificate").ok();
    let [key, certificate] = ["key", "certificate"].map(|file| cluster.folder.read(file));
    for credentials in [json!({"token": "admin"}), json!({"clientKeyData": key, "clientCertificateData": certificate})]
    {
        let refuse_once =
            |_: &Asked, earlier: &[Asked]| if earlier.len() == 3 { Verdict::Answer(401) } else { Verdict::Pass };
        let (told, _) = cluster
            .through(refuse_once, |proxy| with_plugin(&cluster, proxy, &credentials, |own| drop(status(own).ok())));
        assert_eq!(told.len(), 2);
    }
}

#[test]
fn nothing_is_sent_before_the_time_that_the_server_names() {
    let cluster = Cluster::start();
    let mut times = Vec::new();
    let busy_at_first = |_: &Asked, earlier: &[Asked]| {
        times.push(Instant::now());
        if earlier.is_empty() { Verdict::RetryAfter(6) } else { Verdict::Pass }
    };
    cluster.tool_through("status", busy_at_first).0.ok().says(&["trying again: it answers 429"]);
    assert!((times[1] - times[0]).as_secs() >= 6);
}

#[test]
fn a_kind_is_waited_for_if_its_crd_is_there() {
    let cluster = Cluster::start();
    cluster.send("create", &[crd("example.com", "Widget")]).ok();
    let object = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}";
    cluster.folder.write("fleet.yaml", to_yaml(&whole(&format!("{{defaults: {{objects: {{a: {object}}}}}}}"))));
    // Discovery lags for the first three times that it is asked.
    let lag = |asked: &Asked, earlier: &[Asked]| match asked.url.as_str() {
        _ if earlier.iter().filter(|own| own.url == "/apis/example.com/v1").count() > 3 => Verdict::Pass,
        "/apis/example.com/v1" => Verdict::Answer(404),
        "/apis" => Verdict::Body(json!({"kind": "APIGroupList", "apiVersion": "v1", "groups": []})),
        _ => Verdict::Pass,
    };
    cluster.tool_through("apply fleet.yaml --yes", lag).0.ok().says(&["does not serve that yet", "applied Widget"]);
}
