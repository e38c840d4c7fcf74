//! An Application as our command prints it, and the repository that it follows.

use std::ops::Deref;
use std::time::Duration;

use runner_fleet_support::world::World;
use runner_fleet_support::*;

use super::installation::{Installation, Route};
use crate::fleets::{await_guard, crd_files};
use crate::repository::Repository;

pub const NAME: &str = "runner-fleet";
const APPLICATIONS: &str = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications";
/// A set may be Progressing for two minutes, and a retry may then be two minutes away.
const LONGEST_WAIT: Duration = Duration::from_secs(330);

/// Fields are dropped in this order, so Argo CD stops before what it talks to.
pub struct Argo {
    installation: Installation,
    pub repository: Repository,
    route: Route,
    world: World,
}

impl Deref for Argo {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Drop for Argo {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let mut status = self.status();
            let differing = Vec::from_iter(items(&status["resources"]).iter().filter(|own| own["status"] != "Synced"));
            println!("{}", json!([differing, status["health"], status["sync"], status["conditions"]]));
            status["operationState"]["syncResult"]["resources"].take();
            println!("{}\n{}", status["operationState"], Installation::errors(self));
        }
    }
}

impl Argo {
    pub fn start(version: &'static str, route: Route, tracking: &str) -> Self {
        let world = World::start(version);
        let (installation, repository) = (Installation::start(&world, route, tracking), Repository::start());
        let argo = Self { installation, repository, route, world };
        if route == Route::Plugin {
            argo.write_overlay("{}");
        }
        argo
    }

    /// Makes `runners` the example's kustomization, with `overlay` merged over it.
    pub fn write_overlay(&self, overlay: &str) {
        self.repository.write_overlay(overlay, if self.route == Route::Plugin { "examples/argocd" } else { "" });
    }

    /// An Application for the folder `path`, by this installation's route.
    pub fn deploy(&self, path: &str) {
        self.create(NAME, &format!("--path {path}{}", if self.route == Route::Sidecar { " --sidecar" } else { "" }));
    }

    /// Commits the fleet, creates the Application, and waits until the runners are up.
    #[track_caller]
    pub fn install(&self, fleet: &Value) {
        let revision = self.commit(fleet);
        self.deploy("runners");
        self.await_synced(&revision);
        self.settle();
        await_guard(self);
    }

    pub fn create(&self, name: &str, flags: &str) {
        let url = &self.repository.url;
        self.shell(&format!("runner-fleet argocd application --repo {url} --name {name} {flags} | kubectl apply -f -"))
            .ok();
    }

    /// Puts the CRDs of the fleet's version in the next commit, in a folder for an Application of their own.
    pub fn add_crds(&self, fleet: &Value) {
        for (name, text) in crd_files(fleet) {
            self.repository.write(&format!("crds/{name}"), text);
        }
    }

    pub fn commit(&self, fleet: &Value) -> String {
        self.repository.write("runners/fleet.yaml", to_yaml(fleet));
        self.announce(self.repository.commit())
    }

    pub fn revert(&self) -> String {
        self.announce(self.repository.revert())
    }

    /// As the git host's webhook would.
    fn announce(&self, revision: String) -> String {
        self.kubectl("annotate applications --all -n argocd --overwrite argocd.argoproj.io/refresh=normal").ok();
        revision
    }

    pub fn status(&self) -> Value {
        self.status_of(NAME)
    }

    /// Null once it is gone.
    pub fn status_of(&self, name: &str) -> Value {
        self.api.get(&format!("{APPLICATIONS}/{name}")).unwrap_or_default()["status"].take()
    }

    #[track_caller]
    pub fn await_status(&self, what: &str, is_so: impl Fn(&Value) -> bool) {
        self.within(LONGEST_WAIT, what, || is_so(&self.status()));
    }

    /// The second has begun after this call.
    #[track_caller]
    pub fn await_two_comparisons(&self) {
        for _ in 0..2 {
            let last = self.status()["reconciledAt"].take();
            self.await_status("it has compared again", |status| status["reconciledAt"] != last);
        }
    }

    /// Synced and Healthy, with no sync under way.
    #[track_caller]
    pub fn await_synced(&self, revision: &str) {
        self.await_status("it is Synced and Healthy", |status| {
            is_synced(status) && status["sync"]["revision"] == revision
        });
    }

    /// Waits until a sync has failed with `words`.
    #[track_caller]
    pub fn await_failure(&self, words: &str) {
        self.await_status(&format!("a sync fails with {words}"), |status| {
            status["operationState"].to_string().contains(words)
        });
    }

    /// Waits until the UI would show an object of `kind` with `health`, and `words` in its message.
    #[track_caller]
    pub fn await_node(&self, application: &str, kind: &str, health: &str, words: &str) {
        let is_it = |node: &Value| {
            node["kind"] == kind
                && node["health"]["status"] == health
                && text(&node["health"]["message"]).contains(words)
        };
        self.until(&format!("a {kind} is {health}: {words}"), || self.installation.tree(application).iter().any(is_it));
    }
}

pub fn is_synced(status: &Value) -> bool {
    status["sync"]["status"] == "Synced"
        && status["health"]["status"] == "Healthy"
        && status["operationState"]["phase"] == "Succeeded"
}
