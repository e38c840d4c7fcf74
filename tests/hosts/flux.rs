//! Committed manifests under Flux's kustomize-controller. A stand-in for its source-controller serves each commit.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use runner_fleet_support::agent::{BY_DAY, SCHEDULED};
use runner_fleet_support::api::*;
use runner_fleet_support::cluster::{Daemon, crd, secret, writes};
use runner_fleet_support::world::World;
use runner_fleet_support::*;
use sha2::{Digest, Sha256};

use crate::fleets::*;
use crate::programs::{errors_of, provided, start};
use crate::repository::Repository;

const SOURCES: &str = "source.toolkit.fluxcd.io";
const KUSTOMIZATION: &str = "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux-system/kustomizations/runners";

/// Fields are dropped in this order, so Flux stops before what it talks to.
pub struct Flux {
    _controller: Daemon,
    artifacts: Arc<tiny_http::Server>,
    latest: Arc<Mutex<Vec<u8>>>,
    repository: Repository,
    world: World,
}

impl Deref for Flux {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Drop for Flux {
    fn drop(&mut self) {
        self.artifacts.unblock();
        if std::thread::panicking() {
            println!("{}\n{}", self.ready(), errors_of(&self.folder, "flux"));
        }
    }
}

impl Flux {
    /// With the Kustomization that the manual gives.
    pub fn start(version: &'static str) -> Self {
        let world = World::start(version);
        world.install_crds_from(&provided("flux-crds"));
        let sources =
            [("GitRepository", "gitrepositories"), ("OCIRepository", "ocirepositories"), ("Bucket", "buckets")];
        let source_crd = |(kind, plural)| {
            let mut crd = crd(SOURCES, kind);
            merge(
                &mut crd,
                &json!({"metadata": {"name": format!("{plural}.{SOURCES}")}, "spec": {"names": {"plural": plural}}}),
            );
            crd
        };
        world.send("create", &sources.map(source_crd)).ok();
        world.kubectl("wait crd --all --for=condition=Established").ok();
        let page = read("docs/gitops.md");
        let blocks = code_blocks(&page);
        world.apply(&documents(blocks.iter().find(|(_, text)| text.contains("kind: Kustomization")).unwrap().1));
        let line = format!(
            "'{}' --metrics-addr=0 --health-addr=0 --log-level=error",
            provided("kustomize-controller").display()
        );
        let controller = start(&world.folder, "flux", &line);

        let (artifacts, latest) =
            (Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap()), Arc::<Mutex<Vec<u8>>>::default());
        let (server, served) = (artifacts.clone(), latest.clone());
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                // Flux may have been stopped meanwhile.
                let _ = request.respond(tiny_http::Response::from_data(served.lock().unwrap().clone()));
            }
        });
        Self { _controller: controller, artifacts, latest, repository: Repository::start(), world }
    }

    /// Commits a fleet without inline Secrets, and waits until its runners are up.
    #[track_caller]
    pub fn install(&self, fleet: &Value) {
        self.await_applied(&self.commit(fleet));
        self.apply(&[secret("arc-runners", "github-app")]);
        self.settle();
        await_guard(self);
    }

    /// Renders as the manual does, with the CRDs beside the manifests, and gives the revision.
    pub fn commit(&self, fleet: &Value) -> String {
        self.repository.write("runners/fleet.yaml", to_yaml(fleet));
        self.repository.shell("runner-fleet render runners --output-dir clusters/ci/runners --with-secrets").ok();
        for (name, text) in crd_files(fleet) {
            self.repository.write(&format!("clusters/ci/runners/crds/{name}"), text);
        }
        self.publish()
    }

    fn publish(&self) -> String {
        let (revision, archive) =
            (format!("main@sha1:{}", self.repository.commit()), self.folder.path().join("archive"));
        self.repository.shell(&format!("git archive --format=tar.gz --output='{}' HEAD", archive.display())).ok();
        let archive = std::fs::read(archive).unwrap();
        let digest = String::from_iter(Sha256::digest(&archive).iter().map(|byte| format!("{byte:02x}")));
        *self.latest.lock().unwrap() = archive;
        let artifact = json!({"url": format!("http://{}/a.tar.gz", self.artifacts.server_addr()), "path": "a.tar.gz",
            "revision": revision, "digest": format!("sha256:{digest}"), "lastUpdateTime": "2026-01-01T00:00:00Z"});
        self.apply(&[json!({"apiVersion": format!("{SOURCES}/v1"), "kind": "GitRepository",
            "metadata": {"name": "flux-system", "namespace": "flux-system"}, "status": {"artifact": artifact}})]);
        revision
    }

    /// As `flux reconcile` does, in place of waiting for the interval. It returns when Flux has done so.
    #[track_caller]
    pub fn reconcile(&self) {
        let token = fastrand::u64(..).to_string();
        self.api.send(
            "PATCH",
            KUSTOMIZATION,
            &json!({"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": token}}}),
        );
        self.until("Flux has reconciled", || {
            self.status()["lastHandledReconcileAt"] == *token && self.ready()["status"] != "Unknown"
        });
    }

    #[track_caller]
    fn assert_finds_no_drift(&self) {
        let requests = self.requests_of(|| self.reconcile());
        let own = writes(&requests)
            .into_iter()
            .filter(|uri| uri.contains("fieldManager=kustomize-controller") && !uri.contains("flux-system"));
        let (dry_runs, changes): (Vec<_>, Vec<_>) = own.partition(|uri| uri.contains("dryRun"));
        assert_eq!((dry_runs.len() > 5, changes), (true, Vec::new()));
    }

    fn status(&self) -> Value {
        self.api.get(KUSTOMIZATION).unwrap_or_default()["status"].take()
    }

    fn ready(&self) -> Value {
        items(&self.status()["conditions"])
            .iter()
            .find(|condition| condition["type"] == "Ready")
            .cloned()
            .unwrap_or_default()
    }

    #[track_caller]
    pub fn await_applied(&self, revision: &str) {
        self.until("Flux is ready", || {
            self.status()["lastAppliedRevision"] == revision && self.ready()["status"] == "True"
        });
    }
}

#[test]
fn install_change_and_prune() {
    let flux = Flux::start("0.14.2");
    let fleet = with_extra(
        &flux.fleet("{defaults: {containerDefaults: {resources: {limits: {cpu: 0.5, memory: 1024Mi}}}}}"),
        true,
    );
    flux.install(&fleet);
    let (job, extra) = (flux.start_job("web-small"), flux.start_job("web-extra"));
    flux.assert_finds_no_drift();

    let fleet = with_extra(&with_image(&fleet), false);
    flux.await_applied(&flux.commit(&fleet));
    await_runner(&flux, IMAGE, NEW_IMAGE);
    flux.finish(extra);
    flux.until("the removed set has gone", || flux.api.list(ARC, "autoscalingrunnersets").len() == 1);
    assert_eq!(flux.github.state().scale_sets.len(), 1);
    flux.finish(job);
    flux.until("the old runners have gone", || flux.api.list(ARC, "ephemeralrunnersets").len() == 1);

    // Flux prunes the old account before the controller has seen the new set.
    let job = flux.start_job("web-small");
    let revision = flux.commit(&with_account(&fleet, "renamed"));
    await_runner(&flux, ACCOUNT, "renamed");
    flux.until("the guard has refused", || text(&flux.ready()["message"]).contains("still needs this"));
    flux.finish(job);
    flux.await_applied(&revision);
    assert!(!flux.has("serviceaccount ci-runner -n arc-runners"));

    flux.folder.write("fleet.yaml", to_yaml(&with_account(&fleet, "renamed")));
    flux.tool("teardown fleet.yaml --yes").exits(1).says(&["Flux"]);
    flux.api.send("PATCH", KUSTOMIZATION, &json!({"spec": {"suspend": true}}));
    flux.tool("teardown fleet.yaml --yes").ok();
    flux.kubectl("delete kustomization runners -n flux-system").ok();
    flux.assert_clean();
    flux.assert_never_denied();
}

#[test]
fn the_last_runner_of_a_namespace_goes_and_the_namespace_stays() {
    let flux = Flux::start("0.14.2");
    install_bare_controller(&flux);
    let fleet = tenant(&flux, EXTRA_ELSEWHERE);
    flux.await_applied(&flux.commit(&fleet));
    flux.settle();
    let job = start_job_elsewhere(&flux);
    let revision = flux.commit(&with_extra(&fleet, false));
    flux.until("the guard has refused", || text(&flux.ready()["message"]).contains("still needs this"));
    flux.settle();
    flux.reconcile();
    finish_job_elsewhere(&flux, job);
    flux.await_applied(&revision);
    assert_only_the_users_own_is_left_elsewhere(&flux);
}

/// The new version's sets have fields that the old CRDs lack.
#[test]
fn each_upgrade_is_one_commit() {
    let flux = Flux::start("0.13.1");
    flux.install(&flux.fleet(""));
    let (job, set) = (flux.start_job("web-small"), flux.api.list(ARC, "autoscalingrunnersets").remove(0));
    for version in ["0.14.1", "0.14.2"] {
        flux.await_applied(&flux.commit(&flux.fleet(&format!("{{arcVersion: {version}}}"))));
        await_version(&flux, version);
    }
    assert_eq!(uid(&flux.api.list(ARC, "autoscalingrunnersets")[0]), uid(&set));
    flux.finish(job);
    flux.assert_never_denied();
}

#[test]
fn a_scheduled_minimum_is_no_drift_and_outlasts_a_change() {
    let flux = Flux::start("0.14.2");
    let fleet = flux.fleet(SCHEDULED);
    flux.install(&fleet);
    flux.run_agent(&[BY_DAY]).ok();
    flux.assert_finds_no_drift();
    flux.await_applied(&flux.commit(&with_image(&fleet)));
    assert_eq!(flux.minimum("web-small"), Some(3));
    flux.await_applied(&flux.commit(&flux.fleet("{defaults: {minRunners: 2}}")));
    assert_eq!(flux.minimum("web-small"), Some(2));
}

#[test]
fn a_generated_secret_is_rotated_under_a_busy_runner_and_an_unrendered_fleet_prunes_nothing() {
    let flux = Flux::start("0.14.2");
    let commit = |token| {
        flux.repository.write_overlay(&generating(token), "");
        flux.commit(&flux.fleet(""))
    };
    flux.await_applied(&commit("first"));
    flux.settle();
    let (old, job) = (guarded_secret(&flux), flux.start_job("web-small"));
    let revision = commit("second");
    await_other_secret(&flux, &old);
    flux.until("the guard has refused", || text(&flux.ready()["message"]).contains("still needs this"));
    flux.finish(job);
    flux.await_applied(&revision);
    assert!(!flux.has(&format!("secret {old} -n arc-runners")));

    let job = flux.start_job("web-small");
    flux.api.send("PATCH", KUSTOMIZATION, &json!({"spec": {"path": "runners"}}));
    flux.until("the build has failed", || flux.ready()["reason"] == "BuildFailed");
    assert!(!is_terminating(&flux.get(world::THE_SET)));
    flux.finish(job);
    flux.assert_never_denied();
}
