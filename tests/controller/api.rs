//! A direct client for the stand-ins and for polling, where a kubectl process each time would be too slow.

use crate::support::*;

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
        let request =
            http::Request::builder().method(method).uri(path).header("content-type", media).body(body).unwrap();
        match self.runtime.block_on(self.client.request(request)) {
            Err(kube::Error::Api(status)) if [404, 409].contains(&status.code) => None,
            answer => Some(answer.unwrap_or_else(|error| panic!("{method} {path}: {error}"))),
        }
    }

    pub fn get(&self, path: &str) -> Option<Value> {
        self.send("GET", path, &Value::Null)
    }

    /// In all namespaces.
    pub fn list(&self, root: &str, resource: &str) -> Vec<Value> {
        items(&self.get(&format!("{root}/{resource}")).unwrap_or_default()["items"]).to_vec()
    }
}
