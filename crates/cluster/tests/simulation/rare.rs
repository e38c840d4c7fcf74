//! Histories that chance brings only once in thousands, written out so that `cargo test` plays them every time.

use std::cell::RefCell;

use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::{ENFORCED_LEVEL, Kind};

use super::fleets::Fleet;
use super::promises::Command;
use super::run::{End, Invocation, Mishap, run};
use super::world::World;

fn cluster() -> RefCell<World> {
    let mut world = World::new(0);
    world.set_up(true);
    world.into()
}

fn apply(slot: usize, fleet: &Fleet) -> Invocation<'_> {
    Invocation::new(slot, fleet, Command::Apply)
}

#[track_caller]
fn finish(world: &RefCell<World>, invocation: Invocation<'_>) -> String {
    let mut outcome = run(world, invocation);
    if outcome.end == End::Waiting {
        while world.borrow_mut().finish_job() {}
        outcome = run(world, invocation);
    }
    assert_eq!(outcome.end, End::Finished, "{}", outcome.output);
    outcome.output
}

/// Plays `first` once for every few of its requests, with the whole of `second` coming just before that one.
fn interleave(before: &Fleet, first: Invocation<'_>, second: Invocation<'_>) {
    let installed = || {
        let world = cluster();
        finish(&world, apply(0, before));
        world
    };
    for at in (0..run(&installed(), first).requests).step_by(3) {
        let world = installed();
        run(&world, Invocation { mishap: Mishap::Meanwhile(at, &|| drop(run(&world, second))), ..first });
    }
}

#[test]
fn a_teardown_leaves_a_guard_that_another_fleet_has_come_to_share_meanwhile() {
    let [mut going, mut coming] = [Fleet::new("ci", "n", "acme"), Fleet::new("ci", "m", "other")];
    (going.has_guard, coming.has_guard) = (true, true);
    interleave(&going, Invocation::new(0, &going, Command::Teardown), apply(1, &coming));
}

#[test]
fn an_adoption_leaves_what_another_fleet_has_made_meanwhile() {
    let (old, other) = (Fleet::new("ci", "n", "acme"), Fleet::new("two", "n", "other").with_own_names().with_a_role());
    let new = old.clone().with_a_role();
    interleave(&old, Invocation { adopts: true, ..apply(0, &new) }, apply(1, &other));
}

#[test]
fn after_a_restore_a_set_stays_with_the_environment_that_made_it_last() {
    let [mut production, mut staging] = [(); 2].map(|()| Fleet::new("ci", "n", "acme"));
    (production.environment, staging.environment) = (Some("production"), Some("staging"));
    staging.inventory = Some(Kind::CONFIG_MAP.id("n", "staging"));
    let world = cluster();
    finish(&world, apply(0, &production));
    delete_sets(&mut world.borrow_mut());
    (0..5).for_each(|_| world.borrow_mut().reconcile());
    finish(&world, apply(1, &staging));
    world.borrow_mut().restore("n");

    assert_eq!(run(&world, apply(0, &production)).end, End::Refused);
    finish(&world, apply(1, &staging));
}

fn delete_sets(world: &mut World) {
    for set in world.store.of(arc::SET) {
        world.delete("kubectl", &set.id);
    }
}

#[test]
fn a_namespace_that_no_inventory_came_to_record_is_named() {
    let (world, mut fleet) = (cluster(), Fleet::new("ci", "n", "acme"));
    fleet.namespace = "k";
    assert_eq!(run(&world, Invocation { mishap: Mishap::Kill(1, false), ..apply(0, &fleet) }).end, End::Killed);

    fleet.namespace = "n";
    assert!(finish(&world, apply(0, &fleet)).contains("kept Namespace k"));
}

#[test]
fn a_run_waits_for_an_unrecorded_set_that_is_being_deleted() {
    let (world, fleet) = (cluster(), Fleet::new("ci", "n", "acme"));
    for manifest in fleet.desired().in_order() {
        world.borrow_mut().apply("kubectl", &manifest.tree);
    }
    world.borrow_mut().reconcile();
    delete_sets(&mut world.borrow_mut());

    finish(&world, apply(0, &fleet.with_a_runner_renamed()));
}

#[test]
fn a_higher_level_waits_for_the_job_of_an_old_runner() {
    let (world, mut fleet) = (cluster(), Fleet::new("ci", "k", "acme").in_kubernetes_mode());
    finish(&world, apply(0, &fleet));
    (0..3).for_each(|_| world.borrow_mut().reconcile());
    world.borrow_mut().start_job();
    fleet.is_restricted = true;
    let level = || world.borrow().store.get(&Kind::NAMESPACE.id("", "k")).unwrap().label(ENFORCED_LEVEL).to_owned();

    assert_eq!(run(&world, Invocation { has_long_jobs: true, ..apply(0, &fleet) }).end, End::Waiting);
    assert_eq!(level(), "");
    finish(&world, apply(0, &fleet));
    assert_eq!(level(), "restricted");
}

#[test]
fn only_a_given_timeout_ends_a_run_between_deleting_a_set_and_making_it_again() {
    for (has_timeout, end) in [(true, End::Waiting), (false, End::Finished)] {
        let (world, mut fleet) = (cluster(), Fleet::new("ci", "n", "acme"));
        finish(&world, apply(0, &fleet));
        (0..3).for_each(|_| world.borrow_mut().reconcile());
        world.borrow_mut().start_job();
        fleet.organization = "acme-2";
        assert_eq!(run(&world, Invocation { has_timeout, has_long_jobs: true, ..apply(0, &fleet) }).end, end);
    }
}

#[test]
fn a_higher_level_waits_for_a_set_that_could_still_make_an_old_runner() {
    let (world, mut fleet) = (cluster(), Fleet::new("ci", "k", "acme").in_kubernetes_mode());
    finish(&world, apply(0, &fleet));
    fleet.is_restricted = true;

    let output = run(&world, Invocation { mishap: Mishap::Kill(3, false), ..apply(0, &fleet) }).output;
    let level = world.borrow().store.get(&Kind::NAMESPACE.id("", "k")).unwrap().label(ENFORCED_LEVEL).to_owned();
    assert!(output.contains(ENFORCED_LEVEL) && level.is_empty(), "{output}");
}
