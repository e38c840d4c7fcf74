//! The API server over HTTP. Nothing else in the program uses a network or reads a clock for a cluster.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use kube::api::{DeleteParams, DynamicObject, GetParams, ListParams, Patch, PatchParams, PostParams, Resource};
use kube::core::discovery::{ApiCapabilities, Scope as KubeScope};
use kube::core::params::Preconditions;
use kube::core::{ApiResource, GroupVersion};
use tokio::runtime::Runtime;

use super::error::Error;
use super::request::{Request, Verb};
use super::server::{Answer, Scope, Server};
use super::{kubeconfig, pod_account, refusal};
use crate::cluster::live::Live;
use crate::kubernetes::Kind;
use crate::yaml::Node;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The server itself gives up on a request after as long.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// The size of a list's page. It is large, so that the runners of all but the biggest fleets take one request.
const PAGE: u32 = 5000;
const AT_ONCE: usize = 8;

type Resources = Rc<[(ApiResource, ApiCapabilities)]>;

pub struct Client {
    runtime: Runtime,
    http: kube::Client,
    address: String,
    start: Instant,
    /// The kinds of each API version.
    discovered: RefCell<HashMap<String, Resources>>,
}

impl Client {
    /// Prepares a client, and sends nothing yet. The error is a message for the user.
    pub fn new(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self, String> {
        Self::configured(kubeconfig::load(kubeconfig, context))
    }

    /// The same for a pod's own account, whose files are in `folder`.
    pub fn in_pod(folder: &Path) -> Result<Self, String> {
        Self::configured(pod_account::load(folder))
    }

    fn configured(config: impl Future<Output = Result<kube::Config, String>>) -> Result<Self, String> {
        let start = Instant::now();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| error.to_string())?;
        let mut config = runtime.block_on(config)?;
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        // `Cluster` does the retrying, because it knows the deadline.
        config.default_retry = false;
        let address = config.cluster_url.to_string();
        let plugin = config.auth_info.exec.as_ref().and_then(|exec| exec.command.clone());
        let http =
            runtime.block_on(async { kube::Client::try_from(config) }).map_err(|error| match (error, plugin) {
                (kube::Error::Auth(kube::client::AuthError::AuthExecStart(cause)), Some(plugin)) => {
                    format!("the kubeconfig's credential plugin `{plugin}` cannot be started: {cause}")
                }
                (error, _) => refusal::classify(error, None).to_string(),
            })?;
        Ok(Self { runtime, http, address, start, discovered: RefCell::default() })
    }

    async fn until<T>(&self, limit: Duration, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let late = |_| Error::Temporary("it does not answer".to_owned());
        tokio::time::timeout(limit.saturating_sub(self.elapsed()).min(REQUEST_TIMEOUT), work).await.map_err(late)?
    }

    /// The versions in which the cluster serves a group, the preferred one first.
    async fn versions_of(&self, group: &str) -> Result<Vec<String>, Error> {
        let groups = self.http.list_api_groups().await.map_err(|error| refusal::classify(error, None))?.groups;
        let versions = groups.into_iter().filter(|own| own.name == group).flat_map(|own| own.versions);
        Ok(versions.map(|version| version.group_version).collect())
    }

    /// The kinds of one API version. There are none only if the list of all groups confirms that it is not served.
    async fn discover(&self, api_version: &str) -> Result<Resources, Error> {
        if let Some(known) = self.discovered.borrow().get(api_version) {
            return Ok(known.clone());
        }
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let resources: Resources =
            match kube::discovery::pinned_group(&self.http, &GroupVersion::gv(group, version)).await {
                Ok(found) => found.versioned_resources(version).into(),
                Err(kube::Error::Api(status)) if status.code == 404 && api_version != "v1" => {
                    if self.versions_of(group).await?.iter().any(|served| served == api_version) {
                        return Err(Error::Temporary(format!("it lists {api_version}, and does not serve it")));
                    }
                    Rc::from([])
                }
                Err(error) => return Err(refusal::classify(error, None)),
            };
        self.discovered.borrow_mut().insert(api_version.to_owned(), resources.clone());
        Ok(resources)
    }

    async fn resource_in(&self, api_version: &str, kind: &str) -> Result<Option<(ApiResource, Scope)>, Error> {
        let resources = self.discover(api_version).await?;
        let Some((resource, capabilities)) = resources.iter().find(|(resource, _)| resource.kind == kind) else {
            // Its CRD may be about to be installed, so the answer is not kept.
            self.discovered.borrow_mut().remove(api_version);
            return Ok(None);
        };
        let scope = if capabilities.scope == KubeScope::Cluster { Scope::Cluster } else { Scope::Namespace };
        Ok(Some((resource.clone(), scope)))
    }

    /// With `in_any_version`, an object is found though it was recorded in a version that is no longer served.
    async fn resource(&self, kind: Kind<'_>, in_any_version: bool) -> Result<(ApiResource, Scope), Error> {
        if let Some(found) = self.resource_in(kind.api_version, kind.name).await? {
            return Ok(found);
        }
        let others =
            if in_any_version && !kind.group().is_empty() { self.versions_of(kind.group()).await? } else { Vec::new() };
        for api_version in others.iter().filter(|other| *other != kind.api_version) {
            if let Some(found) = self.resource_in(api_version, kind.name).await? {
                return Ok(found);
            }
        }
        Err(Error::NotServed { kind: kind.group_kind(), api_version: kind.api_version.to_owned() })
    }

    async fn answer(&self, request: &Request, resource: &ApiResource, scope: Scope, limit: Duration) -> Answer {
        let namespace = Some(request.id.namespace.as_str()).filter(|own| scope == Scope::Namespace && !own.is_empty());
        let collection = kube::core::Request::new(DynamicObject::url_path(resource, namespace));
        let failed = |error| refusal::classify(error, Some(request));
        // The items of a list have no `apiVersion` or `kind`, and a metadata-only answer has the wrong ones.
        let live = |mut object: Node| {
            object.set(&["apiVersion"], &resource.api_version);
            object.set(&["kind"], &resource.kind);
            Live::read(object).map_err(|_| Error::Unexpected(format!("a {} cannot be read", resource.kind)))
        };
        let (mut objects, mut next_page) = (Vec::new(), String::new());
        loop {
            let http = to_http(&collection, request, &next_page).map_err(failed)?;
            let body: Node = self.until(limit, async { self.http.request(http).await.map_err(failed) }).await?;
            match request.verb {
                Verb::Delete { .. } => return Ok(Vec::new()),
                Verb::List(_) if body["kind"].text().ends_with("List") => {}
                Verb::List(_) => return Err(Error::Unexpected(format!("it is not a list of {}", resource.kind))),
                _ => return Ok(vec![live(body)?]),
            }
            for item in body["items"].items() {
                objects.push(live(item.clone())?);
            }
            next_page = body["metadata"]["continue"].text().to_owned();
            if next_page.is_empty() {
                return Ok(objects);
            }
        }
    }
}

fn to_http(collection: &kube::core::Request, request: &Request, page: &str) -> kube::Result<http::Request<Vec<u8>>> {
    let (name, dry_run, field_manager) = (&request.id.name, request.is_dry_run, Some(request.manager.to_owned()));
    let post = PostParams { dry_run, field_manager: field_manager.clone() };
    let json = |manifest: &Node| serde_json::to_vec(manifest).map_err(kube::Error::SerdeError);
    let built = match &request.verb {
        Verb::List(labels) => {
            let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
            let params =
                ListParams { label_selector: given(labels), continue_token: given(page), ..Default::default() };
            let params = params.limit(PAGE);
            if request.only_metadata { collection.list_metadata(&params) } else { collection.list(&params) }
        }
        Verb::Get if request.only_metadata => collection.get_metadata(name, &GetParams::default()),
        Verb::Get => collection.get(name, &GetParams::default()),
        Verb::Apply(manifest) => {
            let params = PatchParams { dry_run, ..PatchParams::apply(request.manager).force().validation_strict() };
            collection.patch(name, &params, &Patch::Apply(manifest))
        }
        Verb::Create(manifest) => collection.create(&post, json(manifest)?),
        Verb::Replace(manifest) => collection.replace(name, &post, json(manifest)?),
        Verb::Patch(patch) => {
            let params = PatchParams { dry_run, field_manager, ..Default::default() };
            match patch.get("status") {
                Some(_) => collection.patch_subresource("status", name, &params, &Patch::Merge(patch)),
                None => collection.patch(name, &params, &Patch::Merge(patch)),
            }
        }
        Verb::Delete { uid, resource_version } => {
            let exactly = Preconditions { uid: Some(uid.clone()), resource_version: Some(resource_version.clone()) };
            collection.delete(name, &DeleteParams { dry_run, ..DeleteParams::background().preconditions(exactly) })
        }
    };
    built.map_err(kube::Error::BuildRequest)
}

impl Server for Client {
    fn address(&self) -> &str {
        &self.address
    }

    fn send(&self, requests: &[&Request], limit: Duration) -> Vec<Answer> {
        self.runtime.block_on(async {
            // Each kind is looked up once, before the requests that share it start.
            let mut resources = HashMap::new();
            for request in requests {
                let key = (request.kind(), request.is_read());
                if let std::collections::hash_map::Entry::Vacant(vacant) = resources.entry(key) {
                    vacant.insert(self.until(limit, self.resource(key.0, key.1)).await);
                }
            }
            let answer = async |request: &&Request| {
                let (resource, scope) =
                    resources[&(request.kind(), request.is_read())].as_ref().map_err(Error::clone)?;
                self.answer(request, resource, *scope, limit).await
            };
            stream::iter(requests.iter().map(answer)).buffered(AT_ONCE).collect().await
        })
    }

    fn scope(&self, kind: Kind<'_>, limit: Duration) -> Result<Scope, Error> {
        self.runtime.block_on(self.until(limit, self.resource(kind, true))).map(|(_, scope)| scope)
    }

    fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn sleep(&self, time: Duration) {
        // Sleeping on the runtime lets it notice the connections that close meanwhile.
        self.runtime.block_on(async { tokio::time::sleep(time).await });
    }
}
