//! The inputs in `tests/faults` that need no server. Each one once gave a wrong result, or passed in silence.

use std::collections::BTreeSet;

use crate::support::*;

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
    Run::of(command(BINARY).args(line.split(' ')).current_dir(root().join("tests/faults").join(folder)), "")
}

#[test]
fn check_finds_what_is_wrong_with_each_fleet() {
    for (file, expected) in FINDINGS {
        let found = yaml(&run_in("", &format!("check --date 2026-12-01 --format json --notes {file}.yaml")).stdout);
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
        let is_about_a_value = |finding: &Value| finding["severity"] == "error" && finding["path"].is_string();
        assert!(items(&found).iter().any(is_about_a_value), "{}: {found}", file.display());
    }
}

#[test]
fn import_gives_the_right_fleet() {
    for (folder, arguments, in_fleet, nowhere) in [
        ("switched-off-release", ".", "acme/", "parked:"),
        ("flux-number-placeholder", ".", "maxRunners: 4", "warning"),
        ("binding-to-chart-account", ".", "serviceAccountName: web-gha-rs-no-permission", "warning"),
        ("umbrella-guessed-controller", ".", "name: ci-controller-gha-rs-controller", "error"),
        ("chart-templates-fatal", ".", "acme/web", "note.yaml"),
        ("unrelated-file-warnings", ".", "acme/web", "warning"),
        ("base-supplies-valuesfrom", "release.yaml --base base.yaml", "acme/web", "error"),
        ("legacy", ".", "days: [sat-sun]", "error"),
        ("terraform-comment", ". --arc-version 0.14.2", "runners", "Terraform"),
        ("flux-clusters-one-base", "--env east=clusters/east --env west=clusters/west", "maxRunners: 6", "error"),
        ("", "legacy-points-to-live.yaml", "self-hosted", "error"),
        ("", "misnamed-controller-account.yaml", "install: true", "error"),
        ("", "--release build --namespace ci sudoers-is-no-credential.yaml", "NOPASSWD", "--with-secrets"),
    ] {
        let imported = run_in(&format!("import/{folder}"), &format!("import {arguments}")).ok();
        assert!(imported.stdout.contains(in_fleet), "{folder} {arguments}: {imported:?}");
        assert!(!imported.stdout.contains(nowhere) && !imported.stderr.contains(nowhere), "{folder}: {imported:?}");
    }
}

#[test]
fn import_names_what_it_cannot_follow() {
    for (folder, code, expected, absent) in [
        ("switched-off-release", 0, "no kustomization here reaches this", "error"),
        ("common-annotations", 0, "`commonAnnotations` is not imported", "error"),
        ("kustomize-patch-on-release", 1, "kustomize build prod | runner-fleet import -", "maxRunners: 2\n"),
        ("patch-file-as-release", 1, "kustomize build prod | runner-fleet import -", "name-clash"),
        ("form-not-named/terraform", 1, "by Terraform", "syntax"),
        ("form-not-named/ansible", 1, "by Ansible", "syntax"),
        ("form-not-named/tpl", 1, "import --live", "syntax"),
        ("flux-clusters-one-base", 1, "--env east=", "no release"),
        ("umbrella-under-applicationset", 1, "this ApplicationSet may give", "From Helm"),
    ] {
        let said = run_in(&format!("import/{folder}"), "import .").exits(code).stderr;
        assert!(said.contains(expected) && !said.contains(absent), "{folder}: {said}");
    }
}
