//! Whatever a team writes is refused, or stays within its terms.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use runner_fleet_support::*;

use super::terms::with;
use crate::properties::config;

/// A repository whose layer gives the fleet's own runner what no team may have.
const INFRA: &str = "repositories: {acme/infra: {namespace: infra, serviceAccountName: deployer, githubConfigSecret: forbidden,
    labels: {forbidden: 'yes'}, containers: {runner: {image: 'forbidden:1'}}, runners: {deploy: {scaleSetLabels: [prod]}}},
    acme/web: {runners: {small: {scaleSetLabels: [prod, staging-prod]}}}},
    serviceAccounts: {deployer: {}}";
/// Each server, with the team's terms there. In the second its place is only a default, and it may unset anything.
const FLEETS: [(&str, &str); 2] = [
    ("https://github.com", "{}"),
    (
        "https://ghes.example.com",
        "{overrides: {extends: []}, defaults: {extends: [tenant]},
            allow: {settings: [unset, runners, vars.cpu, pod.resources, pod.hostPID, containers.runner, objects]}}",
    ),
];

const REPOSITORIES: [&str; 12] = [
    "acme/api",
    "acme/api",
    "acme/own",
    "Acme/Api",
    "acme/web",
    "ACME/web",
    "acme/docs",
    "https://github.com/Acme/Docs.git",
    "acme/off",
    "acme/infra",
    "https://github.com/acme/own",
    "https://ghes.example.com/acme/infra",
];
const SETTINGS: [&str; 29] = [
    "{}",
    "{enabled: true}",
    "{enabled: false}",
    "{unset: [enabled]}",
    "{unset: [runners]}",
    "{unset: [runners.small]}",
    "{unset: [runners.shared.maxRunners]}",
    "{unset: [maxRunners]}",
    "{unset: [runsOn]}",
    "{unset: [podSecurity]}",
    "{unset: [namespace]}",
    "{unset: [serviceAccountName]}",
    "{runsOn: << vars.prefix >>prod}",
    "{containers: {runner: {envFrom: [{secretRef: {name: github-app}}]}}}",
    "{runsOn: staging-x}",
    "{runsOn: << vars.prefix >>x-<< runner.key >>}",
    "{extends: [big]}",
    "{extends: [bare]}",
    "{extends: [forbidden]}",
    "{maxRunners: 9}",
    "{minRunners: 2}",
    "{vars: {cpu: 0}}",
    "{vars: {cpu: 3}}",
    "{pod: {resources: {limits: {cpu: 10}}}}",
    "{pod: {hostPID: true}}",
    "{namespace: ci-web}",
    "{containers: {runner: {env: {A: b}}}}",
    "{objects: {a: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}}",
    "{objects: {a: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ci-web}}}}",
];

fn any_team_file() -> impl Strategy<Value = String> {
    let settings = || prop_oneof![Just("{}"), select(&SETTINGS[..])].prop_map(yaml);
    let runners = prop::collection::btree_map(
        select(&["a", "a", "b", "b", "small", "shared", "gpu", "docs"][..]),
        settings(),
        0..3,
    );
    let scope = (settings(), runners).prop_map(|(mut scope, runners)| {
        scope["runners"] = json!(runners);
        scope
    });
    prop::collection::btree_map(select(&REPOSITORIES[..]), scope, 1..3).prop_map(|file| json!(file).to_string())
}

/// `None` if it is refused.
fn rendered((server, terms): (&str, &str), environment: &str, api: &str) -> Option<Vec<Value>> {
    let changes = format!(
        "{{environment: {environment}, defaults: {{githubServerUrl: '{server}'}}, teams: {{api: {terms}}}, {INFRA}}}"
    );
    let outcome = runner_fleet::render(with(&changes, api).as_bytes());
    // The guard names every namespace of the fleet.
    let is_guard = |object: &Value| text(&object["kind"]).starts_with("ValidatingAdmission");
    outcome.is_success.then(|| documents(&outcome.output).into_iter().filter(|object| !is_guard(object)).collect())
}

fn assert_within_limits(sets: &[&Value]) {
    let sum = |each: &dyn Fn(&Value) -> u64| sets.iter().map(|set| each(&set["spec"])).sum::<u64>();
    let most = |spec: &Value| spec["maxRunners"].as_u64().unwrap();
    let cores =
        |holder: &Value| holder["resources"]["limits"]["cpu"].as_str().map(|cores| cores.parse::<u64>().unwrap());
    let cores = |spec: &Value| {
        let pod = &spec["template"]["spec"];
        cores(&pod["containers"][0]).filter(|cores| *cores > 0).unwrap().max(cores(pod).unwrap_or(0))
    };
    assert!(sum(&most) <= 12);
    assert!(sum(&|spec| spec["minRunners"].as_u64().unwrap_or(0)) <= 2);
    assert!(sum(&|spec| most(spec) * cores(spec)) <= 24);
}

/// The repository of a set with each name by which a job can ask for it.
fn addresses(set: &Value) -> Vec<String> {
    let spec = &set["spec"];
    let names = items(&spec["runnerScaleSetLabels"]).iter().chain([&spec["runnerScaleSetName"]]);
    names.map(|name| format!("{} {}", spec["githubConfigUrl"], name).to_lowercase()).collect()
}

/// The team's objects are those that its file has added, wherever they are.
fn assert_within_terms(server: &str, before: &[Value], after: &[Value]) {
    assert!(before.iter().all(|object| after.contains(object)), "it changes what is not its own");
    let own = Vec::from_iter(after.iter().filter(|object| !before.contains(object)));
    assert!(!["forbidden", "hostPID", "secretRef"].iter().any(|word| json!(own).to_string().contains(word)));
    let taken = Vec::from_iter(of_kind(before, SET).flat_map(addresses));
    for object in &own {
        let (metadata, spec) = (&object["metadata"], &object["spec"]);
        match text(&object["kind"]) {
            "Namespace" => assert_eq!(
                [&metadata["name"], &metadata["labels"]["pod-security.kubernetes.io/enforce"]],
                ["ci-api", "baseline"]
            ),
            _ => assert_eq!(metadata["namespace"], "ci-api"),
        }
        if object["kind"] == SET {
            assert_eq!(
                [&spec["template"]["spec"]["serviceAccountName"], &spec["githubConfigSecret"]],
                ["team", "github-app"]
            );
            assert!(text(&spec["githubConfigUrl"]).starts_with(server), "it sends a Secret to another server");
            assert!(addresses(object).iter().all(|address| !taken.contains(address)), "it takes another runner's jobs");
        }
    }
    assert_within_limits(&Vec::from_iter(own.into_iter().filter(|object| object["kind"] == SET)));
}

#[test]
fn whatever_a_team_writes_is_refused_or_stays_within_its_terms() {
    for fleet in FLEETS {
        let before = ["staging", "production"].map(|environment| rendered(fleet, environment, "{}").unwrap());
        let accepted = Cell::new(0);
        let test = |api: String| {
            let Some(staging) = rendered(fleet, "staging", &api) else { return Ok(()) };
            let Some(production) = rendered(fleet, "production", &api) else { return Ok(()) };
            accepted.set(accepted.get() + 1);
            assert_within_terms(fleet.0, &before[0], &staging);
            assert_within_terms(fleet.0, &before[1], &production);
            let scale_set =
                |set: &Value| [&set["spec"]["githubConfigUrl"], &set["spec"]["runnerScaleSetName"]].map(Value::clone);
            assert!(
                of_kind(&staging, SET)
                    .all(|one| of_kind(&production, SET).all(|other| scale_set(one) != scale_set(other)))
            );
            Ok(())
        };
        TestRunner::new(config(600)).run(&any_team_file(), test).unwrap();
        assert!(accepted.get() > 40, "only {} files were accepted", accepted.get());
    }
}
