//! Hosts hide warnings, so what cannot work is an error.

use runner_fleet_support::*;

/// The words with which a rule says that something does not work.
const FAILURES: [&str; 17] = [
    "cannot",
    "crash",
    "exits",
    "fail",
    "hang",
    "must",
    "never start",
    "never comes",
    "not trust",
    "not work",
    "refuse",
    "stays queued",
    "stay queued",
    "would delete",
    "requires",
    "no job",
    "stops ",
];

/// Rules that say so and are no errors, because it has not been seen to be always true.
const UNPROVED: [(&str, &str); 6] = [
    ("container-steps", "it is true on a node, but only of a workflow that has a container step"),
    ("fargate-privilege", "only Fargate can judge it"),
    ("untrusted-server", "on a node it is true of curl, and the runner's own program has not been tried"),
    ("expired-runner-image", "only GitHub can judge it, and the date of the newest releases is an estimate"),
    ("shared-credentials", "it is true only of an App, and the Secret is out of sight"),
    ("shared-scale-set", "it is true only if both environments are deployed, which no file says"),
];

#[test]
fn no_rule_below_an_error_says_that_something_fails() {
    let reference = read("docs/rules.md");
    let is_error = |text: &str| ["Always an error.", "Default: `error`."].iter().any(|level| text.contains(level));
    let rules = reference.split("\n### ").skip(1).map(|section| section.split_once('\n').unwrap());
    let mut found = Vec::new();
    for (rule, section) in rules.filter(|(_, section)| !is_error(section)) {
        let example =
            code_blocks(section).first().map(|(_, example)| run(&["check", "-"], to_yaml(&fleet(example))).stderr);
        let title = format!("[{rule}]");
        let messages =
            String::from_iter(example.iter().flat_map(|said| said.lines()).filter(|line| line.contains(&title)));
        let words = format!("{} {messages}", section.split("\n## ").next().unwrap()).replace('\n', " ");
        if FAILURES.iter().any(|failure| words.contains(&format!(" {failure}"))) {
            found.push(rule);
        }
    }
    let kinds = reference.lines().filter(|row| row.contains("| warning |") || row.contains("| note |"));
    found.extend(kinds.filter(|row| FAILURES.iter().any(|failure| row.contains(&format!(" {failure}")))));
    found.sort_unstable();
    let mut unproved = UNPROVED.map(|(rule, _)| rule);
    unproved.sort_unstable();
    assert_eq!(found, unproved);
}

#[test]
fn what_cannot_work_fails_a_render_and_the_function() {
    for (file, words) in [
        ("api-host", "`https://acme.ghe.com`"),
        ("argocd-force-replace", "would lose its scale set"),
        ("cut-off-fleet", "is the file cut off?"),
        ("dead-runner", "did you mean `512Mi`?"),
        ("job-pod-gets-hook-role", "job pods run as `builder`"),
        ("kind-escapes-output-dir", "not the name of a kind"),
        ("misspelt-container", "did you mean `dind`?"),
        ("respelt-number", "put it in quotes"),
    ] {
        let file = format!("tests/faults/defaults/{file}.yaml");
        run(&["render", &file], "").refused(&[words]);
        // As a host passes it on, with no trace of how it was spelt.
        run(&[], resource_list(&yaml(&read(&file).replace("0022", "18")), &[])).exits(1).says(&[words]);
    }
}

#[test]
fn a_misspelt_container_is_told_from_a_sidecar() {
    for (spec, meant) in [
        ("defaults: {containers: {runners: {image: 'example.com/ci:1'}}}", "runner"),
        ("defaults: {containers: {main: {image: 'example.com/actions-runner:1', env: {A: b}}}}", "runner"),
        ("defaults: {containerMode: dind, containers: {dnid: {image: 'example.com/engine:1'}}}", "dind"),
        ("defaults: {containerMode: dind, containers: {dimd: {image: 'docker:28-dind', args: [dockerd]}}}", "dind"),
        (
            "defaults: {containerMode: dind, initContainers: {init-dind-external: {image: 'example.com/ci:1'}}}",
            "init-dind-externals",
        ),
        ("defaults: {listener: {containers: {listner: {image: 'example.com/arc:1'}}}}", "listener"),
        ("defaults: {containerMode: kubernetes, job: {containers: {jobs: {image: 'ubuntu:24.04'}}}}", "job"),
        (
            "controller: {install: true, containers: {controller: {image: 'example.com/gha-runner-scale-set-controller:0.14.2'}}}",
            "manager",
        ),
    ] {
        render(spec).refused(&["misspelt-container", &format!("did you mean `{meant}`?")]);
    }
    for containers in [
        "{kind: {image: 'kindest/node:v1'}}",
        "{runner-exporter: {image: 'example.com/exporter:1'}}",
        "{prune: {image: 'docker:28-cli', command: [docker, system, prune]}}",
    ] {
        render(&format!("defaults: {{containerMode: dind, containers: {containers}}}")).ok();
    }
}

#[test]
fn one_secret_for_two_owners_is_an_error_where_it_is_seen_to_hold_an_app() {
    run(&["check", "--strict", "tests/faults/defaults/one-app-two-organizations.yaml"], "")
        .ok()
        .says(&["note[shared-credentials]"]);
    let with = |keys: &str| {
        render(&format!(
            "{{secrets: {{github-app: {{stringData: {keys}}}}}, organizations: {{globex: {{runners: {{a: {{}}}}}}}}}}"
        ))
    };
    with("{github_app_id: '1', github_app_installation_id: '2', github_app_private_key: k}")
        .refused(&["also serves `acme`"]);
    with("{github_token: t}").ok();
}

#[test]
fn the_daemon_that_lacks_the_runners_gpu_gets_a_note() {
    run(&["check", "tests/faults/defaults/preference-lost.yaml"], "")
        .ok()
        .says(&["does not get this `nvidia.com/gpu`"]);
}

#[test]
fn a_higher_layer_may_replace_the_work_claim() {
    let (claim, volume) = (
        "workVolumeClaim: {storageClassName: fast}",
        "volumes: {work: {ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}}",
    );
    render(&format!("{{defaults: {{containerMode: kubernetes, {claim}}}, overrides: {{{volume}}}}}")).ok();
    render(&format!("{{defaults: {{containerMode: kubernetes, {volume}}}, overrides: {{{claim}}}}}"))
        .refused(&["hidden-work-claim"]);
}

#[test]
fn each_line_of_the_changelog_lowers_its_error() {
    let (changelog, reference) = (read("CHANGELOG.md"), read("docs/rules.md"));
    let (_, lines) = code_blocks(&changelog).into_iter().find(|(_, text)| text.starts_with("checks:")).unwrap();
    let mut lowered = 0;
    for (rule, level) in yaml(lines)["checks"].as_object().unwrap() {
        let section = reference.split(&format!("\n### {rule}\n")).nth(1).unwrap().split("\n##").next().unwrap();
        assert!(section.contains("Default: `error`."), "{rule}");
        // The others need a kustomization or a second fleet.
        let Some(("yaml", example)) = code_blocks(section).first().copied() else { continue };
        let mut fleet = fleet(example);
        run(&["render", "-"], to_yaml(&fleet)).refused(&[&format!("error[{rule}]")]);
        fleet["spec"]["checks"][rule] = level.clone();
        run(&["render", "-"], to_yaml(&fleet)).says(&[&format!("warning[{rule}]")]);
        lowered += 1;
    }
    assert!(lowered > 30);
}
