//! The inputs in `tests/faults` that need no server. Each one once gave a wrong result, or passed in silence.

use std::collections::BTreeSet;

use runner_fleet_support::*;

/// Each fleet in `check` and `values`, with all that `check` finds in it.
const FINDINGS: [(&str, &[&str]); 29] = [
    ("check/affinity-replaced", &["error affinity-replaced"]),
    ("check/amount-without-unit", &["error amount-without-unit"]),
    ("check/client-id-on-old-arc", &["error unusable-credentials"]),
    ("check/cluster-admin", &["error credentials-in-jobs"]),
    ("check/docker-host-mismatch", &["error docker-host-mismatch"]),
    ("check/docker-root-shared", &["error shared-folder"]),
    ("check/expired-runner-image", &["warning expired-runner-image"]),
    ("check/files-nothing-mounts", &["error unmounted-file", "warning untrusted-server"]),
    ("check/github-secret-in-jobs", &["error credentials-in-jobs"]),
    ("check/hardening-stops-runner", &["error daemon-cannot-start", "error runner-home", "error unverified-user"]),
    ("check/image-with-scheme", &["error invalid-image"]),
    ("check/job-env-from", &["warning container-steps"]),
    ("check/job-pod-identity", &["note job-pod-identity"]),
    ("check/job-pod-scheduling", &["error job-placement"]),
    ("check/job-sidecar", &["warning container-steps"]),
    ("check/known-bad-versions", &["error broken-release"]),
    ("check/kube-mode-cannot-start-jobs", &["error hooks-cannot-start-jobs", "error shared-folder"]),
    ("check/legacy-image-in-fleet", &["error legacy-image"]),
    ("check/limits-on-wrong-container", &["note unlimited-builds", "warning device-on-runner"]),
    ("check/listener-metrics-unchecked", &["error listener-crash", "error unknown-metric"]),
    ("check/listener-placement", &["note listener-placement"]),
    ("check/listener-toleration-hint", &["error unknown-field"]),
    ("check/root-without-allow", &[]),
    ("check/same-set-in-two-clusters", &["note shared-scale-set"]),
    ("check/second-runner-container", &["error misspelt-container", "error second-runner"]),
    ("values/bad-url", &["error invalid-url"]),
    ("values/empty-variable", &["warning empty-value"]),
    ("values/octal", &["error respelt-number"]),
    ("values/unfilled-runner", &["warning unfilled-braces"]),
];

/// Runs the words of `line` as arguments, in a folder of `tests/faults`.
fn run_in(folder: &str, line: &str) -> Run {
    Run::of(command(binary()).args(line.split(' ')).current_dir(root().join("tests/faults").join(folder)), "")
}

#[test]
fn check_finds_what_is_wrong_with_each_fleet() {
    for (file, expected) in FINDINGS {
        let found = yaml(&run_in("", &format!("check --date 2026-12-01 --format json {file}.yaml")).stdout);
        let finding = |found: &Value| format!("{} {}", text(&found["severity"]), text(&found["rule"]));
        assert_eq!(Vec::from_iter(BTreeSet::from_iter(items(&found).iter().map(finding))), expected, "{file}");
    }
    let stored = ["check", "values"].map(|folder| files(&root().join("tests/faults").join(folder))).concat();
    let is_workflow_case = |file: &&std::path::PathBuf| file.iter().any(|part| part == "workflows-other-runners");
    assert_eq!(stored.iter().filter(|file| !is_workflow_case(file)).count(), FINDINGS.len());
}

#[test]
fn check_finds_the_jobs_that_a_runner_cannot_take() {
    run_in("check/workflows-other-runners", "check fleet.yaml --workflows workflows").refused(&[
        "no runner serves `self-hosted, macos, arm64`",
        "needs a Docker daemon",
        "`ubuntu-larg` is no runner",
        "has a maximum of 0",
    ]);
}

#[test]
fn check_refuses_each_pod_that_kubernetes_would() {
    let pods = files(&root().join("tests/faults/pods"));
    assert!(pods.len() > 20);
    for file in pods {
        let found = yaml(&run(&["check", "--format", "json", file.to_str().unwrap()], "").exits(1).stdout);
        let errors: Vec<_> = items(&found).iter().filter(|finding| finding["severity"] == "error").collect();
        let said: Vec<_> =
            errors.iter().map(|error| format!("# {} at {}", text(&error["rule"]), text(&error["path"]))).collect();
        assert_eq!(said, [read(&file).lines().next().unwrap()], "{}", file.display());
    }
}
