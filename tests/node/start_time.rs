//! A benchmark, and no test: the time from a queued job to its first step, in our pods and in the chart's own.

use std::time::Instant;

use runner_fleet_support::api::*;
use runner_fleet_support::*;

use crate::machine::GITHUB;
use crate::scenario::*;

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn install_chart(scenario: &Scenario, mode: &str) {
    let values = json!({
        "githubConfigUrl": format!("{GITHUB}/acme/{}", scenario.name), "githubConfigSecret": "github-app",
        "runnerScaleSetName": "chart",
        "controllerServiceAccount": {"name": "arc-gha-rs-controller", "namespace": "arc-systems"},
        "containerMode": {"type": mode.replace("none", ""),
            "kubernetesModeWorkVolumeClaim": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}},
        "template": {"spec": {"securityContext": if mode == "kubernetes" { json!({"fsGroup": 1001}) } else { json!({}) },
            "containers": [{"name": "runner", "image": RUNNER_IMAGE, "command": ["/home/runner/run.sh"]}]}},
    });
    let chart = setting("ARC_CHARTS").join("0.14.2/gha-runner-scale-set");
    let mut helm = command("helm");
    helm.args(["template", "chart", "--kube-version=1.34.0", "--values=-", "--namespace", &scenario.name]).arg(chart);
    scenario.cluster.apply(&Run::of(&mut helm, values.to_string()).objects());
    let listeners = format!("get pods -n arc-systems -l actions.github.com/scale-set-namespace={}", scenario.name);
    scenario
        .until("both have a listener", || scenario.cluster.kubectl(&listeners).stdout.matches("Running").count() == 2);
}

/// In seconds: the whole time, and the part between the daemon's saying that it listens and the runner's start.
fn time_one(scenario: &Scenario, runs_on: &str) -> (f64, f64) {
    let queued = Instant::now();
    let job = scenario.queue_on(runs_on, "checkpoint");
    let whole = scenario.checkpoint(job) - queued;
    // Logs are served only once the pod's status has caught up.
    scenario.until("its pod runs", || scenario.list(CORE, "pods")[0]["status"]["phase"] == "Running");
    let pods = scenario.list(CORE, "pods");
    let logged = |container: &str, words: &str| {
        let log = scenario.cluster.kubectl(&format!(
            "logs {} -n {} -c {container} --timestamps",
            name(&pods[0]),
            scenario.name
        ));
        log.stdout.lines().find(|line| line.contains(words))?.split(' ').next()?.parse::<jiff::Timestamp>().ok()
    };
    let lag =
        logged("runner", "").zip(logged("dind", "API listen on")).map(|(start, ready)| start.duration_since(ready));
    scenario.finish(job);
    scenario.until_gone(&pods);
    (whole.as_secs_f64(), lag.unwrap_or_default().as_secs_f64())
}

#[test]
#[ignore = "a benchmark"]
fn ours_beside_the_charts() {
    let rounds = std::env::var("ROUNDS").map_or(5, |rounds| rounds.parse().unwrap());
    let modes = std::env::var("MODES").unwrap_or("none dind kubernetes kubernetes-novolume".to_owned());
    println!("| Mode | Ours | The chart's | Ratio | From a ready daemon to the runner's start: ours | The chart's |");
    for mode in modes.split(' ') {
        let scenario = Scenario::with_defaults(&format!("time-{mode}"), &format!("{{containerMode: {mode}}}"));
        install_chart(&scenario, mode);
        // The two take turns, so that a busy minute slows both.
        let times: Vec<_> =
            (0..rounds).map(|_| ["small", "chart"].map(|runs_on| time_one(&scenario, runs_on))).collect();
        let [ours, charts] = [0, 1].map(|side| median(times.iter().map(|round| round[side].0).collect()));
        let [our_lag, charts_lag] = [0, 1].map(|side| median(times.iter().map(|round| round[side].1).collect()));
        println!(
            "| `{mode}` | {ours:.1} s | {charts:.1} s | {:.2} | {our_lag:.1} s | {charts_lag:.1} s |",
            ours / charts
        );
    }
}
