//! `teardown`, the guard, and Argo CD's pruning.

use runner_fleet_support::api::*;
use runner_fleet_support::argocd::sync;
use runner_fleet_support::world::*;
use runner_fleet_support::*;

#[test]
fn teardown_waits_for_a_busy_runner_and_the_guard_refuses_the_wrong_order() {
    let world = World::start("0.14.2");
    let in_group =
        |group| world.fleet(&format!("{{organizations: {{acme: {{runnerGroup: {group}, runners: {{a: {{}}}}}}}}}}"));
    world.install(&in_group("one"));
    // This leaves a listener that the controller will never remove.
    world.install(&in_group("two"));
    let job = world.start_job("web-small");
    let needed =
        [DEPLOYMENT, "namespace arc-systems", "role ci-manager -n arc-runners", "secret github-app -n arc-runners"];
    assert!(needed.iter().all(|what| world.guards(what)));

    world.tool("teardown fleet.yaml --yes --timeout 15s").exits(1).says(&["busy runners: 1", "running a job"]);
    assert!(needed.iter().chain(&["serviceaccount ci-runner -n arc-runners"]).all(|what| world.guards(what)));
    world.tool("doctor fleet.yaml --fix --force").ok();
    world.finish(job);
    world.tool("teardown fleet.yaml --yes").ok().prints(&["The fleet is gone"]);
    world.assert_clean();
    world.assert_never_denied();
}

#[test]
fn our_application_prunes_without_killing_a_job() {
    let world = World::start("0.14.2");
    let ours = run(&["argocd", "application", "--repo=r", "--path=p"], "").objects().remove(0);
    let only_other = world.fleet("{defaults: {runners: {other: {}, small: {enabled: false}}}}");
    let both = world.install(&world.fleet("{defaults: {runners: {other: {}}}}"));
    let (spared, killed) = (world.start_job("web-small"), world.start_job("web-other"));
    let kubectl = |line: &str, objects: &[Value]| world.send(line, objects);
    sync(&ours, &both, &run(&["render", "-"], only_other.to_string()).objects(), &kubectl).unwrap();
    world.until("its idle runner has gone", || world.idle_runners("web-small").is_empty());

    // Argo CD's default, for comparison.
    sync(&json!({}), &[find(&both, SET, "web-other").clone()], &[], &kubectl).unwrap();
    world.until("a foreground deletion has killed the job", || world.pod(&killed.runner).is_none());
    assert!(is_terminating(&world.get(THE_SET)));
    world.finish(spared);
}

#[test]
fn a_sync_that_renames_the_secret_and_the_account_waits_for_the_job() {
    let world = World::start("0.14.2");
    let named = |name: &str| {
        world.fleet(&format!(
            "{{secrets: {{{name}: {{stringData: {{github_token: t}}}}}}, serviceAccounts: {{{name}: {{}}}},
              defaults: {{githubConfigSecret: {name}, serviceAccountName: {name}}}}}"
        ))
    };
    let application = run(&["argocd", "application", "--repo=r", "--path=p"], "").objects().remove(0);
    let (old, new) = (world.install(&named("old")), run(&["render", "-"], named("new").to_string()).objects());
    let job = world.start_job("web-small");
    // A wave waits until its sets are healthy.
    let kubectl = |line: &str, objects: &[Value]| {
        let run = world.send(line, objects);
        of_kind(objects, SET).take(1).for_each(|_| world.settle());
        run
    };
    assert!(sync(&application, &old, &new, &kubectl).unwrap_err().contains("still needs this"));
    assert_eq!(world.idle_runners("web-small")[0]["spec"]["githubConfigSecret"], "new");
    world.finish(job);
    world.until("a retry succeeds", || sync(&application, &old, &new, &kubectl).is_ok());
    assert!(!world.has("secret/old serviceaccount/old -n arc-runners"));
}
