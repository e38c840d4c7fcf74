//! Histories that chance brings only once in thousands, written out so that `cargo test` plays them every time.

use std::cell::RefCell;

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
    let outcome = run(world, invocation);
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
