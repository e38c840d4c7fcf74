//! `kpt live`, with a busy runner.

use runner_fleet_support::api::*;
use runner_fleet_support::world::World;
use runner_fleet_support::*;

use super::{kpt, local, render, write_package};
use crate::fleets::*;

/// The manual's command that starts with `words`, on the package `runners`.
fn as_in_the_manual(folder: &Folder, words: &str) -> Run {
    let page = read("docs/kustomize.md");
    let line = page.lines().find(|line| line.starts_with(words)).unwrap();
    kpt(folder, line.trim_start_matches("kpt "))
}

fn apply(world: &World, fleet: &Value) -> Run {
    world.folder.write("runners/fleet.yaml", local(fleet));
    render(&world.folder).ok();
    as_in_the_manual(&world.folder, "kpt live apply")
}

fn start(world: &World, fleet: &Value) {
    write_package(&world.folder, fleet);
    as_in_the_manual(&world.folder, "kpt live init").ok();
}

#[test]
fn no_prune_takes_what_a_job_uses() {
    let world = World::start("0.14.2");
    let with_class = |class: &str| {
        format!("{{defaults: {{containerMode: kubernetes, job: {{pod: {{priorityClassName: {class}}}}}}}}}")
    };
    let fleet = whole(&world, &with_class("low"));
    start(&world, &fleet);
    apply(&world, &fleet).ok();
    world.settle();
    await_guard(&world);

    let renamed = with_account(&fleet, "renamed");
    let reclassed = edited(&renamed, &with_class("high"));
    for (next, kind) in
        [(&renamed, "serviceaccounts"), (&reclassed, "configmaps"), (&with_secret(&reclassed, "renamed"), "secrets")]
    {
        let own = || {
            Vec::from_iter(
                world
                    .names(&format!("{kind} -l runnerfleet.dev/fleet"))
                    .into_iter()
                    .filter(|name| name.starts_with("arc-runners/")),
            )
        };
        let (job, old) = (world.start_job("web-small"), own());
        apply(&world, next).exits(3).prints(&["still needs this"]);
        world.settle();
        assert!(old.iter().all(|name| own().contains(name)), "{kind}");
        world.finish(job);
        world.until("the old runners have gone", || world.api.list(ARC, "ephemeralrunnersets").len() == 1);
        apply(&world, next).ok();
        assert!(old.iter().any(|name| !own().contains(name)) && own().len() == old.len(), "{kind}");
        world.settle();
    }
    world.assert_never_denied();
}

#[test]
fn the_last_runner_of_a_namespace_goes_and_the_namespace_stays() {
    let world = World::start("0.14.2");
    install_bare_controller(&world);
    let fleet = tenant(&world, EXTRA_ELSEWHERE);
    start(&world, &fleet);
    apply(&world, &fleet).ok();
    world.settle();
    let job = start_job_elsewhere(&world);
    let folder = &world.folder;
    folder.write("runners/fleet.yaml", local(&with_extra(&fleet, false)));
    render(folder).ok();
    std::thread::scope(|scope| {
        let applying = scope.spawn(|| as_in_the_manual(folder, "kpt live apply"));
        finish_job_elsewhere(&world, job);
        applying.join().unwrap().ok();
    });
    assert_only_the_users_own_is_left_elsewhere(&world);
}

#[test]
fn destroy_waits_for_the_job() {
    let world = World::start("0.14.2");
    let fleet = whole(&world, "{environments: {production: {}}}");
    start(&world, &fleet);
    world.folder.write(
        "runners/environment.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: runner-fleet}, data: {environment: production}}",
    );
    // The changelog's step for a package that chose its environment with a ConfigMap among its items.
    render(&world.folder).exits(1).says(&["`configPath`"]);
    let kptfile =
        world.folder.read("runners/Kptfile").replace("configPath: fleet.yaml", "configPath: environment.yaml");
    world.folder.write("runners/Kptfile", kptfile);
    apply(&world, &fleet).ok();
    world.settle();
    assert!(!world.has("configmap runner-fleet -n default"));

    let job = world.start_job("web-small");
    let folder = &world.folder;
    std::thread::scope(|scope| {
        let destroying = scope.spawn(|| as_in_the_manual(folder, "kpt live destroy"));
        world.until("the idle runner has gone", || world.api.list(ARC, "ephemeralrunners").len() == 1);
        assert!(!destroying.is_finished());
        world.finish(job);
        destroying.join().unwrap().ok();
    });
    world.assert_clean();
}

#[test]
fn a_claim_that_waits_for_its_first_pod_does_not_hold_up_the_sets() {
    let world = World::start("0.14.2");
    start(&world, &with_claim(&whole(&world, "{}")));
    // The mark that lets setters reach the fleet.
    let marked = world.folder.read("runners/fleet.yaml").replace("local-config: 'true'", "local-config: ''");
    assert!(marked.contains("local-config: ''"));
    world.folder.write("runners/fleet.yaml", marked);
    render(&world.folder).ok();
    kpt(&world.folder, "live apply runners --server-side --reconcile-timeout=20s");
    await_runner(&world, SECRET, "github-app");
}
