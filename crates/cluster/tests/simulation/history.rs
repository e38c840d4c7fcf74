//! One seeded history: two fleets, their edits, the commands that people run, and all else that happens to a cluster.

use std::cell::RefCell;
use std::collections::BTreeMap;

use runner_fleet_cluster::PART_BYTES;
use runner_fleet_cluster::live::Live;
use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::Kind;

use super::fleets::Fleet;
use super::intruders::TERRAFORM;
use super::promises::Command;
use super::run::{End, Invocation, Mishap, Outcome, land, run};
use super::world::World;

const MOST_EVENTS: usize = 12;

/// What the second fleet is to the first.
#[derive(Clone, Copy, PartialEq)]
enum Neighbour {
    None,
    /// Another name in the same namespace, so that their objects collide.
    Rival,
    /// The same name in another namespace.
    Namesake,
    /// The same file with another `--env`.
    Environment,
}

pub struct History {
    pub world: RefCell<World>,
    /// Whether it keeps to what a test can repeat on a real server: one thing at a time.
    is_replayable: bool,
    neighbour: Neighbour,
    part_bytes: usize,
    /// As they stand in git.
    fleets: [Fleet; 2],
    /// As each was last applied to the end, unless a run has changed something since.
    applied: [Option<Fleet>; 2],
    /// The first fleet before a rename or a move that is not fully applied yet. No other edit is mixed with one.
    unmoved: Option<Fleet>,
    pub ends: BTreeMap<End, usize>,
}

impl History {
    pub fn new(seed: u64, is_replayable: bool) -> Self {
        let mut world = World::new(seed);
        let rng = &mut world.rng;
        let neighbour = rng
            .choice([Neighbour::None, Neighbour::None, Neighbour::Rival, Neighbour::Namesake, Neighbour::Environment])
            .unwrap();
        let mut first = Fleet::new("ci", "n", "acme");
        (first.has_controller, first.has_guard) = (neighbour != Neighbour::Environment && rng.bool(), rng.u8(..8) == 0);
        let mut second = match neighbour {
            Neighbour::Namesake => Fleet::new("ci", "m", "other"),
            Neighbour::Environment => first.clone(),
            _ if rng.bool() => Fleet::new("two", "n", "other"),
            _ => Fleet::new("two", "n", "other").with_own_names(),
        };
        second.has_guard = first.has_guard;
        if neighbour == Neighbour::Namesake && rng.u8(..4) > 0 {
            second.inventory = second.desired().addresses().pop();
        }
        if neighbour == Neighbour::Environment {
            (first.environment, second.environment) = (Some("production"), Some("staging"));
            second.namespace = rng.choice(["n", "m"]).unwrap();
            second.inventory = rng.bool().then(|| Kind::CONFIG_MAP.id("n", "staging"));
        }
        let part_bytes = if is_replayable || rng.u8(..4) > 0 { PART_BYTES } else { 400 };
        world.set_up(!first.has_controller);
        if !is_replayable {
            world.add_rules();
        }
        let (fleets, ends) = ([first, second], BTreeMap::new());
        Self {
            world: world.into(),
            is_replayable,
            neighbour,
            part_bytes,
            fleets,
            applied: [None, None],
            unmoved: None,
            ends,
        }
    }

    /// The first fleet has an agent, which runs between the other events.
    pub fn with_an_agent(mut self) -> Self {
        self.fleets[0].has_agent = true;
        self
    }

    fn roll(&self, sides: usize) -> usize {
        self.world.borrow_mut().rng.usize(..sides)
    }

    fn slot(&self) -> usize {
        usize::from(self.neighbour != Neighbour::None && self.roll(3) == 0)
    }

    pub fn play(&mut self) {
        if self.neighbour != Neighbour::Environment && self.roll(6) == 0 {
            // Until now, kubectl has applied the fleet.
            self.fleets[0]
                .desired()
                .in_order()
                .iter()
                .for_each(|own| self.world.borrow_mut().apply("kubectl", &own.tree));
        } else {
            if self.neighbour == Neighbour::None && self.roll(4) == 0 {
                self.world.get_mut().install_with_helm(&self.fleets[0]);
                run(&self.world, Invocation { adopts: true, ..self.invocation(0, &self.fleets[0], Command::Apply) });
            }
            self.command(0, Command::Apply);
        }
        if self.roll(2) == 0 {
            self.world.get_mut().let_controller_delete_sets();
        }
        // A fault that a short history shows is easier to read.
        let events = if self.is_replayable { MOST_EVENTS } else { 1 + self.roll(MOST_EVENTS) };
        for _ in 0..events {
            self.settle();
            if self.fleets[0].has_agent && self.roll(2) == 0 {
                self.command(0, Command::Agent);
            }
            let slot = self.slot();
            match self.roll(16) {
                0..6 => {
                    self.edit(slot);
                    self.command(slot, Command::Apply);
                }
                6 | 7 => self.command(slot, Command::Apply),
                8 => self.command(slot, Command::Teardown),
                9 if !self.is_replayable => self.command(slot, [Command::Restart, Command::Doctor][self.roll(2)]),
                10 | 11 => _ = self.world.borrow_mut().intrude(),
                12 => _ = self.world.borrow_mut().finish_job(),
                13 => self.world.borrow_mut().untrack(),
                _ => self.world.borrow_mut().start_job(),
            }
        }
        if !self.is_replayable {
            self.check_that_it_converges();
        }
    }

    fn settle(&self) {
        for _ in 0..self.roll(4) {
            self.world.borrow_mut().reconcile();
        }
    }

    fn edit(&mut self, slot: usize) {
        let (choice, is_clean) = (self.roll(12), self.applied[0].as_ref() == Some(&self.fleets[0]));
        let (fleet, rng) = (&mut self.fleets[slot], &mut self.world.get_mut().rng);
        if slot == 0 && self.unmoved.is_some() {
            // The change is reverted.
            if let Some(old) = self.unmoved.as_mut().filter(|_| choice < 4) {
                std::mem::swap(old, fleet);
            }
        } else if slot == 0 && is_clean && choice < 4 {
            self.unmoved = Some(fleet.clone());
            // A rename or a move keeps the inventory's address, by naming it. Some users forget that.
            let address = fleet.desired().addresses().remove(0);
            match choice {
                0 if self.neighbour != Neighbour::Environment => {
                    fleet.name = if fleet.name == "ci" { "runners" } else { "ci" }
                }
                _ => fleet.namespace = if fleet.namespace == "n" { "k" } else { "n" },
            }
            if choice != 1 {
                fleet.inventory = Some(address);
            }
            if choice == 3 && self.neighbour == Neighbour::None {
                fleet.relabel_all();
            }
        } else {
            fleet.is_bad = choice == 4;
            for _ in 0..rng.u8(1..3) {
                fleet.edit(rng);
            }
        }
    }

    fn invocation<'a>(&self, slot: usize, fleet: &'a Fleet, command: Command) -> Invocation<'a> {
        // With a fleet of the same name beside it, these flags would say that the other one is meant.
        let has_own_name = matches!(self.neighbour, Neighbour::None | Neighbour::Rival);
        let has_crds = command == Command::Apply && fleet.has_controller && self.roll(3) > 0;
        Invocation {
            adopts: matches!(command, Command::Apply | Command::Teardown) && has_own_name && self.roll(4) == 0,
            allows_replace: command == Command::Apply && has_own_name && self.roll(2) == 0,
            crds: has_crds.then(|| self.roll(6) == 0 && !self.is_replayable),
            part_bytes: self.part_bytes,
            is_lively: !self.is_replayable,
            has_timeout: self.is_replayable || self.roll(3) > 0,
            has_long_jobs: self.roll(3) == 0,
            ..Invocation::new(slot, fleet, command)
        }
    }

    fn command(&mut self, slot: usize, command: Command) {
        let fleet = self.fleets[slot].clone();
        // A second run at once is of the other fleet, or of a later commit of this one.
        let other_slot = self.slot();
        let mut later = self.fleets[other_slot].clone();
        if other_slot == 1 || self.unmoved.is_none() {
            later.edit(&mut self.world.get_mut().rng);
        }
        let mut second = self.invocation(other_slot, &later, Command::Apply);
        second.mishap = [Mishap::None, Mishap::Kill(self.roll(6), false)][self.roll(2)];
        let second_outcome = RefCell::new(None);
        let run_second = || *second_outcome.borrow_mut() = Some(run(&self.world, second));
        let intrude = || _ = self.world.borrow_mut().intrude();
        let at = self.roll(120);
        let mishap = match self.roll(14) {
            0 | 1 => Mishap::Kill(self.roll(10), !self.is_replayable && self.roll(2) == 0),
            _ if self.is_replayable => Mishap::None,
            2 | 3 => Mishap::Blip(at, self.roll(2) == 0),
            4 => Mishap::Forbidden(at),
            5 => Mishap::Hang(at),
            6 => Mishap::Meanwhile(at, &intrude),
            7 | 8 => Mishap::Meanwhile(at, &run_second),
            _ => Mishap::None,
        };
        let outcome = run(&self.world, Invocation { mishap, ..self.invocation(slot, &fleet, command) });
        self.note(slot, command, &outcome);
        if let Some(outcome) = second_outcome.take() {
            self.fleets[other_slot] = later;
            self.note(other_slot, Command::Apply, &outcome);
            self.applied[other_slot] = None;
        }
    }

    fn note(&mut self, slot: usize, command: Command, outcome: &Outcome) {
        *self.ends.entry(outcome.end).or_default() += 1;
        if outcome.end == End::Finished && command == Command::Apply {
            self.applied[slot] = Some(self.fleets[slot].clone());
            self.unmoved.take_if(|_| slot == 0);
        } else if outcome.writes > 0 {
            self.applied[slot] = None;
        }
    }

    /// Once nothing is in its way, one run finishes the job, and the next has nothing to do.
    fn check_that_it_converges(&mut self) {
        let world = self.world.get_mut();
        land(world);
        world.untrack();
        world.delete(TERRAFORM, &Kind::QUOTA.id("k", "sets"));
        while world.finish_job() {}
        let mut fleet = self.fleets[0].clone();
        fleet.is_bad = false;
        let is_alone = self.neighbour == Neighbour::None;
        let mut invocation = Invocation {
            adopts: is_alone,
            allows_replace: is_alone,
            crds: fleet.has_controller.then_some(false),
            has_timeout: true,
            has_long_jobs: false,
            ..self.invocation(0, &fleet, Command::Apply)
        };
        let mut outcome = run(&self.world, invocation);
        // A fleet that has moved, or has another name, is told to name its inventory.
        let mut advised = fleet.clone();
        if let Some((_, advice)) = outcome.output.split_once(", add `--inventory ")
            && is_alone
        {
            let (namespace, name) = advice.split('`').next().unwrap().split_once('/').unwrap();
            advised.inventory = Some(Kind::CONFIG_MAP.id(namespace, name));
            invocation.fleet = &advised;
            outcome = run(&self.world, invocation);
        }
        // Jobs go on starting while it runs.
        for _ in 0..5 {
            if outcome.end == End::Waiting {
                while self.world.get_mut().finish_job() {}
                outcome = run(&self.world, invocation);
            }
        }
        // A set of Helm's that the fleet has renamed or dropped before adopting it is for the user to delete.
        let errors = String::from_iter(outcome.output.lines().filter(|line| line.starts_with("error")));
        let is_in_the_way = |set: &Live| {
            set.fleet().is_none() && errors.contains(&set.id.to_string()) && !errors.contains("Helm manages")
        };
        let has_reason = !is_alone || self.world.get_mut().store.of(arc::SET).iter().any(is_in_the_way);
        assert!(
            outcome.end == End::Finished || outcome.end == End::Refused && has_reason,
            "promise 5: the last run does not finish"
        );
        if outcome.end == End::Finished {
            invocation.is_lively = false;
            let again = run(&self.world, invocation);
            assert!(
                again.writes == 0 || outcome.output.contains("needs"),
                "promise 1: the run after the last has work to do"
            );
        }
    }
}
