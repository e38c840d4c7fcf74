//! A table of the runners, and what they take at full scale.

use crate::api::Amount;
use crate::resolve::{Container, Fleet, Pod, Runner};

type Measure = fn(&Container) -> Option<Amount>;
type Show = fn(u128) -> String;

/// A missing request reserves nothing; a missing limit is no limit.
const MEASURES: [(&str, Measure, Show); 4] = [
    ("CPU-REQUEST", |container| Some(container.request("cpu").unwrap_or_default()), cores),
    ("CPU-LIMIT", |container| container.limit("cpu"), cores),
    ("MEMORY-REQUEST", |container| Some(container.request("memory").unwrap_or_default()), bytes),
    ("MEMORY-LIMIT", |container| container.limit("memory"), bytes),
];

pub fn list(fleets: &[Fleet]) -> String {
    let runners: Vec<_> = fleets.iter().flat_map(|fleet| &fleet.runners).collect();
    let [a, b, c, d] = MEASURES.map(|(heading, ..)| heading);
    let mut rows = vec![["RUNS-ON", "OBJECT", "SCOPE", "MODE", "MIN", "MAX", a, b, c, d].map(str::to_owned)];
    for runner in &runners {
        let object = format!("{}/{}", runner.namespace, runner.name);
        rows.push(row([&runner.runs_on, &object, &runner.scope.key, runner.mode().as_str()], &[runner]));
    }
    if runners.len() > 1 {
        rows.push(row(["TOTAL", "", "", ""], &runners));
    }
    super::table(&rows)
}

fn row(names: [&str; 4], runners: &[&Runner]) -> [String; 10] {
    let total = |of: &dyn Fn(&Runner) -> Option<u128>, show: Show| {
        let sum = runners.iter().try_fold(0, |sum: u128, runner| Some(sum.saturating_add(of(runner)?)));
        sum.map_or_else(|| "unlimited".to_owned(), show)
    };
    let min = total(&|runner| Some(runner.settings.min_runners.unwrap_or(0).into()), |count| count.to_string());
    let max = total(&|runner| runner.settings.max_runners.map(u128::from), |count| count.to_string());
    let [a, b, c, d] = MEASURES.map(|(_, measure, show)| total(&|runner| at_full_scale(runner, measure), show));
    let [runs_on, object, scope, mode] = names.map(str::to_owned);
    [runs_on, object, scope, mode, min, max, a, b, c, d]
}

/// `maxRunners` runner pods, each with a job pod in the kubernetes modes.
fn at_full_scale(runner: &Runner, measure: Measure) -> Option<u128> {
    let job = runner.job.as_ref().map_or(Some(0), |job| of_pod(job, measure));
    match (of_pod(&runner.pod, measure).zip(job).map(|(pod, job)| pod.saturating_add(job)), runner.settings.max_runners)
    {
        (Some(0), _) | (_, Some(0)) => Some(0),
        (each, count) => Some(each?.saturating_mul(count?.into())),
    }
}

/// As the scheduler counts: all that runs together, or the biggest init container with the sidecars before it.
fn of_pod(pod: &Pod, measure: Measure) -> Option<u128> {
    let (mut running, mut peak) = (0, 0);
    for init in &pod.init_containers {
        let with_init = measure(init)?.0.saturating_add(running);
        peak = peak.max(with_init);
        if init.is_sidecar() {
            running = with_init;
        }
    }
    let running =
        pod.containers.iter().try_fold(running, |sum, container| Some(measure(container)?.0.saturating_add(sum)))?;
    Some(running.max(peak))
}

fn cores(thousandths: u128) -> String {
    (thousandths as f64 / 1000.0).to_string()
}

fn bytes(thousandths: u128) -> String {
    let mebibytes = thousandths as f64 / 1000.0 / f64::from(1 << 20);
    let (amount, unit) = if mebibytes < 1024.0 { (mebibytes, "Mi") } else { (mebibytes / 1024.0, "Gi") };
    if thousandths == 0 { "0".to_owned() } else { format!("{}{unit}", (amount * 100.0).round() / 100.0) }
}
