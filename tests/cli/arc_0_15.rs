//! What differs in ARC 0.15.

use runner_fleet_support::*;

fn on(version: &str, spec: &str) -> String {
    format!("{{arcVersion: {version}, {spec}}}")
}

fn controller(version: &str, settings: &str) -> (Vec<Value>, Value) {
    let objects = render(&on(version, &format!("controller: {{install: true, {settings}}}"))).objects();
    let pod = find(&objects, "Deployment", "arc-gha-rs-controller")["spec"]["template"]["spec"].clone();
    (objects, pod)
}

#[test]
fn the_controller_has_its_flags_rights_and_grace_period() {
    for version in ["0.15.0", "0.15.1", "0.16.0"] {
        let (objects, pod) = controller(version, "flags: {ephemeralRunnerSetMaxConcurrentReconciles: 7}");
        let arguments = items(&pod["containers"][0]["args"]).iter().map(text);
        let differing: Vec<_> =
            arguments.filter(|argument| argument.contains("concurrent") || argument.contains("strategy")).collect();
        let expected = [
            ("autoscaling-runner-set", 2),
            ("autoscaling-listener", 2),
            ("ephemeral-runner-set", 7),
            ("ephemeral-runner", 4),
        ];
        assert_eq!(differing, expected.map(|(kind, count)| format!("--{kind}-max-concurrent-reconciles={count}")));
        assert_eq!(pod["terminationGracePeriodSeconds"], 35);
        let pod_verbs = |role| find(&objects, "Role", role)["rules"][0]["verbs"].to_string();
        assert!(
            pod_verbs("arc-gha-rs-controller-listener").contains("patch") && !pod_verbs("ci-manager").contains("patch")
        );
    }
    render(&on("0.15.1", "")).ok();
    render(&on("0.16.0", "")).ok().says(&["newer than 0.15.1"]);
}

#[test]
fn a_set_always_has_its_listener_config() {
    let scaler = |settings: &str| {
        set(&on("0.15.0", &format!("defaults: {{{settings}}}")))["spec"]["listenerConfig"]["scaler"].clone()
    };
    assert_eq!(scaler(""), json!({"qps": 50, "burst": 100}));
    assert_eq!(scaler("listenerConfig: {scaler: {qps: 5}}"), json!({"qps": 5, "burst": 100}));
    render(&on("0.15.0", "defaults: {listenerConfig: {scaler: {burst: 0}}}")).refused(&["from 1 to"]);
}

#[test]
fn what_a_version_lacks_is_an_error_that_names_those_that_have_it() {
    for (version, spec, versions) in [
        ("0.15.1", "controller: {install: true, flags: {updateStrategy: eventual}}", "0.9.0 to 0.14.2"),
        ("0.15.0", "controller: {install: true, flags: {runnerMaxConcurrentReconciles: 2}}", "0.10.0 to 0.14.2"),
        ("0.15.1", "defaults: {pod: {workloadRef: {name: a, podGroup: b}}}", "0.14.0 to 0.14.2"),
        (
            "0.14.2",
            "controller: {install: true, flags: {ephemeralRunnerMaxConcurrentReconciles: 2}}",
            "0.15.0 or later",
        ),
        ("0.14.2", "defaults: {listenerConfig: {scaler: {qps: 1}}}", "0.15.0 or later"),
        ("0.14.2", "defaults: {pod: {schedulingGroup: {podGroupName: a}}}", "0.15.0 or later"),
        ("0.14.2", "defaults: {volumes: {a: {emptyDir: {mode: 1023}}}}", "0.15.0 or later"),
        ("0.14.2", "defaults: {volumes: {a: {secret: {secretName: a, defaultUser: 1001}}}}", "0.15.0 or later"),
    ] {
        render(&on(version, spec)).refused(&["unsupported-field", versions]);
    }
}

#[test]
fn job_pods_leave_room_for_longer_names() {
    let check = |length| {
        let spec = on("0.15.1", &format!("defaults: {{containerMode: kubernetes, name: {}}}", "a".repeat(length)));
        run(&["check", "--strict", "-"], to_yaml(&fleet(&spec)))
    };
    check(41).ok();
    check(42).refused(&["error[job-pod-name]", "41 characters"]);
    check(45).refused(&["error[job-pod-name]"]);
}

#[test]
fn import_takes_the_new_values() {
    let import = |values: &str| {
        yaml(
            &run(
                &[
                    "import",
                    "--arc-version",
                    "0.15.1",
                    "--release",
                    "arc",
                    "--namespace",
                    "ci",
                    "--controller",
                    "arc-systems/arc",
                    "-",
                ],
                values,
            )
            .ok()
            .stdout,
        )
    };
    let set = import(
        "{githubConfigUrl: 'https://github.com/acme', githubConfigSecret: s, listenerConfig: {scaler: {qps: 7}}}",
    );
    assert_eq!(set["spec"]["organizations"]["acme"]["runners"]["arc"]["listenerConfig"], json!({"scaler": {"qps": 7}}));
    let controller = import(
        "{terminationGracePeriodSeconds: 60, flags: {ephemeralRunnerMaxConcurrentReconciles: 9, autoscalingListenerMaxConcurrentReconciles: 2}}",
    );
    let expected =
        "{install: true, flags: {ephemeralRunnerMaxConcurrentReconciles: 9}, pod: {terminationGracePeriodSeconds: 60}}";
    assert_eq!(controller["spec"]["controller"], yaml(expected));
}

#[test]
fn the_fields_and_safe_sysctls_of_kubernetes_1_37_pass() {
    run(&["check", "--strict", "tests/faults/defaults/kubernetes-1.37.yaml"], "").ok();
}
