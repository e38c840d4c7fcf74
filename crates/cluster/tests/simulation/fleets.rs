//! The fleets of a history, and the edits that people make to them.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use runner_fleet_cluster::Desired;
use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::{Diagnostics, print};
use runner_fleet_core::inspect::plan::Side;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::pipeline::{self, Selection};
use runner_fleet_core::yaml::{Node, node};
use serde_json::{Value as Json, json};

use super::admission::REQUIRED_LABEL;
use super::store::MISSPELT;

pub const VERSIONS: [&str; 2] = ["0.13.1", "0.14.2"];

#[derive(Clone, Default, PartialEq)]
pub struct Runner {
    max: u8,
    is_kubernetes: bool,
    has_account: bool,
    /// Its `runs-on` name.
    label: String,
}

#[derive(Clone, PartialEq)]
pub struct Fleet {
    pub name: &'static str,
    /// Its `metadata.namespace`.
    pub home: &'static str,
    /// That of its runners.
    pub namespace: &'static str,
    pub environment: Option<&'static str>,
    pub inventory: Option<ObjectId>,
    pub organization: &'static str,
    pub version: &'static str,
    pub has_controller: bool,
    pub has_guard: bool,
    pub has_agent: bool,
    /// What its schedule asks for at any time.
    pub scheduled_minimum: Option<u8>,
    pub is_paused: bool,
    /// Whether it has an object that the server refuses.
    pub is_bad: bool,
    runners: BTreeMap<&'static str, Runner>,
    secret: &'static str,
    /// Also whether the Secret has a second key.
    token: u8,
    account_has_role: bool,
    has_quota: bool,
    has_cloud_role: bool,
    has_default_account: bool,
    pub is_restricted: bool,
}

impl Fleet {
    pub fn new(name: &'static str, home: &'static str, organization: &'static str) -> Self {
        let runner = |label: &str| Runner { max: 5, label: label.to_owned(), ..Runner::default() };
        Self {
            name,
            home,
            namespace: home,
            environment: None,
            inventory: None,
            organization,
            version: VERSIONS[1],
            has_controller: false,
            has_guard: false,
            has_agent: false,
            scheduled_minimum: None,
            is_paused: false,
            is_bad: false,
            runners: [("a", runner("a")), ("b", runner("b"))].into(),
            secret: "gh",
            token: 0,
            account_has_role: true,
            has_quota: false,
            has_cloud_role: false,
            has_default_account: false,
            is_restricted: false,
        }
    }

    /// So that it can share a namespace with another.
    pub fn with_own_names(mut self) -> Self {
        self.runners = [("x", self.runners["a"].clone()), ("y", self.runners["b"].clone())].into();
        Self { secret: "gh-2", ..self }
    }

    /// One change that leaves it the same fleet in the same place.
    pub fn edit(&mut self, rng: &mut Rng) {
        if self.has_agent && rng.bool() {
            (self.scheduled_minimum, self.is_paused) =
                (rng.choice([None, Some(0), Some(1), Some(1)]).unwrap(), rng.u8(..6) == 0);
        }
        let key = *rng.choice(self.runners.keys()).unwrap();
        let free = rng.choice(["a", "b", "c", "x"]).filter(|free| !self.runners.contains_key(free));
        let label = format!("l{}", rng.u16(..));
        let runner = self.runners.get_mut(key).unwrap();
        match (rng.u8(..21), free) {
            (0 | 1, _) => runner.max = rng.u8(1..50),
            (2, _) => runner.is_kubernetes ^= true,
            (20, _) => (runner.is_kubernetes, self.is_restricted) = (true, !self.is_restricted),
            (3 | 4, _) => runner.has_account ^= true,
            (5, _) => runner.label = label,
            (6, Some(free)) => drop(self.runners.insert(free, Runner { max: 3, label, ..Runner::default() })),
            // A new name for the same scale set.
            (7, Some(free)) => drop(self.runners.remove(key).map(|runner| self.runners.insert(free, runner))),
            (8, _) if self.runners.len() > 1 => drop(self.runners.remove(key)),
            (9, _) => self.secret = rng.choice(["gh", "gh-2", "gh-3"]).unwrap(),
            (10, _) => self.token += 1,
            (11, _) => self.account_has_role ^= true,
            (12, _) => self.has_quota ^= true,
            (13, _) => self.has_cloud_role ^= true,
            (18, _) => self.has_default_account ^= true,
            (19, _) => self.is_restricted ^= true,
            (14 | 16 | 17, _) if self.has_controller || self.name == "two" => {
                self.version = rng.choice(VERSIONS).unwrap();
            }
            (15, _) if self.organization.starts_with("acme") => {
                self.organization = rng.choice(["acme", "acme-2"]).unwrap();
            }
            _ => self.runners.values_mut().for_each(|runner| runner.max += 1),
        }
    }

    /// A new name for the scale set of the runner `a`.
    pub fn with_a_runner_renamed(mut self) -> Self {
        self.runners = [("c", self.runners["a"].clone()), ("b", self.runners["b"].clone())].into();
        self
    }

    pub fn with_a_role(mut self) -> Self {
        self.runners.values_mut().for_each(|runner| runner.has_account = true);
        self
    }

    pub fn in_kubernetes_mode(mut self) -> Self {
        self.runners.values_mut().for_each(|runner| runner.is_kubernetes = true);
        self
    }

    pub fn relabel_all(&mut self) {
        for runner in self.runners.values_mut() {
            runner.label += "-new";
        }
    }

    pub fn document(&self) -> Json {
        let runner = |(key, runner): (&&str, &Runner)| {
            let mut settings =
                json!({"maxRunners": runner.max, "runsOn": format!("<< vars.prefix >>{}", runner.label)});
            if runner.is_kubernetes {
                settings["containerMode"] = json!("kubernetes");
            }
            if runner.has_account {
                settings["serviceAccountName"] = json!("deployer");
            }
            ((*key).to_owned(), settings)
        };
        let mut keys = json!({"github_token": format!("token-{}", self.token)});
        if self.token % 2 == 1 {
            keys["note"] = json!("second");
        }
        let mut spec = json!({
            "arcVersion": self.version,
            "labels": {REQUIRED_LABEL: "platform"},
            "createNamespaces": self.namespace == "k" || self.has_controller,
            "controller": {"install": self.has_controller},
            "lifecycle": {"guard": self.has_guard},
            "secrets": {self.secret: {"stringData": keys}},
            "serviceAccounts": {"deployer": {"roles": if self.account_has_role { vec!["deploy"] } else { vec![] }}},
            "roles": {"deploy": {}},
            "checks": {"shared-account": "ignore", "credentials-in-jobs": "ignore"},
            "defaults": {"namespace": self.namespace, "githubConfigSecret": self.secret, "vars": {"prefix": ""}, "objects": {}},
            "repositories": {format!("{}/web", self.organization): {"runners": Json::from_iter(self.runners.iter().map(runner))}},
        });
        if self.has_agent {
            spec["agent"] = json!({"image": "runner-fleet:1", "repair": true});
            spec["defaults"]["paused"] = json!(self.is_paused);
        }
        if let Some(minimum) = self.scheduled_minimum {
            spec["defaults"]["schedule"] = json!({"timeZone": "UTC", "windows": {"always": {"minRunners": minimum}}});
        }
        if self.is_restricted {
            spec["defaults"]["podSecurity"] = json!("restricted");
        }
        let objects = &mut spec["defaults"]["objects"];
        if self.has_quota || self.is_bad {
            let spec = if self.is_bad { json!({MISSPELT: 1}) } else { json!({"hard": {"services": "9"}}) };
            objects["quota"] =
                json!({"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "quota"}, "spec": spec});
        }
        if self.has_cloud_role {
            // It has the kind and the name of one of the fleet's own Roles.
            objects["role"] =
                json!({"apiVersion": "iam.services.k8s.aws/v1", "kind": "Role", "metadata": {"name": "deploy"}});
        }
        if self.has_default_account {
            let metadata = json!({"name": "default"});
            objects["default"] = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata, "automountServiceAccountToken": false});
        }
        if let Some(environment) = self.environment {
            spec["environment"] = json!(environment);
            spec["environments"] = json!({"production": {}, "staging": {"defaults": {"vars": {"prefix": "staging-"}}}});
        }
        let metadata = json!({"name": self.name, "namespace": self.home});
        json!({"apiVersion": runner_fleet_core::api::API_VERSION, "kind": runner_fleet_core::api::KIND, "metadata": metadata, "spec": spec})
    }

    /// Most runs are of a fleet that was rendered before.
    pub fn desired(&self) -> Desired {
        const MOST_KEPT: usize = 500;
        thread_local!(static RENDERED: RefCell<HashMap<String, Desired>> = RefCell::default());
        let mut desired = RENDERED.with_borrow_mut(|known| {
            if known.len() > MOST_KEPT {
                known.clear();
            }
            known.entry(self.document().to_string()).or_insert_with(|| self.render()).clone()
        });
        desired.inventory.clone_from(&self.inventory);
        desired
    }

    fn render(&self) -> Desired {
        let mut diagnostics = Diagnostics::default();
        let documents =
            runner_fleet_core::documents::fleets_in("fleet", self.document().to_string().as_bytes(), &mut diagnostics);
        let rendered = pipeline::run(&documents, &Selection::default(), &mut diagnostics);
        let rendered = rendered.unwrap_or_else(|_| panic!("{}", print::text(&diagnostics, false)));
        let mut side = Side::default();
        side.extend(rendered.objects.iter().map(|object| object.manifest()));
        Desired::new(side, rendered.fleets, None)
    }
}

/// ARC's CRDs, with just the fields that tell their age.
pub fn crds(are_old: bool) -> [Node; 4] {
    let newer =
        ["runnerScaleSetLabels", "roleMetadata", "ephemeralRunnerMetadata", "ephemeralRunnerConfigSecretMetadata"];
    let names = ["patchID", "listenerMetrics", "metrics", "vaultConfig"]
        .into_iter()
        .chain(newer.into_iter().filter(|_| !are_old));
    let fields = Node::map(names.map(|name| (name.into(), node!({"type": "object"}))));
    arc::KINDS.map(|kind| {
        let version = node!({"schema": {"openAPIV3Schema": {"properties": {"spec": {"properties": (&fields)}}}}});
        node!({
            "apiVersion": (Kind::CRD.api_version),
            "kind": (Kind::CRD.name),
            "metadata": {"name": (arc::crd_of(kind).name.as_str())},
            "spec": {"group": (arc::GROUP), "names": {"kind": (kind.name)}, "versions": [version]},
        })
    })
}
