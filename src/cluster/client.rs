//! The API server, through a kubeconfig and nothing else.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use kube::api::{
    DeleteParams, DynamicObject, GetParams, ListParams, Patch, PatchParams, PostParams, Preconditions, Resource,
};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::core::{ApiResource, GroupVersion, Request};
use serde_json::Value as Json;
use tokio::runtime::Runtime;

use super::error::Error;
use super::live::Live;
use crate::api::key as ours;
use crate::arc;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind, redact};
use crate::kubernetes::{Kind, ObjectId};
use crate::yaml::Node;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// Large, so that the runners of all but the biggest fleets take one request.
const PAGE: u32 = 5000;
const AT_ONCE: usize = 8;

pub struct Cluster {
    runtime: Runtime,
    client: kube::Client,
    server: String,
    /// The kinds of each API version, as discovery gave them.
    discovered: RefCell<HashMap<String, Rc<[ApiResource]>>>,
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
        let cluster = Self { runtime, client, server, discovered: RefCell::default() };
        match cluster.runtime.block_on(within(CONNECT_TIMEOUT, cluster.client.apiserver_version())) {
            Ok(_) | Err(Error::Forbidden(_)) => Ok(cluster),
            Err(error) => Err(cluster.diagnostic(&error)),
        }
    }

    pub fn server(&self) -> &str {
        &self.server
    }

    /// The answer, or its error recorded with this cluster's address.
    pub fn require<T>(&self, answer: Result<T, Error>, diagnostics: &mut Diagnostics) -> Result<T, Reported> {
        diagnostics.require(answer.map_err(|error| self.diagnostic(&error)))
    }

    fn diagnostic(&self, error: &Error) -> Diagnostic {
        let help = match error {
            Error::Unreachable(_) => "check the network, `--kubeconfig` and `--context`",
            Error::NotServed(_) => "check `--context`; for ARC's CRDs, `runner-fleet crds` prints their kustomization",
            Error::Inventory(_) => "upgrade runner-fleet, or name another with `--inventory`; nothing was pruned",
            Error::Unauthorized => "sign in again; running the command again is safe",
            Error::Refused { code: 400 | 422 | 500, .. } => "correct what it names; running the command again is safe",
            _ => "check the account and its rights; running the command again is safe",
        };
        kind::CLUSTER.at(&Origin::named(redact(&self.server)), error.to_string(), help)
    }

    /// The kinds of one API version; none if the list of all groups confirms that it is not served.
    fn discover(&self, api_version: &str) -> Result<Rc<[ApiResource]>, Error> {
        if let Some(known) = self.discovered.borrow().get(api_version) {
            return Ok(known.clone());
        }
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let wanted = GroupVersion::gv(group, version);
        let resources = self.runtime.block_on(async {
            match within(REQUEST_TIMEOUT, kube::discovery::pinned_group(&self.client, &wanted)).await {
                Ok(found) => Ok(found.versioned_resources(version).into_iter().map(|(resource, _)| resource).collect()),
                Err(error @ Error::Refused { code: 404, .. }) if !group.is_empty() => {
                    let groups = within(REQUEST_TIMEOUT, self.client.list_api_groups()).await?.groups;
                    let mut served = groups.iter().flat_map(|group| &group.versions);
                    if served.any(|served| served.group_version == api_version) { Err(error) } else { Ok(Rc::from([])) }
                }
                Err(error) => Err(error),
            }
        })?;
        Ok(self.discovered.borrow_mut().entry(api_version.to_owned()).or_insert(resources).clone())
    }

    fn collection(&self, kind: Kind<'_>, namespace: &str) -> Result<Request, Error> {
        let resources = self.discover(kind.api_version)?;
        let resource = resources.iter().find(|resource| resource.kind == kind.name);
        let resource = resource.ok_or_else(|| {
            // Its CRD may be on its way.
            self.discovered.borrow_mut().remove(kind.api_version);
            Error::NotServed(format!("{} of {}", kind.name, kind.api_version))
        })?;
        Ok(Request::new(DynamicObject::url_path(resource, (!namespace.is_empty()).then_some(namespace))))
    }

    async fn send(&self, request: Result<http::Request<Vec<u8>>, kube::core::request::Error>) -> Result<Node, Error> {
        let request = request.map_err(kube::Error::BuildRequest)?;
        within(REQUEST_TIMEOUT, self.client.request::<Node>(request)).await
    }

    /// The answers in the order of the requests, of which several are under way at once.
    fn together<T>(&self, requests: impl IntoIterator<Item = impl Future<Output = T>>) -> Vec<T> {
        self.runtime.block_on(stream::iter(requests).buffered(AT_ONCE).collect())
    }

    /// A list for each namespace; an empty one means all. Of a Secret, only the metadata is asked for.
    pub fn list(&self, kind: Kind<'_>, namespaces: &[&str], labels: &str) -> Vec<Result<Vec<Live>, Error>> {
        let list = async |collection: Result<Request, Error>| {
            let collection = collection?;
            let mut params = ListParams::default().limit(PAGE);
            params.label_selector = (!labels.is_empty()).then(|| labels.to_owned());
            let mut objects = Vec::new();
            loop {
                let request =
                    if kind == Kind::SECRET { collection.list_metadata(&params) } else { collection.list(&params) };
                let page = self.send(request).await?;
                if !page["kind"].text().ends_with("List") {
                    return Err(Error::Unreachable(format!("the answer is not a list of {}", kind.name)));
                }
                objects.extend(page["items"].items().iter().map(|item| live(kind, item.clone())));
                match page["metadata"]["continue"].text() {
                    "" => return Ok(objects),
                    token => params = params.continue_token(token),
                }
            }
        };
        let collections: Vec<_> = namespaces.iter().map(|namespace| self.collection(kind, namespace)).collect();
        self.together(collections.into_iter().map(list))
    }

    /// Nothing only if the API server says that there is no such object.
    pub fn get(&self, kind: Kind<'_>, id: &ObjectId) -> Result<Option<Live>, Error> {
        let (collection, params) = (self.collection(kind, &id.namespace)?, GetParams::default());
        let request = if kind == Kind::SECRET {
            collection.get_metadata(&id.name, &params)
        } else {
            collection.get(&id.name, &params)
        };
        Ok(self.unless_gone(request)?.map(|manifest| live(kind, manifest)))
    }

    /// With its values, to compare with a manifest's.
    pub fn get_secret(&self, id: &ObjectId) -> Result<Option<Live>, Error> {
        let request = self.collection(Kind::SECRET, &id.namespace)?.get(&id.name, &GetParams::default());
        Ok(self.unless_gone(request)?.map(Live::new))
    }

    async fn send_apply(
        &self,
        collection: Result<Request, Error>,
        object: &Live,
        dry_run: bool,
    ) -> Result<Live, Error> {
        let params = PatchParams { dry_run, ..PatchParams::apply(ours::TOOL).force().validation_strict() };
        let answer = self.send(collection?.patch(&object.id.name, &params, &Patch::Apply(&**object))).await;
        answer.map(Live::new).map_err(|error| error.about(object))
    }

    /// Server-side, taking over any field that another manager has.
    pub fn apply(&self, object: &Live) -> Result<(), Error> {
        let collection = self.collection(Kind::of(object), &object.id.namespace);
        self.runtime.block_on(self.send_apply(collection, object, false)).map(drop)
    }

    /// What each object would be after [`Self::apply`].
    pub fn dry_run(&self, objects: &[&Live]) -> Vec<Result<Live, Error>> {
        let collections: Vec<_> =
            objects.iter().map(|object| self.collection(Kind::of(object), &object.id.namespace)).collect();
        self.together(
            collections.into_iter().zip(objects).map(|(collection, object)| self.send_apply(collection, object, true)),
        )
    }

    /// Fails with a conflict if someone else has created or changed the object.
    pub fn write(&self, object: &Live) -> Result<(), Error> {
        let collection = self.collection(Kind::of(object), &object.id.namespace)?;
        let params = PostParams { dry_run: false, field_manager: Some(ours::TOOL.to_owned()) };
        let body = serde_json::to_vec(&**object).map_err(kube::Error::SerdeError)?;
        let request = match object["metadata"].has("resourceVersion") {
            true => collection.replace(&object.id.name, &params, body),
            false => collection.create(&params, body),
        };
        self.runtime.block_on(self.send(request)).map(drop)
    }

    /// A merge patch, which fails if the object has changed since it was read.
    pub fn patch(&self, object: &Live, patch: &Json) -> Result<(), Error> {
        let mut patch = patch.clone();
        patch["metadata"]["resourceVersion"] = object["metadata"]["resourceVersion"].text().into();
        let collection = self.collection(Kind::of(object), &object.id.namespace)?;
        self.unless_gone(collection.patch_metadata(&object.id.name, &PatchParams::default(), &Patch::Merge(patch)))
            .map(drop)
    }

    /// Deletes this very object, not another that has taken its name since. In the foreground, the garbage collector
    /// would kill running jobs.
    pub fn delete(&self, object: &Live) -> Result<(), Error> {
        let uid = Some(object.uid().to_owned());
        // A runner may have been given a job since it was read.
        let resource_version =
            object.id.is(arc::RUNNER).then(|| object["metadata"]["resourceVersion"].text().to_owned());
        let params = DeleteParams::background().preconditions(Preconditions { uid, resource_version });
        let collection = self.collection(Kind::of(object), &object.id.namespace)?;
        self.unless_gone(collection.delete(&object.id.name, &params)).map(drop)
    }

    fn unless_gone(
        &self,
        request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<Option<Node>, Error> {
        match self.runtime.block_on(self.send(request)) {
            Err(Error::Gone(_)) => Ok(None),
            other => other.map(Some),
        }
    }
}

async fn within<T>(timeout: Duration, request: impl Future<Output = kube::Result<T>>) -> Result<T, Error> {
    let answer = tokio::time::timeout(timeout, request).await;
    Ok(answer.map_err(|_| Error::Unreachable(format!("no answer in {} s", timeout.as_secs())))??)
}

/// A list's items do not say what they are.
fn live(kind: Kind<'_>, mut manifest: Node) -> Live {
    manifest.set(&["apiVersion"], kind.api_version);
    manifest.set(&["kind"], kind.name);
    Live::new(manifest)
}
