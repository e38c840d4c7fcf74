//! Seeded histories of a small cluster in memory, with the promises of the cluster commands checked at every write.
//!
//! `HISTORIES` sets how many are played, and `FIRST_SEED` where they start. `docs/development.md` has more.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail by panicking")]

mod admission;
mod managed;
mod store;

mod fleets;
mod world;

mod controller;
mod intruders;
mod promises;

mod run;

mod history;
mod rare;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use history::History;
use run::End;

const HISTORIES: u64 = 60;
const REPLAYED: u64 = 6;

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().unwrap())
}

fn play(seed: u64, is_replayable: bool) -> History {
    played(History::new(seed, is_replayable), seed)
}

/// A failure comes with all that led to it.
fn played(mut history: History, seed: u64) -> History {
    if catch_unwind(AssertUnwindSafe(|| history.play())).is_err() {
        let line = |event: &serde_json::Value| match event["command"].as_str() {
            Some(command) => {
                let (output, fleet) = (event["output"].as_str().unwrap_or_default(), &event["fleet"]);
                format!(
                    "\n== {command} {} {} {fleet}\n{output}{} {}\n",
                    event["flags"], event["inventory"], event["end"], event["writes"]
                )
            }
            None => format!("{} {} {} {}\n", event["manager"], event["verb"], event["object"], event["landed"]),
        };
        let story = String::from_iter(history.world.get_mut().transcript.iter().map(line));
        panic!("{story}\nthe history of seed {seed} breaks a promise");
    }
    history
}

#[test]
fn every_history_keeps_the_promises() {
    let (first, count) = (setting("FIRST_SEED").unwrap_or(0), setting("HISTORIES").unwrap_or(HISTORIES));
    let mut ends = BTreeMap::<End, usize>::new();
    for (end, times) in (first..first + count).flat_map(|seed| play(seed, false).ends) {
        *ends.entry(end).or_default() += times;
    }
    // Histories in which every run is refused, or none is, would prove little.
    assert!(count < HISTORIES || ends.len() == 6 && ends[&End::Finished] > ends[&End::Refused], "{ends:?}");
}

#[test]
fn so_does_each_with_schedules_and_an_agent() {
    let (first, count) = (setting("FIRST_SEED").unwrap_or(0), setting("HISTORIES").unwrap_or(HISTORIES / 3));
    for seed in first..first + count {
        played(History::new(seed, false).with_an_agent(), seed);
    }
}

/// `scripts/test-e2e.sh` has them written to the file `SIMULATION_SAMPLE`, and repeats them on a real API server.
#[test]
fn a_sample_is_fit_for_a_replay() {
    let count = setting("REPLAYED").unwrap_or(REPLAYED);
    let mut histories = Vec::from_iter((0..count).map(|seed| play(seed, true)));
    let mut further = (count..count + HISTORIES).map(|seed| play(seed, true));
    for end in [End::Finished, End::Refused, End::Waiting, End::Killed] {
        let has_end = |history: &History| history.ends.contains_key(&end);
        if !histories.iter().any(has_end) {
            histories.push(further.find(has_end).unwrap_or_else(|| panic!("no run ends as {end:?}")));
        }
    }
    if let Some(file) = std::env::var_os("SIMULATION_SAMPLE") {
        let transcripts = Vec::from_iter(histories.into_iter().map(|history| history.world.into_inner().transcript));
        std::fs::write(file, serde_json::to_string(&transcripts).unwrap()).unwrap();
    }
}
