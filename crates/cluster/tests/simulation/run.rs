//! Runs one command, by the product's own code, against the simulated cluster and with some mishap on the way.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;
use runner_fleet_cluster::agent::{self, Sets, Task};
use runner_fleet_cluster::api::{Answer, Cluster, Deadline, Error, Request, Scope, Server, Verb};
use runner_fleet_cluster::apply::{self, Goal, Options};
use runner_fleet_cluster::doctor::{self, Repairs};
use runner_fleet_cluster::live::Live;
use runner_fleet_cluster::{Ending, PART_BYTES, restart};
use runner_fleet_core::api::key as ours;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use serde_json::json;

use super::controller::is_busy;
use super::fleets::{self, Fleet};
use super::promises::{Command, Witness, is_inventory, provisions};
use super::store::START;
use super::world::World;

const TIMEOUT: Duration = Duration::from_secs(20);
/// "Within a few seconds."
const OVERRUN: Duration = Duration::from_secs(4);
/// A run that still waits by then is stopped by its user.
const INTERRUPTION: Duration = Duration::from_secs(300);
const LONG_JOB: Duration = Duration::from_secs(60);
const LATENCY: Duration = Duration::from_millis(1);

/// Each but a kill comes at the request of that number.
#[derive(Clone, Copy, Default)]
pub enum Mishap<'a> {
    #[default]
    None,
    /// After this many writes. With the flag, one more write is on its way, and arrives during the next run.
    Kill(usize, bool),
    /// A few requests fail for the moment. With the flag, they take effect and their answers are lost.
    Blip(usize, bool),
    Forbidden(usize),
    /// From then on, nothing is answered.
    Hang(usize),
    /// Another tool writes, or another command runs.
    Meanwhile(usize, &'a dyn Fn()),
}

#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub slot: usize,
    pub fleet: &'a Fleet,
    pub command: Command,
    pub adopts: bool,
    pub allows_replace: bool,
    /// Whether `--crds` is given, and whether those are too old.
    pub crds: Option<bool>,
    pub part_bytes: usize,
    /// Whether the controller acts, and jobs start and end, while it runs.
    pub is_lively: bool,
    /// Whether `--timeout` is given. Otherwise the same time is the default deadline.
    pub has_timeout: bool,
    /// Whether the running jobs outlast that time.
    pub has_long_jobs: bool,
    pub mishap: Mishap<'a>,
}

impl<'a> Invocation<'a> {
    /// With no flag and no mishap.
    pub fn new(slot: usize, fleet: &'a Fleet, command: Command) -> Self {
        let (adopts, allows_replace, crds, has_long_jobs, mishap) = Default::default();
        Self {
            slot,
            fleet,
            command,
            adopts,
            allows_replace,
            crds,
            part_bytes: PART_BYTES,
            is_lively: true,
            has_timeout: true,
            has_long_jobs,
            mishap,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Finished,
    Refused,
    Waiting,
    Killed,
    Overtaken,
    Failed,
}

pub struct Outcome {
    pub end: End,
    pub output: String,
    pub writes: usize,
    pub requests: usize,
}

struct Link<'a> {
    world: &'a RefCell<World>,
    invocation: Invocation<'a>,
    witness: RefCell<Witness<'a>>,
    /// Its place in [`World::unseen`].
    depth: usize,
    elapsed: Cell<Duration>,
    requests: Cell<usize>,
    writes: RefCell<Vec<String>>,
    /// Those that it has made after another run has written its inventory.
    late_writes: Cell<usize>,
    /// Whether something else has happened since it last read the inventories. No request can be made on condition
    /// that another object is unchanged, so the step that it has just decided on goes out regardless.
    is_past_the_fence: Cell<bool>,
    is_dead: Cell<bool>,
}

impl Link<'_> {
    fn answer(&self, request: &Request, limit: Duration) -> Answer {
        let number = self.requests.replace(self.requests.get() + 1);
        let is_write = !request.is_read() && !request.is_dry_run;
        self.elapsed.set(self.elapsed.get() + LATENCY);
        match self.invocation.mishap {
            _ if self.is_dead.get() || self.elapsed.get() > INTERRUPTION => {
                self.is_dead.set(true);
                return Err(Error::Unauthorized);
            }
            Mishap::Kill(writes, is_in_flight) if is_write && self.writes.borrow().len() == writes => {
                self.is_dead.set(true);
                self.world.borrow_mut().in_flight = is_in_flight.then(|| (self.invocation.slot, request.clone()));
                return Err(Error::Unauthorized);
            }
            Mishap::Blip(first, takes_effect) if (first..first + 3).contains(&number) => {
                if takes_effect {
                    let _lost = self.serve(request, is_write);
                }
                return Err(Error::Temporary("it answers 502".to_owned()));
            }
            Mishap::Forbidden(at) if at == number => return Err(Error::Forbidden("it is forbidden".to_owned())),
            Mishap::Hang(first) if number >= first => {
                self.elapsed.set(limit.min(self.elapsed.get() + LONG_JOB).max(self.elapsed.get()));
                return Err(Error::Temporary("it does not answer".to_owned()));
            }
            Mishap::Meanwhile(at, happen) if at == number => {
                happen();
                self.is_past_the_fence.set(is_write);
            }
            _ => {}
        }
        self.let_the_world_go_on();
        self.serve(request, is_write)
    }

    fn has_written(&self, live: &Live) -> bool {
        self.writes.borrow().iter().any(|write| write.ends_with(&live.id.to_string()))
    }

    fn let_the_world_go_on(&self) {
        let world = &mut *self.world.borrow_mut();
        match world.rng.u8(..40) {
            0 if self.invocation.is_lively => world.reconcile(),
            1 if self.invocation.is_lively => world.start_job(),
            2..6 => land(world),
            _ => {}
        }
    }

    fn serve(&self, request: &Request, is_write: bool) -> Answer {
        let (world, id) = (&mut *self.world.borrow_mut(), &request.id);
        if !is_write {
            self.is_past_the_fence.set(self.is_past_the_fence.get() && !id.is(Kind::CONFIG_MAP));
            let is_covered = |other: &ObjectId| {
                let is_listed = matches!(&request.verb, Verb::List(selector) if selector.is_empty())
                    && other.is(request.kind())
                    && (id.namespace.is_empty() || id.namespace == other.namespace);
                request.is_read() && !request.only_metadata && (other == id || is_listed)
            };
            world.unseen[self.depth].retain(|other| !is_covered(other));
            return world.store.answer(request, ours::TOOL);
        }
        let witness = &mut *self.witness.borrow_mut();
        let (before, had, shared) =
            (world.store.get(id).cloned(), provisions(world, &witness.jobs), world.sets_sharing_a_scale_set());
        let answer = world.store.answer(request, request.manager)?;
        let after = answer.first().filter(|_| !matches!(request.verb, Verb::Delete { .. }));
        // What changed after the run's last look, the run cannot know of. Only its own object is protected then.
        let is_in_the_dark =
            matches!(self.invocation.mishap, Mishap::Meanwhile(..)) && !world.unseen[self.depth].is_empty();
        world.has_had_race |= is_in_the_dark;
        // An overtaken run may finish its batch of sets, or one other step.
        let is_overtaken = |live: &Live| world.unseen[self.depth].contains(&live.id) && self.has_written(live);
        if is_in_the_dark
            && !id.is(Kind::CONFIG_MAP)
            && world.store.all().filter(|live| is_inventory(live)).any(is_overtaken)
        {
            let late = self.late_writes.replace(self.late_writes.get() + 1);
            assert!(
                late < 2 || id.is(runner_fleet_core::arc::SET) && after.is_some(),
                "a run that is overtaken goes on to write {id}"
            );
        }
        if witness.adopts {
            world.fleets[witness.slot].adopted.extend(world.tools.keys().cloned());
        }
        witness.check_others_keep_theirs(world, before.as_ref(), after, is_in_the_dark);
        witness.check_write(world, id, before.as_ref(), after);
        if !self.is_past_the_fence.get() {
            witness.check_is_not_the_other_fleets(world, id, before.as_ref(), after);
        }
        let lost = Vec::from_iter(had.difference(&provisions(world, &witness.jobs)).cloned());
        assert!(lost.is_empty() || is_in_the_dark, "a write to {id} takes from a busy runner: {lost:?}");
        assert!(world.sets_sharing_a_scale_set() <= shared || is_in_the_dark, "{id} takes another set's scale set");
        if matches!(witness.command, Command::Apply | Command::Teardown) {
            let wants = |id: &_| witness.command == Command::Apply && witness.desired.objects.contains_key(id);
            world.fleets[witness.slot].has.retain(wants);
        }
        record(world, witness.slot, request);
        world.unseen[self.depth].remove(id);
        let verb = if after.is_some() { "write" } else { "delete" };
        self.writes.borrow_mut().push(format!("{verb} {} {id}", request.api_version));
        Ok(answer)
    }
}

/// Notes a write of this program's that has taken effect.
fn record(world: &mut World, slot: usize, request: &Request) {
    let id = &request.id;
    if world.store.get(id).is_some_and(|live| live.our_fields().is_some() && !is_inventory(live)) && !id.is(Kind::CRD) {
        world.tools.remove(id);
        world.fleets[1 - slot].made.remove(id);
        world.fleets[slot].made.insert(id.clone());
    } else if id.is(Kind::ACCOUNT) && id.name == "default" {
        // Without our fields it is Kubernetes' again.
        world.fleets[slot].made.remove(id);
    }
    world.changed(id);
}

/// The last write of a killed run arrives.
pub fn land(world: &mut World) {
    if let Some((slot, request)) = world.in_flight.take()
        && world.store.answer(&request, request.manager).is_ok()
    {
        world.transcript.push(json!({"landed": request.id.to_string()}));
        world.has_had_race = true;
        record(world, slot, &request);
    }
}

impl Server for &Link<'_> {
    fn address(&self) -> &str {
        "memory"
    }

    fn send(&self, requests: &[&Request], limit: Duration) -> Vec<Answer> {
        requests.iter().map(|request| self.answer(request, limit)).collect()
    }

    fn scope(&self, kind: Kind<'_>, _: Duration) -> Result<Scope, Error> {
        let is_cluster_wide = kind.is_cluster_wide();
        Ok(if is_cluster_wide { Scope::Cluster } else { Scope::Namespace })
    }

    fn elapsed(&self) -> Duration {
        self.elapsed.get()
    }

    fn now(&self) -> Timestamp {
        START.parse().unwrap()
    }

    fn sleep(&self, time: Duration) {
        self.elapsed.set(self.elapsed.get() + time);
        let world = &mut *self.world.borrow_mut();
        if self.invocation.is_lively {
            world.reconcile();
            if world.rng.u8(..8) == 0 && (!self.invocation.has_long_jobs || self.elapsed.get() > LONG_JOB) {
                world.finish_job();
            }
        }
    }
}

pub fn run(world: &RefCell<World>, invocation: Invocation<'_>) -> Outcome {
    let Invocation { slot, fleet, command, adopts, allows_replace, part_bytes, .. } = invocation;
    let mut desired = fleet.desired();
    desired.add(invocation.crds.into_iter().flat_map(fleets::crds));
    let has_old_crds = invocation.crds == Some(true) && fleet.version == fleets::VERSIONS[1];
    let jobs = world.borrow().store.all().filter(|live| is_busy(live)).map(|live| live.uid().to_owned()).collect();
    let is_hopeless = command == Command::Apply && (fleet.is_bad || has_old_crds);
    let (output, stopped) = (String::new(), HashSet::new());
    let witness =
        RefCell::new(Witness { slot, command, desired: &desired, adopts, is_hopeless, jobs, output, stopped });
    let (depth, place) = (world.borrow().unseen.len(), world.borrow().transcript.len());
    world.borrow_mut().unseen.push(HashSet::new());
    let flags =
        [(adopts, "--adopt"), (allows_replace, "--allow-replace")].into_iter().filter(|flag| flag.0).map(|flag| flag.1);
    world.borrow_mut().transcript.push(json!({
        "command": format!("{command:?}").to_lowercase(),
        "fleet": fleet.document(),
        "flags": Vec::from_iter(flags),
        "inventory": fleet.inventory.as_ref().map(|id| format!("{}/{}", id.namespace, id.name)),
        "oldCrds": invocation.crds,
    }));
    let (elapsed, requests, writes, late_writes, is_past_the_fence, is_dead) = Default::default();
    let link =
        Link { world, invocation, witness, depth, elapsed, requests, writes, late_writes, is_past_the_fence, is_dead };

    let show = |text: &str| {
        link.witness.borrow_mut().output += text;
        world.borrow_mut().transcript[place]["output"] = json!(link.witness.borrow().output);
        Ok(())
    };
    let deadline = if invocation.has_timeout { Deadline::Given(TIMEOUT) } else { Deadline::Default(TIMEOUT) };
    let cluster = Cluster::new(&link, Some(deadline), &|_| {});
    let goal = if command == Command::Teardown { Goal::Teardown } else { Goal::Apply };
    let ending = match command {
        Command::Apply | Command::Teardown => {
            let options = Options { is_confirmed: true, adopts, allows_replace, part_bytes, ..Options::new(goal) };
            apply::run(&cluster, &desired, &options, &format!("run-{place}"), &show)
        }
        Command::Restart => {
            let sets = desired.sets().map(|set| set.id.clone()).collect();
            restart::run(
                &cluster,
                &desired,
                &sets,
                restart::Options { is_confirmed: true, skips_preflight: false },
                &show,
            )
        }
        Command::Doctor => doctor::run(&cluster, Some(&desired), Repairs::Safe)
            .map(|_| Ending { is_finished: true, text: String::new() }),
        Command::Agent => {
            agent::run(&cluster, &Task { sets: Sets::Listed(&desired), time: None, repairs: true, is_confirmed: true })
        }
    };
    let (end, text) = match ending {
        _ if link.is_dead.get() => (End::Killed, String::new()),
        Ok(Ending { is_finished: true, text }) => (End::Finished, text),
        Ok(Ending { text, .. }) if text.contains("Timed out") => (End::Waiting, text),
        Ok(Ending { text, .. }) if text.starts_with("Stopped: another") => (End::Overtaken, text),
        Ok(Ending { text, .. }) => (End::Refused, text),
        Err(error) => {
            let is_excused = match (&error, invocation.mishap) {
                (Error::Refused(_), _)
                | (Error::Forbidden(_), Mishap::Forbidden(_))
                | (Error::TimedOut(_), Mishap::Hang(_) | Mishap::Blip(..)) => true,
                (Error::Invalid(_), _) => is_hopeless,
                (Error::Forbidden(why), _) => why.contains("exceeded quota"),
                _ => false,
            };
            assert!(is_excused, "promise 5: the run gives up: {error}");
            let end = if matches!(error, Error::Refused(_)) { End::Refused } else { End::Failed };
            (
                end,
                error
                    .diagnostics("memory")
                    .iter()
                    .map(|error| format!("error: {}\n{}\n", error.message.text(), error.message.help()))
                    .collect(),
            )
        }
    };
    show(&text).unwrap();
    // A patch during the run may give a new set the scale set of one that is going, which stops its service too.
    let may_stop_service = link.witness.borrow().output.contains("Service stops")
        || matches!(invocation.mishap, Mishap::Meanwhile(..))
            && link.witness.borrow().output.contains("spec.runnerGroup, set by");
    let may_take_longer = !invocation.has_timeout && may_stop_service;
    assert!(
        link.elapsed.get() <= TIMEOUT + OVERRUN || may_take_longer,
        "promise 5: the run takes {:?}",
        link.elapsed.get()
    );

    let (world, witness, writes) = (&mut *world.borrow_mut(), link.witness.borrow(), link.writes.borrow());
    let unseen = world.unseen.pop().unwrap();
    let was_disturbed = !matches!(invocation.mishap, Mishap::None) || world.has_had_race;
    if !was_disturbed && end != End::Killed && !(invocation.has_timeout && end == End::Waiting) {
        assert!(witness.has_made_all_again(world), "promise 3: the run deletes a set, and does not make it again");
    }
    match end {
        End::Finished if matches!(command, Command::Apply | Command::Teardown) => witness.check_success(world, &unseen),
        End::Finished | End::Killed => {}
        _ => witness.check_failure(world),
    }
    let state = |live: &Live| {
        json!([
            live.kind().api_version,
            live.id.to_string(),
            live.fleet(),
            live.is_terminating(),
            live.tree()["spec"]["maxRunners"]
        ])
    };
    let objects =
        Vec::from_iter(world.store.all().filter(|live| live.fleet().is_some() || is_inventory(live)).map(state));
    for (key, value) in [("end", json!(format!("{end:?}"))), ("writes", json!(*writes)), ("objects", json!(objects))] {
        world.transcript[place][key] = value;
    }
    Outcome { end, output: witness.output.clone(), writes: writes.len(), requests: link.requests.get() }
}
