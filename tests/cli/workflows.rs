//! `check --workflows` in a repository that has runners of other kinds too.

use runner_fleet_support::*;

const RUNNERS: &str = "serviceAccounts: {own: {create: false}}, repositories: {acme/web: {runners: {ubuntu-large: {}, idle: {maxRunners: 0}, docker: {containerMode: dind},
    pods: {containerMode: kubernetes, namespace: pods},
    optional: {containerMode: kubernetes, namespace: own, serviceAccountName: own, containers: {runner: {env: {ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER: 'false'}}}}}}},
    organizations: {acme: {runnerGroup: Builders, runners: {big: {}}}}";

/// `severity: message` for each finding.
fn findings(terms: &str, jobs: &str) -> Vec<String> {
    let fleet = to_yaml(&fleet(&format!("{{{RUNNERS}, {terms}}}")));
    let folder = Folder::with(&[("fleet.yaml", &fleet), ("workflows/ci.yml", &format!("jobs: {jobs}"))]);
    let found = yaml(&folder.run(&["check", "fleet.yaml", "--workflows", "workflows", "--format", "json"]).stdout);
    items(&found)
        .iter()
        .filter(|finding| finding["rule"] == "workflow")
        .map(|finding| format!("{}: {}", text(&finding["severity"]), text(&finding["message"])))
        .collect()
}

#[test]
fn what_runs_gets_no_finding() {
    for job in [
        "{runs-on: {group: organization/builders, labels: big}}",
        "{runs-on: {group: ent/Builders}}",
        "{runs-on: xcode-27}",
        "{runs-on: ubuntu-latest}",
        "{runs-on: [self-hosted, macOS, ARM64]}",
        "{runs-on: Vendor-ubuntu}",
        "{runs-on: {group: org/larger}}",
        "{runs-on: '${{ matrix.on.label }}', strategy: {matrix: {on: [{label: small}, {label: gone, old: true}], exclude: [{on: {old: true}}]}}}",
        "{runs-on: docker, steps: [{run: docker build .}]}",
        "{runs-on: small, steps: [{run: \"docker login a\\n# docker build\\necho docker run\"}]}",
        "{runs-on: small, steps: [{uses: docker/setup-buildx-action@v3, with: {driver: remote}}, {uses: docker/build-push-action@v6}]}",
        "{runs-on: pods, container: '${{ inputs.image }}'}",
    ] {
        assert_eq!(findings("otherRunners: [macos, 'vendor-*', larger]", &format!("{{a: {job}}}")), [""; 0], "{job}");
    }
}

#[test]
fn what_fails_or_stays_queued_is_found() {
    for (job, expected) in [
        ("{runs-on: ubuntu-larg}", "warning: `ubuntu-larg` is no runner"),
        ("{runs-on: idle}", "warning: the runner `idle` has a maximum of 0"),
        ("{runs-on: small, steps: [{run: make && sudo docker buildx build .}]}", "warning: this needs a Docker daemon"),
        (
            "{runs-on: pods, container: a, steps: [{uses: docker/build-push-action@v6}]}",
            "warning: this needs a Docker daemon",
        ),
        ("{runs-on: pods, container: ''}", "error: the runner `pods` refuses a job that has no container"),
        ("{runs-on: optional, services: {db: {image: postgres}}}", "error: the runner `optional` starts services only"),
    ] {
        let found = findings("", &format!("{{a: {job}}}"));
        assert!(matches!(&found[..], [only] if only.starts_with(expected)), "{job}: {found:?}");
    }
}

#[test]
fn a_missing_label_is_said_once_at_the_level_that_the_fleet_sets() {
    let found = |terms| findings(terms, "{a: {runs-on: gone}, b: {runs-on: gone}, c: {runs-on: [Gone]}}");
    let message = "no runner serves `gone`, so this job would stay queued; 2 more jobs have this";
    assert_eq!(found(""), [format!("error: {message}")]);
    assert_eq!(found("checks: {workflow: warn}"), [format!("warning: {message}")]);
    assert_eq!(found("checks: {workflow: ignore}"), [""; 0]);
}
