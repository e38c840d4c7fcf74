//! The cluster commands against a mock, for answers that a healthy API server does not give on request.
#![cfg(feature = "cluster")]

use std::sync::Mutex;

use crate::support::*;

fn discovery(path: &str) -> Option<Value> {
    let (version, kinds) = match path {
        "/version" => return Some(json!({})),
        "/api/v1" => ("v1", "ConfigMap Secret ServiceAccount Pod"),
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

/// Tears a fleet down. `sets` answers the requests for sets, and all other lists are empty. Also gives what was deleted.
fn teardown(sets: impl Fn(&str) -> (u16, Value) + Sync) -> (Run, Vec<String>) {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let kubeconfig = json!({"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "clusters": [{"name": "c", "cluster": {"server": format!("http://{}", server.server_addr())}}]});
    let folder = Folder::with(&[("kubeconfig", &kubeconfig.to_string()), ("fleet.yaml", &to_yaml(&fleet("")))]);
    let deleted = Mutex::new(Vec::new());
    let run = std::thread::scope(|scope| {
        scope.spawn(|| {
            for request in server.incoming_requests() {
                let (code, body) = match discovery(request.url()) {
                    Some(body) => (200, body),
                    None if request.url().contains("all-AutoscalingRunnerSet") => sets(request.url()),
                    None => (200, json!({"kind": "List", "items": []})),
                };
                deleted
                    .lock()
                    .unwrap()
                    .extend((request.method().as_str() == "DELETE").then(|| request.url().to_owned()));
                request.respond(tiny_http::Response::from_string(body.to_string()).with_status_code(code)).unwrap();
            }
        });
        let run = folder.run(&["teardown", "fleet.yaml", "--yes", "--kubeconfig", "kubeconfig"]);
        server.unblock();
        run
    });
    (run, deleted.into_inner().unwrap())
}

#[test]
fn a_list_is_read_to_its_last_page() {
    let (run, deleted) = teardown(|url| match url.contains("continue=next") {
        true => (200, json!({"kind": "List", "items": [set("{defaults: {name: web-small}}")]})),
        false => (200, json!({"kind": "List", "items": [], "metadata": {"continue": "next"}})),
    });
    run.exits(1).says(&["web-small is back"]);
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
