//! A direct client for the stand-ins and for polling, where a kubectl process each time would be too slow.

use crate::*;

pub const ARC: &str = "/apis/actions.github.com/v1alpha1";
pub const CORE: &str = "/api/v1";

pub struct Api {
    runtime: tokio::runtime::Runtime,
    client: kube::Client,
}

pub fn kubeconfig(url: &str, token: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Config", "current-context": "c",
        "clusters": [{"name": "c", "cluster": {"server": url, "insecure-skip-tls-verify": true}}],
        "users": [{"name": "u", "user": {"token": token}}], "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}]})
}

pub fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub fn namespace(object: &Value) -> &str {
    text(&object["metadata"]["namespace"])
}

pub fn uid(object: &Value) -> &str {
    text(&object["metadata"]["uid"])
}

pub fn is_terminating(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

/// The path of the object of `resource` that has the namespace and name of `like`.
pub fn path(root: &str, resource: &str, like: &Value) -> String {
    format!("{root}/namespaces/{}/{resource}/{}", namespace(like), name(like))
}

impl Api {
    pub fn new(url: &str, token: &str) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let client = runtime.block_on(async {
            let kubeconfig = serde_json::from_value(kubeconfig(url, token)).unwrap();
            kube::Client::try_from(kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.unwrap())
                .unwrap()
        });
        Self { runtime, client }
    }

    /// Nothing if the object is not there, or is going; any other failure is a panic.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Option<Value> {
        let media = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
        match self.exchange(method, path, &[("content-type", media)], body) {
            (404 | 409, _) => None,
            (200..300, answer) => Some(serde_json::from_slice(&answer).unwrap()),
            (code, answer) => panic!("{method} {path}: {code} {}", String::from_utf8_lossy(&answer)),
        }
    }

    /// The status code and the body of the answer.
    pub fn exchange(&self, method: &str, path: &str, headers: &[(&str, &str)], body: Vec<u8>) -> (u16, Vec<u8>) {
        let request = http::Request::builder().method(method).uri(path);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        self.runtime.block_on(async {
            let answer = self.client.send(request.body(body.into()).unwrap()).await.unwrap();
            (answer.status().as_u16(), answer.into_body().collect_bytes().await.unwrap().to_vec())
        })
    }

    pub fn get(&self, path: &str) -> Option<Value> {
        self.send("GET", path, &Value::Null)
    }

    /// In all namespaces.
    pub fn list(&self, root: &str, resource: &str) -> Vec<Value> {
        items(&self.get(&format!("{root}/{resource}")).unwrap_or_default()["items"]).to_vec()
    }
}
