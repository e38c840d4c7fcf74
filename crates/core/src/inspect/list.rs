//! The runners, and what they take.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value as Json, json};

use super::audit::Audit;
use super::{is_gpu, sum, units};
use crate::api::Amount;
use crate::resolve::{Fleet, Measure, Runner};
use crate::schedule::Minimum;
use crate::yaml::Node;

/// The heading in the table, the key in JSON, and what is measured.
const AMOUNTS: [(&str, &str, Measure<'_>); 4] = [
    ("CPU-REQUEST", "cpuRequest", Measure::Request("cpu")),
    ("CPU-LIMIT", "cpuLimit", Measure::Limit("cpu")),
    ("MEMORY-REQUEST", "memoryRequest", Measure::Request("memory")),
    ("MEMORY-LIMIT", "memoryLimit", Measure::Limit("memory")),
];

/// How many runners are counted.
type Scale<'a> = &'a dyn Fn(&Runner, Measure<'_>) -> Option<u128>;

pub struct Listing<'a> {
    runners: Vec<(&'a Fleet, &'a Runner)>,
    /// The names of the resources.
    gpus: BTreeSet<&'a str>,
    /// When the minimums are those in force. Without it, each is its highest.
    time: Option<Timestamp>,
}

impl<'a> Listing<'a> {
    pub fn of(fleets: &'a [Fleet], team: Option<&str>, time: Option<Timestamp>) -> Self {
        let mut runners: Vec<_> =
            fleets.iter().flat_map(|fleet| fleet.runners.iter().map(move |runner| (fleet, runner))).collect();
        runners.retain(|(_, runner)| team.is_none() || runner.team.as_deref() == team);
        let containers = runners.iter().flat_map(|(_, runner)| runner.pods()).flat_map(|pod| pod.all_containers());
        let gpus = containers.flat_map(|container| container["resources"]["limits"].keys()).filter(|name| is_gpu(name));
        Self { gpus: gpus.collect(), runners, time }
    }

    fn minimum(&self, runner: &Runner) -> u32 {
        self.time.map_or(runner.minimum().highest(), |time| runner.minimum().at(time))
    }

    fn has_schedules(&self) -> bool {
        self.runners.iter().any(|(_, runner)| runner.schedule.is_some())
    }

    /// What the schedules save, against keeping each highest minimum all week.
    fn saving(&self) -> String {
        let minimums = || self.runners.iter().map(|(_, runner)| runner.minimum());
        let scheduled: u128 = minimums().map(Minimum::idle_hours_in_a_week).sum();
        let constant: u128 = minimums().map(|minimum| Minimum::Fixed(minimum.highest()).idle_hours_in_a_week()).sum();
        let [scheduled, constant, saved] = [scheduled, constant, constant.saturating_sub(scheduled)].map(units);
        format!("\nIdle runner-hours in an ordinary week: {scheduled}. The schedules save {saved} of {constant}.\n")
    }

    fn gpus(&self, runner: &Runner, scale: Scale<'_>) -> Option<u128> {
        sum(self.gpus.iter().map(|resource| scale(runner, Measure::Limit(resource))))
    }

    /// At full scale. The columns for GPUs, idle hours and teams are there only if a runner has one.
    pub fn table(&self) -> String {
        let has_teams = self.runners.iter().any(|(_, runner)| runner.team.is_some());
        let headings = ["RUNS-ON", "OBJECT", "SCOPE", "MODE", "MIN", "MAX"]
            .into_iter()
            .chain(AMOUNTS.map(|(heading, ..)| heading));
        let headings = headings
            .chain((!self.gpus.is_empty()).then_some("GPUS"))
            .chain(self.has_schedules().then_some("IDLE-HOURS"))
            .chain(has_teams.then_some("TEAM"))
            .chain(["GROUP", "URL", "IMAGE", "ACCOUNT", "SECRET", "PRIVILEGE"]);
        let mut rows = vec![headings.map(str::to_owned).collect::<Vec<_>>()];
        for (fleet, runner) in &self.runners {
            let object = format!("{}/{}", runner.namespace, runner.name);
            let mut row = self.row([&runner.runs_on, &object, &runner.scope.key, runner.mode().as_str()], &[runner]);
            if has_teams {
                row.push(runner.team.as_deref().unwrap_or("-").to_owned());
            }
            row.extend(Audit::of(fleet, runner).cells());
            rows.push(row);
        }
        if self.runners.len() > 1 {
            rows.push(
                self.row(["TOTAL", "", "", ""], &self.runners.iter().map(|(_, runner)| *runner).collect::<Vec<_>>()),
            );
        }
        super::table(&rows) + &if self.has_schedules() { self.saving() } else { String::new() }
    }

    fn row(&self, names: [&str; 4], runners: &[&Runner]) -> Vec<String> {
        let total = |resource: &str, of: &dyn Fn(&Runner) -> Option<u128>| {
            let total = sum(runners.iter().map(|runner| of(runner)));
            total.map_or_else(|| "unlimited".to_owned(), |total| Amount(total).shown(resource))
        };
        let count = |count: u32| u128::from(count) * 1000;
        let mut row = Vec::from(names.map(str::to_owned));
        row.push(total("", &|runner| Some(count(self.minimum(runner)))));
        row.push(total("", &|runner| runner.maximum().map(count)));
        row.extend(AMOUNTS.map(|(.., measure)| total(measure.resource(), &|runner| runner.at_full_scale(measure))));
        if !self.gpus.is_empty() {
            row.push(total("", &|runner| self.gpus(runner, &Runner::at_full_scale)));
        }
        if self.has_schedules() {
            row.push(units(runners.iter().map(|runner| runner.minimum().idle_hours_in_a_week()).sum()).to_string());
        }
        row
    }

    pub fn json(&self) -> Json {
        let entry = |(fleet, runner): &(&Fleet, &Runner)| {
            let amounts = |scale: Scale<'_>| {
                let amounts = AMOUNTS.map(|(_, key, measure)| (key, scale(runner, measure)));
                let amounts = amounts.into_iter().chain([("gpus", self.gpus(runner, scale))]);
                amounts.map(|(key, amount)| (key, amount.map(units))).collect::<Json>()
            };
            let audit = Audit::of(fleet, runner);
            json!({
                "fleet": fleet.name,
                "environment": fleet.environment,
                "team": runner.team.as_deref(),
                "scope": runner.scope.key,
                "key": runner.key.as_str(),
                "namespace": runner.namespace,
                "name": runner.name,
                "runsOn": runner.runs_on,
                "scaleSetLabels": runner.fields().scale_set_labels().items().iter().map(Node::text).collect::<Vec<_>>(),
                "mode": runner.mode().as_str(),
                "minRunners": self.minimum(runner),
                "maxRunners": runner.maximum(),
                "runnerGroup": audit.group,
                "githubConfigUrl": audit.url,
                "image": audit.image,
                "images": audit.images,
                "serviceAccountName": audit.account,
                "jobServiceAccountName": audit.job_account,
                "githubConfigSecret": audit.secret,
                "podSecurity": runner.fields().pod_security().as_str(),
                "privileges": audit.privileges,
                "paused": runner.settings.paused,
                "idleHoursPerWeek": units(runner.minimum().idle_hours_in_a_week()),
                "oneRunner": amounts(&Runner::each),
                "idle": amounts(&|runner, measure| runner.idle(self.minimum(runner), measure)),
                "fullScale": amounts(&Runner::at_full_scale),
            })
        };
        self.runners.iter().map(entry).collect()
    }
}
