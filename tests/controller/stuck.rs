//! The states in which the controller leaves a set without service, and the commands that bring it back.

use runner_fleet_support::api::*;
use runner_fleet_support::world::*;
use runner_fleet_support::*;

fn listener(world: &World) -> Option<Value> {
    world.children("autoscalinglisteners", "web-small").into_iter().find(|listener| world.pod(listener).is_some())
}

#[test]
fn under_eventual_updates_each_command_brings_the_listener_back() {
    let world = World::start("0.14.2");
    let fleet = |most: u8| {
        world.fleet(&format!(
            "{{checks: {{eventual-with-minimum: warn}}, controller: {{flags: {{updateStrategy: eventual}}}},
              defaults: {{maxRunners: {most}}}}}"
        ))
    };
    world.install(&fleet(5));
    let first = listener(&world).unwrap();
    world.tool("restart fleet.yaml --yes").ok();
    assert_ne!(uid(&listener(&world).unwrap()), uid(&first));
    world.settle();
    world.tool_apply(&fleet(8), "--yes").ok().prints(&["Service stops"]).says(&["eventual-with-minimum"]);
    assert_eq!(listener(&world).unwrap()["spec"]["maxRunners"], 8);
    world.settle();

    let job = world.start_job("web-small");
    world.apply_fleet("fleet.yaml", &fleet(9));
    world.until("it is withheld", || world.tool("status").stdout.contains("idle runners stay for ever"));
    world.tool("doctor --fix").exits(1).prints(&["listener-withheld", "jobs are running"]);
    world.finish(job);
    world.settle();
    world.tool("doctor").ok();
}

#[test]
fn an_outdated_set_is_revived() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    for command in ["doctor --fix", "restart fleet.yaml --yes"] {
        world.exit(&world.pod(&world.idle_runners("web-small")[0]).unwrap(), OUTDATED);
        world.until("it has gone from GitHub", || world.github.state().scale_sets.is_empty());
        world.tool("doctor").exits(1).prints(&["outdated-runner", "`doctor --fix` revives"]);
        world.tool("apply fleet.yaml").ok().prints(&["is out of service"]);
        world.tool(command).ok().says(&["revived"]);
        world.settle();
        assert_eq!(world.github.state().scale_sets.len(), 1);
    }
}

/// The controller makes the pod again at once, unless that is refused.
#[test]
fn a_runner_that_has_lost_its_pod_is_deleted_and_no_other() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    let (kept, lost) = (world.start_job("web-small"), world.start_job("web-small"));
    world.kubectl("create quota full -n arc-runners --hard=pods=1").ok();
    world.until("the quota counts", || world.get("quota full -n arc-runners")["status"]["used"].is_object());
    world.kubectl(&format!("delete pod {} -n arc-runners", name(&lost.runner))).ok();
    world.tool("status").ok().prints(&["lost-runner", &format!("{} has a job and no pod", name(&lost.runner))]);
    world.github.state().busy.remove(&lost.runner["status"]["runnerId"].as_u64().unwrap());
    world.tool("doctor --fix").says(&[&format!("deleted EphemeralRunner arc-runners/{}", name(&lost.runner))]);
    world.until("it has gone", || world.api.get(&path(ARC, "ephemeralrunners", &lost.runner)).is_none());
    world.finish(kept);
}

#[test]
fn waiting_replaces_a_dead_listener_also_of_a_set_that_has_not_changed() {
    let world = World::start("0.14.2");
    let fleet = |most: u8| world.fleet(&format!("{{defaults: {{runners: {{other: {{maxRunners: {most}}}}}}}}}"));
    world.install(&fleet(1));
    world.tool("apply fleet.yaml --yes").ok();
    let old = world.children("ephemeralrunnersets", "web-small").remove(0);
    world.kubectl(&format!("delete ephemeralrunnerset {} -n arc-runners", name(&old))).ok();
    world.until("it has a new one", || !world.children("ephemeralrunnersets", "web-small").is_empty());
    world.tool_apply(&fleet(2), "--yes --wait").ok().says(&["fixed: deleted AutoscalingListener"]);
    assert_eq!(world.idle_runners("web-small").len(), 1);
}
