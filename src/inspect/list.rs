//! The runners, and what they take.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::{is_gpu, sum, units};
use crate::api::Amount;
use crate::resolve::{Fleet, Measure, Runner};
use crate::yaml::Node;

/// The heading in the table, the key in JSON, and what is measured.
const AMOUNTS: [(&str, &str, Measure<'_>); 4] = [
    ("CPU-REQUEST", "cpuRequest", Measure::Request("cpu")),
    ("CPU-LIMIT", "cpuLimit", Measure::Limit("cpu")),
    ("MEMORY-REQUEST", "memoryRequest", Measure::Request("memory")),
    ("MEMORY-LIMIT", "memoryLimit", Measure::Limit("memory")),
];

/// How many runners are counted.
type Scale = fn(&Runner, Measure<'_>) -> Option<u128>;

pub struct Listing<'a> {
    runners: Vec<(&'a Fleet, &'a Runner)>,
    /// The names of the resources.
    gpus: BTreeSet<&'a str>,
}

impl<'a> Listing<'a> {
    pub fn of(fleets: &'a [Fleet]) -> Self {
        let runners: Vec<_> =
            fleets.iter().flat_map(|fleet| fleet.runners.iter().map(move |runner| (fleet, runner))).collect();
        let containers = runners.iter().flat_map(|(_, runner)| runner.pods()).flat_map(|pod| pod.all_containers());
        let gpus = containers.flat_map(|container| container["resources"]["limits"].keys()).filter(|name| is_gpu(name));
        Self { gpus: gpus.collect(), runners }
    }

    fn gpus(&self, runner: &Runner, scale: Scale) -> Option<u128> {
        sum(self.gpus.iter().map(|resource| scale(runner, Measure::Limit(resource))))
    }

    /// At full scale. The columns for GPUs and teams are there only if a runner has one.
    pub fn table(&self) -> String {
        let has_teams = self.runners.iter().any(|(_, runner)| runner.team.is_some());
        let headings = ["RUNS-ON", "OBJECT", "SCOPE", "MODE", "MIN", "MAX"]
            .into_iter()
            .chain(AMOUNTS.map(|(heading, ..)| heading));
        let headings = headings.chain((!self.gpus.is_empty()).then_some("GPUS")).chain(has_teams.then_some("TEAM"));
        let mut rows = vec![Vec::from_iter(headings.map(str::to_owned))];
        for (_, runner) in &self.runners {
            let object = format!("{}/{}", runner.namespace, runner.name);
            let mut row = self.row([&runner.runs_on, &object, &runner.scope.key, runner.mode().as_str()], &[runner]);
            row.extend(runner.team.as_deref().map(str::to_owned));
            rows.push(row);
        }
        if self.runners.len() > 1 {
            rows.push(self.row(["TOTAL", "", "", ""], &Vec::from_iter(self.runners.iter().map(|(_, runner)| *runner))));
        }
        super::table(&rows)
    }

    fn row(&self, names: [&str; 4], runners: &[&Runner]) -> Vec<String> {
        let total = |resource: &str, of: &dyn Fn(&Runner) -> Option<u128>| {
            let total = sum(runners.iter().map(|runner| of(runner)));
            total.map_or_else(|| "unlimited".to_owned(), |total| Amount(total).shown(resource))
        };
        let count = |count: u32| u128::from(count) * 1000;
        let mut row = Vec::from(names.map(str::to_owned));
        row.push(total("", &|runner| Some(count(runner.settings.min_runners.unwrap_or(0)))));
        row.push(total("", &|runner| runner.settings.max_runners.map(count)));
        row.extend(AMOUNTS.map(|(.., measure)| total(measure.resource(), &|runner| runner.at_full_scale(measure))));
        row.extend((!self.gpus.is_empty()).then(|| total("", &|runner| self.gpus(runner, Runner::at_full_scale))));
        row
    }

    pub fn json(&self) -> Json {
        let entry = |(fleet, runner): &(&Fleet, &Runner)| {
            let amounts = |scale: Scale| {
                let amounts = AMOUNTS.map(|(_, key, measure)| (key, scale(runner, measure)));
                let amounts = amounts.into_iter().chain([("gpus", self.gpus(runner, scale))]);
                Json::from_iter(amounts.map(|(key, amount)| (key, amount.map(units))))
            };
            json!({
                "fleet": fleet.name,
                "environment": fleet.environment,
                "team": runner.team.as_deref(),
                "scope": runner.scope.key,
                "key": runner.key.as_str(),
                "namespace": runner.namespace,
                "name": runner.name,
                "runsOn": runner.runs_on,
                "scaleSetLabels": Vec::from_iter(runner.tree["scaleSetLabels"].items().iter().map(Node::text)),
                "mode": runner.mode().as_str(),
                "minRunners": runner.settings.min_runners.unwrap_or(0),
                "maxRunners": runner.settings.max_runners,
                "oneRunner": amounts(Runner::each),
                "idle": amounts(Runner::at_idle),
                "fullScale": amounts(Runner::at_full_scale),
            })
        };
        self.runners.iter().map(entry).collect()
    }
}
