//! `apply` carries on: after a kill, a failed request, a server that hangs, or another run.

use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::proxy::{Asked, KILL, Verdict};
use runner_fleet_support::*;

use crate::apply::{busy_runner, whole};

const OLD: &str = "{serviceAccounts: {deployer: {roles: [deploy]}}, roles: {deploy: {}},
    defaults: {runners: {big: {serviceAccountName: deployer, containerMode: dind, dind: {mtu: 1400}}}}}";
const NEW: &str = "{defaults: {containerMode: kubernetes, runners: {renamed: {runsOn: big}}}}";

fn writes(asked: &[Asked]) -> usize {
    asked.iter().filter(|own| own.is_write() && own.code != 0).count()
}

/// Applies `spec`, and gives what the cluster and the inventory then have.
fn state(cluster: &Cluster, spec: &str) -> (Vec<String>, usize) {
    cluster.tool_apply(&whole(spec), "--yes").ok();
    let inventory = cluster.get("configmap ci-inventory -n arc-runners");
    let objects = cluster.names("autoscalingrunnersets,serviceaccounts,roles,rolebindings,configmaps");
    (objects, text(&inventory["data"]["objects"]).lines().count())
}

#[test]
fn a_run_that_is_killed_after_any_step_loses_track_of_nothing() {
    let cluster = Cluster::start();
    cluster.folder.write("new.yaml", to_yaml(&whole(NEW)));
    let (after, before) = (state(&cluster, NEW), state(&cluster, OLD));
    for steps in 1.. {
        let kill = |asked: &Asked, earlier: &[Asked]| {
            if asked.is_write() && writes(earlier) == steps { KILL } else { Verdict::Pass }
        };
        let (run, _) = cluster.tool_through("apply new.yaml --yes", kill);
        let has_no_big = !cluster.has("autoscalingrunnerset/web-big autoscalingrunnerset/web-renamed -n arc-runners");
        assert_eq!(run.stdout.contains("Service is stopped"), has_no_big, "{run:?}");
        if steps % 2 == 0 {
            assert_eq!(state(&cluster, NEW), after, "carrying on after {steps} steps");
        }
        assert_eq!(state(&cluster, OLD), before, "going back after {steps} steps");
        if run.code == 0 {
            assert!(steps > 10);
            break;
        }
    }
}

#[test]
fn every_request_may_fail_once() {
    let cluster = Cluster::start();
    cluster.folder.write("new.yaml", to_yaml(&whole(NEW)));
    let after = state(&cluster, NEW);
    state(&cluster, OLD);
    let mut failures = [500, 502, 0, 429, 0].into_iter().cycle();
    let first_time = |asked: &Asked, earlier: &[Asked]| {
        if earlier.iter().any(|own| own.url == asked.url && own.method == asked.method) {
            Verdict::Pass
        } else {
            failures.next().filter(|code| *code != 0).map_or(Verdict::LoseAnswer, Verdict::Answer)
        }
    };
    cluster.tool_through("apply new.yaml --yes", first_time).0.ok().says(&["trying again: it answers 502"]);
    cluster.tool("apply new.yaml --yes").ok().prints(&["up to date"]);
    assert_eq!(state(&cluster, NEW), after);
}

#[test]
fn the_deadline_holds_when_the_server_stops_answering() {
    let cluster = Cluster::start();
    state(&cluster, OLD);
    cluster.folder.write("new.yaml", to_yaml(&whole(NEW)));
    let hang = |_: &Asked, earlier: &[Asked]| if earlier.len() > 3 { Verdict::NeverAnswer } else { Verdict::Pass };
    for command in ["apply", "teardown", "restart"] {
        cluster.tool_through(&format!("{command} new.yaml --yes --timeout 1s"), hang).0.exits(1).says(&["timed out"]);
    }
}

#[test]
fn a_run_that_is_overtaken_stops_at_its_next_step() {
    let cluster = Cluster::start();
    let with_sets = |most: u32| {
        let mut fleet = whole(&format!("{{defaults: {{maxRunners: {most}}}}}"));
        fleet["spec"]["repositories"]["acme/web"]["runners"] =
            (0..20).map(|at| (format!("r{at}"), json!({}))).collect();
        fleet
    };
    let mut first = with_sets(5);
    first["spec"]["defaults"]["runners"] = json!({"extra": {}});
    cluster.tool_apply(&first, "--yes").ok();
    cluster.folder.write("fifty.yaml", to_yaml(&with_sets(50)));
    let overtake = |asked: &Asked, earlier: &[Asked]| {
        if asked.is_write() && writes(earlier) == 4 {
            cluster.tool_apply(&first, "--yes").ok().prints(&["3 restart listener"]);
        }
        Verdict::Pass
    };
    let (run, asked) = cluster.tool_through("apply fifty.yaml --yes", overtake);
    run.exits(1).prints(&["another run has written the inventory"]);
    assert!(writes(&asked) <= 9 && cluster.has("autoscalingrunnerset web-extra -n arc-runners"));
    cluster.tool_apply(&first, "--yes").ok();
    assert!(items(&cluster.get("autoscalingrunnersets -A")["items"]).iter().all(|set| set["spec"]["maxRunners"] == 5));
}

#[test]
fn what_another_tool_creates_meanwhile_is_not_overwritten() {
    let cluster = Cluster::start();
    state(&cluster, "");
    cluster.folder.write("old.yaml", to_yaml(&whole(OLD)));
    let intrude = |asked: &Asked, _: &[Asked]| {
        if asked.is_write() && asked.name() == "deployer" {
            let metadata = json!({"name": "deployer", "namespace": "arc-runners", "labels": {"a": "b"}});
            let account = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata});
            cluster.send("create --field-manager=Terraform", &[account]).ok();
        }
        Verdict::Pass
    };
    cluster.tool_through("apply old.yaml --yes", intrude).0.exits(1).says(&["`Terraform` manages ServiceAccount"]);
    assert_eq!(cluster.get("serviceaccount deployer -n arc-runners")["metadata"]["labels"], json!({"a": "b"}));
}

#[test]
fn a_wait_reads_only_what_it_awaits() {
    let cluster = Cluster::start();
    state(&cluster, "{defaults: {containerMode: kubernetes}}");
    cluster.send("create", &[busy_runner(&cluster.get("autoscalingrunnerset web-small -n arc-runners"))]).ok();
    cluster.folder.write("fleet.yaml", to_yaml(&whole("")));
    let is_poll = |asked: &Asked| asked.url.contains("/ephemeralrunners/busy");
    let end_job = |asked: &Asked, earlier: &[Asked]| {
        if is_poll(asked) && earlier.iter().filter(|own| is_poll(own)).count() == 5 {
            cluster.kubectl("delete ephemeralrunner busy -n arc-runners").ok();
        }
        Verdict::Pass
    };
    let (run, asked) = cluster.tool_through("apply fleet.yaml --yes", end_job);
    run.ok().says(&["waiting for old runners", "deleted ServiceAccount arc-runners/ci-kube-mode"]);
    assert_eq!(asked.iter().skip_while(|own| !is_poll(own)).take_while(|own| is_poll(own)).count(), 6);
}
