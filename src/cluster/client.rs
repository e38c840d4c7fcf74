//! The API server, through a kubeconfig and nothing else.

use std::path::Path;
use std::time::Duration;

use kube::api::{DeleteParams, GetParams, ListParams, Patch, PatchParams, Preconditions};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::core::Request;
use serde_json::Value as Json;
use tokio::runtime::Runtime;

use super::live::{Kind, Live, plural};
use crate::diagnostic::{Diagnostic, Origin, kind};
use crate::render::ObjectId;
use crate::yaml::Node;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
const PAGE: u32 = 250;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The object, or its whole kind, does not exist.
    #[error("not found")]
    NotFound,
    /// By RBAC or by an admission policy.
    #[error("{0}")]
    Forbidden(String),
    /// Someone else changed the object since it was read.
    #[error("{0}")]
    Conflict(String),
    #[error("the cluster refused a request: {0}")]
    Refused(String),
    #[error("cannot reach the cluster: {0}")]
    Unreachable(String),
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => match status.code {
                404 => Self::NotFound,
                403 => Self::Forbidden(status.message),
                409 => Self::Conflict(status.message),
                code => Self::Refused(format!("{} ({code})", status.message)),
            },
            // Its text may quote what a credential plugin printed.
            kube::Error::Auth(_) => Self::Unreachable("the kubeconfig's credentials could not be obtained".to_owned()),
            other => {
                let causes = std::iter::successors(Some(&other as &dyn std::error::Error), |error| error.source());
                Self::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
            }
        }
    }
}

pub struct Cluster {
    runtime: Runtime,
    client: kube::Client,
    server: String,
}

impl Cluster {
    /// Never from the pod's own account: a tool that deletes must be told which cluster is meant.
    pub fn connect(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self, Diagnostic> {
        let origin =
            Origin::named(kubeconfig.map_or_else(|| "the kubeconfig".to_owned(), |path| path.display().to_string()));
        let failed =
            |message: String| kind::CLUSTER.at(&origin, message, "name a cluster with `--kubeconfig` and `--context`");
        let unusable = |error: KubeconfigError| match error {
            // A parser's message quotes the line, which may be a token.
            KubeconfigError::Parse(_) => failed("the kubeconfig is malformed".to_owned()),
            other => failed(format!("cannot use the kubeconfig: {other}")),
        };
        let kubeconfig = kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from).map_err(unusable)?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(|error| failed(error.to_string()))?;
        let options = KubeConfigOptions { context: context.map(str::to_owned), ..KubeConfigOptions::default() };
        let mut config =
            runtime.block_on(kube::Config::from_custom_kubeconfig(kubeconfig, &options)).map_err(unusable)?;
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        let server = config.cluster_url.to_string();
        let client = runtime
            .block_on(async { kube::Client::try_from(config) })
            .map_err(|error| failed(Error::from(error).to_string()))?;
        let cluster = Self { runtime, client, server };
        match cluster.wait(cluster.client.apiserver_version(), CONNECT_TIMEOUT) {
            Ok(_) | Err(Error::Forbidden(_)) => Ok(cluster),
            Err(error) => Err(cluster.diagnostic(&error)),
        }
    }

    pub fn server(&self) -> &str {
        &self.server
    }

    pub fn diagnostic(&self, error: &Error) -> Diagnostic {
        let help = match error {
            Error::Unreachable(_) => "check the network, `--kubeconfig` and `--context`",
            _ => "check the account and its rights; running the command again is safe",
        };
        kind::CLUSTER.at(&Origin::named(crate::diagnostic::redact(&self.server)), error.to_string(), help)
    }

    fn wait<T>(&self, request: impl Future<Output = kube::Result<T>>, timeout: Duration) -> Result<T, Error> {
        let answer = self.runtime.block_on(async { tokio::time::timeout(timeout, request).await });
        Ok(answer.map_err(|_| Error::Unreachable(format!("no answer in {} s", timeout.as_secs())))??)
    }

    fn send(&self, request: Result<http::Request<Vec<u8>>, kube::core::request::Error>) -> Result<Node, Error> {
        let request = request.map_err(kube::Error::BuildRequest)?;
        self.wait(self.client.request::<Json>(request), REQUEST_TIMEOUT).map(Node::from)
    }

    /// In one namespace, or in all if it is empty. Of a Secret, only the metadata is asked for.
    pub fn list(&self, kind: Kind, namespace: &str) -> Result<Vec<Live>, Error> {
        let collection = collection(kind.api_version, kind.name, namespace);
        let mut params = ListParams::default().limit(PAGE);
        let mut objects = Vec::new();
        loop {
            let page = self.send(if kind == Kind::SECRET {
                collection.list_metadata(&params)
            } else {
                collection.list(&params)
            })?;
            objects.extend(page["items"].items().iter().map(|item| live(kind.api_version, kind.name, item.clone())));
            match page["metadata"]["continue"].text() {
                "" => return Ok(objects),
                token => params = params.continue_token(token),
            }
        }
    }

    pub fn get(&self, api_version: &str, id: &ObjectId) -> Result<Option<Live>, Error> {
        let collection = collection(api_version, &id.kind, &id.namespace);
        let params = GetParams::default();
        let request = if id.kind == Kind::SECRET.name {
            collection.get_metadata(&id.name, &params)
        } else {
            collection.get(&id.name, &params)
        };
        match self.send(request) {
            Err(Error::NotFound) => Ok(None),
            other => other.map(|manifest| Some(live(api_version, &id.kind, manifest))),
        }
    }

    /// A merge patch, which fails if the object has changed since it was read.
    pub fn patch(&self, object: &Live, patch: &Json) -> Result<(), Error> {
        let mut patch = patch.clone();
        patch["metadata"]["resourceVersion"] = object["metadata"]["resourceVersion"].text().into();
        let request =
            collection_of(object).patch_metadata(&object.id.name, &PatchParams::default(), &Patch::Merge(patch));
        unless_gone(self.send(request))
    }

    /// Deletes this very object, not another that has taken its name since.
    pub fn delete(&self, object: &Live) -> Result<(), Error> {
        let uid = object["metadata"]["uid"].as_str().map(str::to_owned);
        let params = DeleteParams::background().preconditions(Preconditions { uid, resource_version: None });
        unless_gone(self.send(collection_of(object).delete(&object.id.name, &params)))
    }
}

fn unless_gone(answer: Result<Node, Error>) -> Result<(), Error> {
    match answer {
        Ok(_) | Err(Error::NotFound) => Ok(()),
        Err(error) => Err(error),
    }
}

/// A list's items do not say what they are.
fn live(api_version: &str, kind: &str, mut manifest: Node) -> Live {
    manifest.set(&["apiVersion"], api_version);
    manifest.set(&["kind"], kind);
    // These are most of an object's bulk, and matter only for what a fleet takes over from Helm.
    if ![Kind::SET.name, Kind::DEPLOYMENT.name].contains(&kind) {
        manifest.remove(&["metadata", "managedFields"]);
    }
    Live::new(manifest)
}

fn collection_of(object: &Live) -> Request {
    collection(object["apiVersion"].text(), &object.id.kind, &object.id.namespace)
}

fn collection(api_version: &str, kind: &str, namespace: &str) -> Request {
    let root = if api_version.contains('/') { "apis" } else { "api" };
    let scope = if namespace.is_empty() { String::new() } else { format!("namespaces/{namespace}/") };
    Request::new(format!("/{root}/{api_version}/{scope}{}", plural(kind)))
}
