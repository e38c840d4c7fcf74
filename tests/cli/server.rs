//! The cluster commands against a mock, for answers that a healthy API server does not give on request.
#![cfg(feature = "cluster")]

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use runner_fleet_support::*;

fn discovery(path: &str) -> Option<Value> {
    let (version, kinds) = match path {
        "/api/v1" => ("v1", "ConfigMap Namespace Secret ServiceAccount Pod"),
        "/apis/apps/v1" => ("apps/v1", "Deployment"),
        "/apis/rbac.authorization.k8s.io/v1" => ("rbac.authorization.k8s.io/v1", "Role RoleBinding"),
        "/apis/actions.github.com/v1alpha1" => (
            "actions.github.com/v1alpha1",
            "AutoscalingRunnerSet AutoscalingListener EphemeralRunner EphemeralRunnerSet",
        ),
        _ => return None,
    };
    // No rule of English gives these plurals.
    let resource = |kind| json!({"name": format!("all-{kind}"), "singularName": "", "kind": kind, "namespaced": true, "verbs": []});
    Some(json!({"groupVersion": version, "resources": kinds.split(' ').map(resource).collect::<Vec<_>>()}))
}

/// Calls `client` with the address of a server on loopback. `answer` gives the code and the body for each request.
fn with_server(answer: impl Fn(&tiny_http::Request) -> (u16, String) + Sync, client: impl FnOnce(&str) -> Run) -> Run {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for request in server.incoming_requests() {
                let (code, body) = answer(&request);
                request.respond(tiny_http::Response::from_string(body).with_status_code(code)).unwrap();
            }
        });
        let run = client(&format!("http://{}", server.server_addr()));
        server.unblock();
        run
    })
}

/// Tears a fleet down. `sets` answers the requests for sets, and all other lists are empty. Also gives what was deleted.
fn teardown(sets: impl Fn(&str) -> (u16, Value) + Sync) -> (Run, Vec<String>) {
    let deleted = Mutex::new(Vec::new());
    let answer = |request: &tiny_http::Request| {
        let (code, body) = match discovery(request.url()) {
            Some(body) => (200, body),
            None if request.url().contains("all-AutoscalingRunnerSet") => sets(request.url()),
            None if request.url().contains("ci-inventory") => {
                (404, json!({"kind": "Status", "code": 404, "details": {"name": "ci-inventory"}}))
            }
            None => (200, json!({"kind": "List", "items": []})),
        };
        deleted.lock().unwrap().extend((request.method().as_str() == "DELETE").then(|| request.url().to_owned()));
        (code, body.to_string())
    };
    let run = with_server(answer, |address| {
        let kubeconfig = json!({"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}],
            "clusters": [{"name": "c", "cluster": {"server": address}}]});
        let folder = Folder::with(&[
            ("kubeconfig", &kubeconfig.to_string()),
            ("fleet.yaml", &to_yaml(&fleet("lifecycle: {guard: false}"))),
        ]);
        folder.run(&["teardown", "fleet.yaml", "--yes", "--timeout", "2s", "--kubeconfig", "kubeconfig"])
    });
    (run, deleted.into_inner().unwrap())
}

#[test]
fn a_list_is_read_to_its_last_page() {
    let last_uid = AtomicUsize::new(0);
    let (run, deleted) = teardown(|url| {
        if !url.contains("continue=next") {
            return (200, json!({"kind": "List", "items": [], "metadata": {"continue": "next"}}));
        }
        let mut set = set("");
        set["metadata"]["uid"] = json!(last_uid.fetch_add(1, Ordering::Relaxed).to_string());
        (200, json!({"kind": "List", "items": [set]}))
    });
    run.exits(1).prints(&["web-small is back"]);
    assert_eq!(deleted.len(), 1);
    assert!(deleted[0].contains("/namespaces/arc-runners/all-AutoscalingRunnerSet/web-small"), "{deleted:?}");
}

#[test]
fn a_failed_list_is_not_an_empty_one() {
    for (code, body) in
        [(404, json!({"kind": "Status", "code": 404})), (404, json!("no route")), (500, json!({})), (200, json!({}))]
    {
        let (run, deleted) = teardown(|_| (code, body.clone()));
        run.refused(&["error[cluster]"]);
        assert_eq!(deleted, [""; 0]);
    }
}

/// Runs `status` against the server at `address`. `adjust` gets the kubeconfig.
fn status_at(address: &str, adjust: impl FnOnce(&mut Value), variables: &[(&str, &str)]) -> Run {
    let mut kubeconfig = json!({"current-context": "c", "users": [{"name": "u", "user": {}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": address}}]});
    adjust(&mut kubeconfig);
    let folder = Folder::with(&[("kubeconfig", &kubeconfig.to_string())]);
    let mut status = command(binary());
    status.arg("status").current_dir(folder.path()).env("KUBECONFIG", "kubeconfig");
    Run::of(status.env_remove("NO_PROXY").env_remove("no_proxy").envs(variables.iter().copied()), "")
}

/// Runs `status` against a server on loopback that has no objects.
fn status_with(adjust: impl FnOnce(&mut Value), variables: &[(&str, &str)]) -> Run {
    with_server(
        |request| (200, discovery(request.url()).unwrap_or(json!({"kind": "List", "items": []})).to_string()),
        |address| status_at(address, adjust, variables),
    )
}

/// A proxy's address on loopback at which nothing listens.
fn closed_proxy() -> String {
    format!("http://{}", std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

#[test]
fn a_kubeconfig_that_kubectl_takes_works_or_its_trouble_is_named() {
    let list = std::env::join_paths(["missing", "kubeconfig"]).unwrap();
    status_with(|_| {}, &[("KUBECONFIG", list.to_str().unwrap())]).ok();
    status_with(|_| {}, &[("HTTPS_PROXY", &closed_proxy())]).ok();
    status_with(|_| {}, &[("HTTPS_PROXY", &closed_proxy()), ("NO_PROXY", "example.com,")])
        .refused(&["`NO_PROXY`", "comma"]);
    let plugin = json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "no-such-plugin"}});
    status_with(|kubeconfig| kubeconfig["users"][0]["user"] = plugin, &[]).refused(&["plugin `no-such-plugin`"]);
}

#[test]
fn a_socks_proxy_is_used() {
    use std::io::Read;
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("socks5://{}", proxy.local_addr().unwrap());
    let greeting = std::thread::spawn(move || {
        let mut version = [0];
        proxy.accept().unwrap().0.read_exact(&mut version).unwrap();
        version
    });
    status_with(|kubeconfig| kubeconfig["clusters"][0]["cluster"]["proxy-url"] = json!(url), &[])
        .refused(&["cannot reach"]);
    assert_eq!(greeting.join().unwrap(), [5]);
}

#[test]
fn the_error_gives_the_cause_that_was_tried_again() {
    let run = with_server(|_| (502, "Bad Gateway".to_owned()), |address| status_at(address, |_| {}, &[]));
    run.refused(&["error[cluster]: cannot reach the cluster: it answers 502", "check the network"]);
}
