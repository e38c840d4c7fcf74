//! The API server over HTTP. Nothing else in the program uses a network or reads a clock for a cluster.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroupList, APIResource, APIResourceList};
use kube::api::{DeleteParams, GetParams, ListParams, Patch, PatchParams, PostParams};
use kube::core::params::Preconditions;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::yaml::Node;
use serde::de::DeserializeOwned;
use tokio::runtime::Runtime;

use super::error::Error;
use super::request::{Request, Verb};
use super::server::{Answer, Scope, Server};
use super::session::Session;
use super::{kubeconfig, pod_account};
use crate::live::Live;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The server itself gives up on a request after as long.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
/// The size of a list's page. It is large, so that the runners of all but the biggest fleets take one request.
const PAGE: u32 = 5000;
const AT_ONCE: usize = 8;

/// A role's name may hold nearly anything, a `?` too.
const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

/// A kind, as one API version serves it.
struct Resource {
    api_version: String,
    details: APIResource,
}

fn root_of(api_version: &str) -> String {
    format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" })
}

pub struct Client {
    runtime: Runtime,
    session: Session,
    address: String,
    start: Instant,
    /// The kinds of each API version.
    discovered: RefCell<HashMap<String, Rc<[APIResource]>>>,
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
        let session = Session::new(config);
        runtime.block_on(async { session.client() }).map_err(|error| error.to_string())?;
        Ok(Self { runtime, session, address, start, discovered: RefCell::default() })
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        self.session.fetch(http::Request::get(path).body(Vec::new()).map_err(invalid)?, None).await
    }

    /// Makes a refusal of the credentials a reason to try again, if a plugin can give new ones.
    fn with_new_credentials<T>(&self, mut answers: Vec<Result<T, Error>>) -> Vec<Result<T, Error>> {
        let is_refused = |answer: &Result<T, Error>| matches!(answer, Err(Error::Unauthorized));
        if answers.iter().any(is_refused) && self.session.renew() {
            for answer in answers.iter_mut().filter(|answer| is_refused(answer)) {
                *answer = Err(Error::Temporary("its credentials have expired".to_owned()));
            }
        }
        answers
    }

    async fn until<T>(&self, limit: Duration, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        let late = |_| Error::Temporary("it does not answer".to_owned());
        tokio::time::timeout(limit.saturating_sub(self.elapsed()).min(REQUEST_TIMEOUT), work).await.map_err(late)?
    }

    /// The versions in which the cluster serves a group, the preferred one first.
    async fn versions_of(&self, group: &str) -> Result<Vec<String>, Error> {
        let groups = self.get::<APIGroupList>("/apis").await?.groups;
        let versions = groups.into_iter().filter(|served| served.name == group).flat_map(|served| served.versions);
        Ok(versions.map(|version| version.group_version).collect())
    }

    /// The kinds of one API version. There are none only if the list of all groups confirms that it is not served.
    async fn discover(&self, api_version: &str) -> Result<Rc<[APIResource]>, Error> {
        if let Some(known) = self.discovered.borrow().get(api_version) {
            return Ok(known.clone());
        }
        let resources: Rc<[_]> = match self.get::<APIResourceList>(&root_of(api_version)).await {
            Ok(found) => found.resources.into(),
            Err(Error::NoSuchPath(_)) if api_version != "v1" => {
                let listed = self.versions_of(Kind::new(api_version, "").group()).await?;
                if listed.iter().any(|served| served == api_version) {
                    return Err(Error::Busy(format!("it lists {api_version}, and does not serve it"), None));
                }
                Rc::from([])
            }
            Err(error) => return Err(error),
        };
        self.discovered.borrow_mut().insert(api_version.to_owned(), resources.clone());
        Ok(resources)
    }

    async fn resource_in(&self, api_version: &str, kind: &str) -> Result<Option<Resource>, Error> {
        let resources = self.discover(api_version).await?;
        let found = resources.iter().find(|resource| resource.kind == kind && !resource.name.contains('/'));
        if found.is_none() {
            // Its CRD may be about to be installed, so the answer is not kept.
            self.discovered.borrow_mut().remove(api_version);
        }
        Ok(found.map(|details| Resource { api_version: api_version.to_owned(), details: details.clone() }))
    }

    /// With `in_any_version`, an object is found though it was recorded in a version that is no longer served.
    async fn resource(&self, kind: Kind<'_>, in_any_version: bool) -> Result<Resource, Error> {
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
        match self.is_about_to_serve(kind).await {
            Ok(true) => Err(Error::Busy(format!("it has a CRD for {}, and does not serve that yet", kind.name), None)),
            Err(error) if error.is_fatal() => Err(error),
            _ => Err(Error::NotServed { kind: kind.group_kind(), api_version: kind.api_version.to_owned() }),
        }
    }

    /// Whether there is a CRD for `kind`. Discovery lists a new one only after some seconds.
    async fn is_about_to_serve(&self, kind: Kind<'_>) -> Result<bool, Error> {
        let collection = format!("{}/customresourcedefinitions", root_of(Kind::CRD.api_version));
        let names = kube::core::Request::new(&collection).list_metadata(&ListParams::default()).map_err(invalid)?;
        let names: Node = self.session.fetch(names, None).await?;
        // A plural may change the last letter.
        let (stem, end) = (kind.name.trim_end_matches('y').to_lowercase(), format!(".{}", kind.group()));
        let names = names["items"].items().iter().map(|crd| crd.metadata().name().text());
        for name in names.filter(|name| name.starts_with(&stem) && name.ends_with(&end)) {
            let crd: Node = self.get(&format!("{collection}/{name}")).await?;
            let is_served = |version: &Node| {
                version["served"].is_true() && kind.api_version.ends_with(&format!("/{}", version["name"].text()))
            };
            let is_refused =
                |condition: &Node| condition["type"].text() == "NamesAccepted" && condition["status"].text() == "False";
            if crd["spec"]["names"]["kind"].text() == kind.name {
                return Ok(crd["spec"]["versions"].items().iter().any(is_served)
                    && crd.metadata().deleted_at().is_null()
                    && !crd["status"]["conditions"].items().iter().any(is_refused));
            }
        }
        Ok(false)
    }

    async fn answer(&self, request: &Request, Resource { api_version, details }: &Resource, limit: Duration) -> Answer {
        let namespace = Some(&request.id.namespace).filter(|namespace| details.namespaced && !namespace.is_empty());
        let place = namespace
            .map(|namespace| format!("/namespaces/{}", utf8_percent_encode(namespace, NOT_IN_PATH)))
            .unwrap_or_default();
        let collection = kube::core::Request::new(format!("{}{place}/{}", root_of(api_version), details.name));
        // The items of a list have no `apiVersion` or `kind`, and a metadata-only answer has the wrong ones.
        let live = |mut object: Node| {
            object.set(&["apiVersion"], api_version);
            object.set(&["kind"], &details.kind);
            Live::read(object).map_err(|_| Error::Unexpected(format!("a {} cannot be read", details.kind)))
        };
        let (mut objects, mut next_page) = (Vec::new(), String::new());
        loop {
            let http = to_http(&collection, request, &next_page)?;
            let body: Node = self.until(limit, self.session.fetch(http, Some(request))).await?;
            match request.verb {
                Verb::Delete { .. } => return Ok(Vec::new()),
                Verb::List(_) if body["kind"].text().ends_with("List") => {}
                Verb::List(_) => return Err(Error::Unexpected(format!("it is not a list of {}", details.kind))),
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

fn invalid(error: impl ToString) -> Error {
    Error::Invalid(error.to_string())
}

fn to_http(collection: &kube::core::Request, request: &Request, page: &str) -> Result<http::Request<Vec<u8>>, Error> {
    // `kube` neither encodes a name nor takes an encoded one, so the real name is put in afterwards.
    let name = "NAME";
    let (dry_run, field_manager) = (request.is_dry_run, Some(request.manager.to_owned()));
    let post = PostParams { dry_run, field_manager: field_manager.clone() };
    let json = |manifest: &Node| serde_json::to_vec(manifest).map_err(invalid);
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
    let mut http = built.map_err(invalid)?;
    let encoded = format!("/{}", utf8_percent_encode(&request.id.name, NOT_IN_PATH));
    *http.uri_mut() = http.uri().to_string().replacen(&format!("/{name}"), &encoded, 1).parse().map_err(invalid)?;
    Ok(http)
}

impl Server for Client {
    fn address(&self) -> &str {
        &self.address
    }

    fn send(&self, requests: &[&Request], limit: Duration) -> Vec<Answer> {
        let answers = self.runtime.block_on(async {
            // Each kind is looked up once, before the requests that share it start.
            let mut resources = HashMap::new();
            for request in requests {
                let key = (request.kind(), request.is_read());
                if let std::collections::hash_map::Entry::Vacant(vacant) = resources.entry(key) {
                    vacant.insert(self.until(limit, self.resource(key.0, key.1)).await);
                }
            }
            let answer = async |request: &&Request| {
                let resource = resources[&(request.kind(), request.is_read())].as_ref().map_err(Error::clone)?;
                self.answer(request, resource, limit).await
            };
            stream::iter(requests.iter().map(answer)).buffered(AT_ONCE).collect().await
        });
        self.with_new_credentials(answers)
    }

    fn scope(&self, kind: Kind<'_>, limit: Duration) -> Result<Scope, Error> {
        let found = self.runtime.block_on(self.until(limit, self.resource(kind, true)));
        let scope = found.map(|resource| if resource.details.namespaced { Scope::Namespace } else { Scope::Cluster });
        self.with_new_credentials(vec![scope]).swap_remove(0)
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
