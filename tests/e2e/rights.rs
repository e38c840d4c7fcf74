//! Each command works with just the rights that `docs/commands.md` lists for it.

use runner_fleet_support::cluster::{Cluster, eventually, secret};
use runner_fleet_support::*;

use crate::arc::reconcile;
use crate::status::set_status;

const ARC: [&str; 4] = ["autoscalingrunnersets", "autoscalinglisteners", "ephemeralrunnersets", "ephemeralrunners"];
const LEGACY: [&str; 4] = ["runnerdeployments", "runnersets", "runners", "horizontalrunnerautoscalers"];

/// The rules of a command's row. `made` has the resources of the fleet's objects.
fn rules(command: &str, made: &[String]) -> Vec<Value> {
    let page = read("docs/commands.md");
    let table = page.split_once("## Rights").unwrap().1;
    let row = table
        .split_once(&format!("| `{command}` | "))
        .unwrap_or_else(|| panic!("{command}"))
        .1
        .split(" |")
        .next()
        .unwrap();
    let quoted = |text: &str| text.split('`').skip(1).step_by(2).map(str::to_owned).collect::<Vec<_>>();
    let mut all = Vec::new();
    for (verbs, objects) in row.split("; ").map(|part| part.split_once(" of ").unwrap()) {
        let mut resources = quoted(objects);
        if verbs.eq_ignore_ascii_case("those") {
            all.extend(resources.iter().flat_map(|other| rules(other, made)));
            continue;
        }
        for (phrase, meant) in [
            ("ARC's kinds", ARC.map(String::from).to_vec()),
            ("legacy kinds", LEGACY.map(String::from).to_vec()),
            ("the fleet's kinds", made.to_vec()),
        ] {
            if objects.contains(phrase) {
                resources.extend(meant);
            }
        }
        all.push(json!({"apiGroups": ["*"], "verbs": quoted(verbs), "resources": resources}));
    }
    all
}

/// Runs `line` as an account with the rights of `command`. It may be denied nothing that it then misses.
#[track_caller]
fn run_as(cluster: &Cluster, command: &str, line: &str) -> Run {
    let objects = cluster.folder.run(&["render", "fleet.yaml"]).objects();
    let plural = |object: &Value| format!("{}s", text(&object["kind"]).to_lowercase()).replace("cys", "cies");
    let mut rules = rules(command, &objects.iter().map(plural).collect::<Vec<_>>());
    // By this the test sees that the server has taken the new role in.
    let mark = format!("/{}", command.replace(' ', ""));
    rules.push(json!({"nonResourceURLs": [mark], "verbs": ["get"]}));
    cluster.apply(&[json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "listed"}, "rules": rules})]);
    eventually("the role is in force", || cluster.kubectl(&format!("auth can-i get {mark} --context guest")).code == 0);
    let run = cluster.tool(&format!("{line} --context guest"));
    let said = format!("{}{}", run.stdout, run.stderr).to_lowercase();
    assert!(
        ["forbidden", "not checked", "missing-right", "may not"].iter().all(|word| !said.contains(word)),
        "{run:?}"
    );
    run
}

#[test]
fn the_listed_rights_are_enough() {
    let cluster = Cluster::start();
    cluster.kubectl("create clusterrolebinding listed --clusterrole=listed --user=guest").ok();
    cluster.apply(&[secret("arc-runners", "github-app")]);
    let write = |more: &str| {
        let mut fleet = fleet(
            "{createNamespaces: true, controller: {install: true}, agent: {image: 'runner-fleet:1'}, defaults: {containerMode: kubernetes}}",
        );
        merge(&mut fleet["spec"], &yaml(more));
        cluster.folder.write("fleet.yaml", to_yaml(&fleet));
    };
    write("{roles: {deploy: {rules: [{apiGroups: [apps], resources: [statefulsets], verbs: [patch]}]}}, serviceAccounts: {own: {roles: [deploy]}},
           defaults: {runners: {big: {containerMode: none, serviceAccountName: own}}}}");
    run_as(&cluster, "plan --live", "plan --live fleet.yaml").ok().prints(&["Role arc-runners/deploy: create"]);
    run_as(&cluster, "apply", "apply fleet.yaml --yes").ok();
    write("{defaults: {maxRunners: 3}}");
    run_as(&cluster, "plan --live", "plan --live fleet.yaml").ok().prints(&["web-big: delete"]);
    run_as(&cluster, "apply", "apply fleet.yaml --yes").ok().says(&["deleted Role arc-runners/deploy"]);

    let set = cluster.get("autoscalingrunnerset web-small -n arc-runners");
    reconcile(&cluster, std::slice::from_ref(&set));
    set_status(
        &cluster,
        "deployment arc-gha-rs-controller -n arc-systems",
        &json!({"replicas": 1, "readyReplicas": 1}),
    );
    run_as(&cluster, "status", "status").ok().prints(&["web-small"]);
    run_as(&cluster, "import --live", "import --live").ok();
    cluster.patch(
        "ephemeralrunnerset web-small-abcde -n arc-runners",
        &json!({"metadata": {"labels": {"runnerfleet.dev/fleet": "old"}}}),
    );
    run_as(&cluster, "doctor", "doctor").prints(&["stale-labels"]);
    run_as(&cluster, "doctor --fix", "doctor --fix").says(&["labels updated"]);
    run_as(&cluster, "agent", "agent fleet.yaml --yes --repair").ok();
    run_as(&cluster, "restart", "restart fleet.yaml --yes --timeout 2s").says(&["deleted AutoscalingListener"]);
    run_as(&cluster, "apply --wait", "apply fleet.yaml --yes --wait --timeout 2s").prints(&["These do not serve"]);

    crate::arc::finalize(&cluster, &set);
    run_as(&cluster, "teardown", "teardown fleet.yaml --yes").ok().prints(&["The fleet is gone"]);
}
