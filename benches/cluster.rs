//! Measures `status`, the agent, an `apply` that changes nothing, one that waits, and what the guard costs, on a test API
//! server. `scripts/bench-cluster.sh` runs it.
#![allow(
    clippy::unwrap_used,
    clippy::panic,
    clippy::print_stdout,
    reason = "it fails by panicking, and prints a table"
)]

use std::cell::RefCell;
use std::time::Instant;

use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::*;

const SETS: usize = 300;
const RUNNERS_EACH: usize = 10;

/// A runner of `set`, and its pod.
fn runner(set: &Value, number: usize) -> [Value; 2] {
    let (name, pod) = (text(&set["metadata"]["name"]), &set["spec"]["template"]["spec"]);
    let labels = json!({"actions.github.com/scale-set-name": name, "actions-ephemeral-runner": "True"});
    let metadata = json!({"name": format!("{name}-{number}"), "namespace": "arc-runners", "labels": labels});
    let spec = json!({"githubConfigUrl": "u", "githubConfigSecret": "github-app", "runnerScaleSetId": 1, "spec": pod});
    [
        json!({"apiVersion": "actions.github.com/v1alpha1", "kind": "EphemeralRunner", "metadata": metadata, "spec": spec}),
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod}),
    ]
}

/// A whole run of ten minutes, in which a removed set waits for its one busy runner.
fn waiting() {
    let (cluster, program) = (Cluster::start(), setting("RELEASE_BINARY"));
    let with_runners = |runners: &str| {
        fleet(&format!("{{createNamespaces: true, controller: {{install: true}}, defaults: {{runners: {runners}}}}}"))
    };
    cluster.tool_apply(&with_runners("{big: {}}"), "--yes").ok();
    let big = "autoscalingrunnerset web-big -n arc-runners";
    cluster.patch(big, &json!({"metadata": {"finalizers": ["autoscalingrunnerset.actions.github.com/finalizer"]}}));
    cluster.send("create", &runner(&cluster.get(big), 0)).ok();
    cluster.kubectl(r#"patch ephemeralrunner web-big-0 -n arc-runners --subresource=status --type=merge -p {"status":{"jobId":"j"}}"#).ok();
    cluster.folder.write("fleet.yaml", to_yaml(&with_runners("{}")));
    let (run, asked) = cluster.through(
        |_, _| proxy::Verdict::Pass,
        |kubeconfig| {
            cluster.folder.exec(
                program.to_str().unwrap(),
                &["apply", "fleet.yaml", "--yes", "--timeout=10m", "--kubeconfig", kubeconfig],
            )
        },
    );
    run.exits(1).prints(&["Timed out", "busy runners: 1"]);
    let megabytes = asked.iter().map(|own| own.bytes).sum::<usize>() as f64 / 1e6;
    println!("\nTen minutes of waiting for one runner: {} requests, {megabytes:.1} MB", asked.len());
}

/// How long the API server takes to delete what no set needs, by its own audit log.
fn guard() {
    const DELETIONS: usize = 51;
    println!("\n| Fleet | A Secret beside the sets | An account elsewhere |\n|---|---|---|");
    for (title, spec, sets) in [
        ("300 sets, no guard", "lifecycle: {guard: false}", SETS),
        ("300 sets", "", SETS),
        ("300 sets and the controller", "controller: {install: true}", SETS),
        ("12 sets and the controller", "controller: {install: true}", 12),
    ] {
        let (cluster, mut fleet) = (Cluster::start(), fleet(spec));
        fleet["spec"]["repositories"]["acme/web"]["runners"] =
            (0..sets).map(|at| (format!("r{at}"), json!({}))).collect();
        let objects = cluster.apply_fleet("fleet.yaml", &fleet);
        let ephemeral = |set: &Value| {
            let spec = json!({"patchID": 0, "ephemeralRunnerSpec": runner(set, 0)[0]["spec"]});
            let metadata = json!({"name": set["metadata"]["name"], "namespace": "arc-runners", "labels": set["metadata"]["labels"]});
            json!({"apiVersion": set["apiVersion"], "kind": "EphemeralRunnerSet", "metadata": metadata, "spec": spec})
        };
        cluster.send("create", &Vec::from_iter(of_kind(&objects, SET).map(ephemeral))).ok();
        cluster.apply(&[cluster::secret("arc-runners", "github-app")]);
        cluster::eventually("the guard acts", || {
            cluster.guards("secret github-app -n arc-runners") != spec.contains("false")
        });
        let median = |kind: &str, namespace: &str| {
            let object = |at| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": format!("other-{at}"), "namespace": namespace}});
            let others = Vec::from_iter((0..DELETIONS).map(object));
            cluster.apply(&others);
            let requests = cluster.requests_of(|| drop(cluster.send("delete --wait=false", &others).ok()));
            let time = |event: &Value, field: &str| text(&event[field]).parse::<jiff::Timestamp>().unwrap();
            let taken =
                |event: &Value| time(event, "stageTimestamp").duration_since(time(event, "requestReceivedTimestamp"));
            let mut times = Vec::from_iter(requests.iter().filter(|event| event["verb"] == "delete").map(taken));
            times.sort();
            times[DELETIONS / 2].as_secs_f64() * 1000.0
        };
        println!(
            "| {title} | {:.1} ms | {:.1} ms |",
            median("Secret", "arc-runners"),
            median("ServiceAccount", "shop")
        );
    }
}

fn main() {
    let is_chosen = |name: &str| std::env::args().nth(1).is_none_or(|chosen| chosen == name);
    if is_chosen("large") {
        large();
    }
    if is_chosen("guard") {
        guard();
    }
    if is_chosen("waiting") {
        waiting();
    }
}

fn large() {
    let (cluster, program) = (Cluster::start(), setting("RELEASE_BINARY"));
    let tool = |line: &str| {
        let line = format!("{line} --kubeconfig kubeconfig");
        cluster.folder.exec(program.to_str().unwrap(), &Vec::from_iter(line.split(' '))).ok()
    };
    // Its window is always open, so that nothing falls due during the benchmark.
    let mut fleet = fleet(&agent::SCHEDULED.replace("19:00", "07:00"));
    fleet["spec"]["createNamespaces"] = json!(true);
    cluster.prepare(&[]);
    fleet["spec"]["repositories"]["acme/web"]["runners"] = (0..SETS).map(|at| (format!("r{at}"), json!({}))).collect();
    cluster.folder.write("fleet.yaml", to_yaml(&fleet));
    tool("apply fleet.yaml --yes");
    let rendered = cluster.folder.run(&["render", "fleet.yaml"]).ok().stdout;
    cluster.folder.write("rendered.yaml", &rendered);
    let objects = documents(&rendered);
    let runners: Vec<_> =
        of_kind(&objects, SET).flat_map(|set| (0..RUNNERS_EACH).flat_map(move |at| runner(set, at))).collect();
    std::thread::scope(|scope| {
        for part in runners.chunks(runners.len() / 4) {
            scope.spawn(|| cluster.send("create", part).ok());
        }
    });

    let row = |title: &str, work: &dyn Fn() -> Run| {
        let time = |_| {
            let start = Instant::now();
            work();
            start.elapsed()
        };
        let mut times = [(); 3].map(time);
        times.sort();
        let requests = cluster.requests_of(|| drop(work()));
        let writes = requests.iter().filter(|event| !["get", "list"].contains(&text(&event["verb"]))).count();
        println!("| {title} | {:.1} s | {} | {writes} |", times[1].as_secs_f64(), requests.len());
    };
    println!("| Command | Time | Requests | Writes |\n|---|---|---|---|");
    row("`status`", &|| tool("status fleet.yaml").prints(&["arc-runners/web-r299"]));
    // This records the findings, since no controller runs.
    Run::of(&mut cluster.agent_command(&[program.to_str().unwrap()]), "").ok();
    let agent = RefCell::new(cluster.agent_command(&[program.to_str().unwrap()]));
    row("`agent`", &|| Run::of(&mut agent.borrow_mut(), "").ok().prints(&["Nothing is due"]));
    row("`apply`", &|| tool("apply fleet.yaml --yes").prints(&["up to date"]));
    row("`kubectl apply --server-side`", &|| cluster.kubectl("apply --server-side -f rendered.yaml").ok());

    let peak = Run::of(&mut cluster.agent_command(&["time", "--format=%M", program.to_str().unwrap()]), "").ok();
    let mebibytes = peak.stderr.lines().last().unwrap().parse::<u64>().unwrap() / 1024;
    let pod = &find(&objects, "CronJob", "ci-agent")["spec"]["jobTemplate"]["spec"]["template"]["spec"];
    println!(
        "\nThe agent's peak memory: {mebibytes}Mi, with a limit of {}.",
        text(&pod["containers"][0]["resources"]["limits"]["memory"])
    );
}
