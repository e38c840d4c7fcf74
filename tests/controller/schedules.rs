//! The agent as its rendered account, and `apply`, with a busy runner.

use runner_fleet_support::agent::*;
use runner_fleet_support::api::*;
use runner_fleet_support::world::*;
use runner_fleet_support::*;

fn await_idle(world: &World, count: usize) {
    world.until(&format!("{count} runners are idle"), || world.idle_runners("web-small").len() == count);
    world.settle();
}

#[test]
fn the_agent_raises_and_lowers_a_pool_and_no_runner_rolls() {
    let world = World::start("0.14.2");
    world.install(&world.fleet("{agent: {image: registry.example.com/runner-fleet:1}}"));
    let job = world.start_job("web-small");
    let ephemeral_sets =
        || Vec::from_iter(world.api.list(ARC, "ephemeralrunnersets").iter().map(|own| uid(own).to_owned()));
    let before = ephemeral_sets();

    let fleet = world.fleet(SCHEDULED);
    world.install(&fleet);
    for (time, count) in [(BY_DAY, 3), (AT_NIGHT, 1), (BY_DAY, 3)] {
        world.run_agent(&[time]).ok().says(&["minimum set"]);
        await_idle(&world, count);
        assert!(world.is_running(&job));
        world.run_agent(&[time]).ok().prints(&["Nothing is due"]);
    }

    let mut changed = fleet.clone();
    merge(
        &mut changed["spec"]["defaults"],
        &yaml("{maxRunners: 3, schedule: {windows: {office: {to: '07:00', minRunners: 2}}}}"),
    );
    world.tool_apply(&changed, "--yes --wait").ok();
    await_idle(&world, 2);
    changed["spec"]["defaults"]["paused"] = json!(true);
    world.tool_apply(&changed, "--yes --wait").ok();
    await_idle(&world, 0);
    world.tool("status").ok().prints(&["paused"]);
    world.tool_apply(&world.fleet(""), "--yes --wait").ok();
    await_idle(&world, 1);

    assert_eq!(ephemeral_sets(), before);
    world.finish(job);
    world.assert_never_denied();
}

#[test]
fn the_agent_replaces_a_dead_listener_and_does_not_revive_an_outdated_set() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(SCHEDULED));
    world.run_agent(&[AT_NIGHT]).ok();
    await_idle(&world, 1);

    let old = world.children("ephemeralrunnersets", "web-small").remove(0);
    world.kubectl(&format!("delete ephemeralrunnerset {} -n arc-runners", name(&old))).ok();
    world.until("it has a new one", || !world.children("ephemeralrunnersets", "web-small").is_empty());
    world.run_agent(&[AT_NIGHT]).ok().says(&["deleted AutoscalingListener"]);
    world.until("a runner is idle", || world.idle_runners("web-small").len() == 1);
    world.run_agent(&[AT_NIGHT]).ok().says(&["findings cleared"]);

    world.exit(&world.pod(&world.idle_runners("web-small")[0]).unwrap(), OUTDATED);
    world.until("it has gone from GitHub", || world.github.state().scale_sets.is_empty());
    world.run_agent(&[BY_DAY]).ok().says(&["findings recorded: outdated-runner"]);
    // The controller looks at an outdated set whenever it is written to.
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!((world.github.state().scale_sets.len(), world.minimum("web-small")), (0, Some(1)));
}
