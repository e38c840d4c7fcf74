use std::collections::HashMap;

use crate::api::Amount;
use crate::diagnostic::suggest;
use crate::resolve::{Fleet, Measure, Runner, Workload, times};
use crate::rules::{Report, rule};
use crate::schedule::Schedule;
use crate::yaml::Node;

rule! {
    /// A team's runners at full scale are over one of its `limits`, or cannot be added up because one has no
    /// `maxRunners` or no limit for that resource. A limit is `minRunners`, `maxRunners` or the name of a resource.
    /// The pods in the team's `objects` count too.
    ///
    /// ```yaml
    /// teams: {web: {limits: {cpus: 4}}}
    /// ```
    "team-limit", Fixed, Fleet
}

const RUNNERS: &str = "maxRunners";
const IDLE: &str = "minRunners";
const KNOWN: [&str; 5] = [RUNNERS, IDLE, "cpu", "memory", "ephemeral-storage"];

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    let mut runners: HashMap<&str, Vec<&Runner>> = HashMap::new();
    for (team, runner) in fleet.runners.iter().filter_map(|runner| Some((runner.team.as_deref()?, runner))) {
        runners.entry(team).or_default().push(runner);
    }
    let mut workloads: HashMap<_, Vec<_>> = HashMap::new();
    for workload in fleet.workloads.iter().filter(|workload| workload.is_teams) {
        let runner = &fleet.runners[workload.runner];
        workloads.entry(runner.team.as_deref()).or_default().push((workload, runner));
    }
    for (team, terms) in fleet.written().teams().entries() {
        for (name, limit) in terms["limits"].entries() {
            if KNOWN.contains(&name.as_str()) || name.contains('/') || name.starts_with("hugepages-") {
                let runners = runners.get(team.as_str()).map_or(&[][..], Vec::as_slice);
                let workloads = workloads.get(&Some(team.as_str())).map_or(&[][..], Vec::as_slice);
                check_sum(team, name, limit, runners, workloads, report);
            } else {
                let help =
                    suggest(name, KNOWN, "write `maxRunners`, `cpu`, `memory`, or a resource such as `nvidia.com/gpu`");
                report.at(&limit.origin, format!("there is no limit `{name}`"), help);
            }
        }
    }
}

fn check_sum(
    team: &str,
    name: &str,
    limit: &Node,
    runners: &[&Runner],
    workloads: &[(&Workload, &Runner)],
    report: &mut Report<'_>,
) {
    let allowed = format!("the team `{team}` may have `{name}: {}` in all", limit.text());
    let mut shares = Vec::new();
    for runner in runners {
        // A pause does not count, so that ending one can never break a limit.
        let share = match name {
            RUNNERS => runner.settings.max_runners.map(|count| u128::from(count) * 1000),
            IDLE => {
                let fixed = runner.settings.min_runners.unwrap_or(0);
                Some(u128::from(runner.schedule.as_ref().map_or(fixed, Schedule::highest)) * 1000)
            }
            resource => times(runner.each(Measure::Limit(resource)), runner.settings.max_runners),
        };
        match (share, runner.settings.max_runners) {
            (Some(share), _) => shares.push((share, runner)),
            (None, None) => {
                report.at(&runner.origin, "this runner has no maximum", format!("set `maxRunners`: {allowed}"));
            }
            (None, Some(_)) => report.at(
                &runner.origin,
                format!("a container of this runner has no `{name}` limit to add up; 0 is none"),
                format!("extend a profile that limits every container: {allowed}"),
            ),
        }
    }
    if ![RUNNERS, IDLE].contains(&name) {
        for (workload, runner) in workloads {
            match times(Measure::Limit(name).of_pod(&workload.pod), Some(workload.replicas)) {
                Some(share) => shares.push((share, runner)),
                None => report.at(
                    &runner.origin,
                    format!("a container of {} has no `{name}` limit to add up", workload.id),
                    format!("set one: {allowed}"),
                ),
            }
        }
    }
    let sum = Amount(shares.iter().fold(0, |sum: u128, (share, _)| sum.saturating_add(*share)));
    let largest = shares.iter().max_by_key(|(share, _)| share);
    if let Some((share, runner)) = largest
        && Amount::parse(limit.text()).is_some_and(|limit| sum > limit)
    {
        let (scale, count) = if name == IDLE { ("idle", IDLE) } else { ("full scale", RUNNERS) };
        report.at(
            &runner.origin,
            format!("at {scale} the team's runners come to `{name}: {}`, and {allowed}", sum.shown(name)),
            format!(
                "lower a `{count}`; this runner takes the most, {}. The limit is at {}",
                Amount(*share).shown(name),
                limit.origin
            ),
        );
    }
}
