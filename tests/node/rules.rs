//! Rules that say that a runner cannot work. Each one's example in the manual must fail here.
//!
//! Without its fault each is one of the runners of `modes.rs`, which work.

use crate::api::CORE;
use crate::scenario::*;
use crate::support::*;

fn example(rule: &str) -> Value {
    let reference = read("docs/rules.md");
    yaml(code_blocks(reference.split_once(&format!("### {rule}\n")).unwrap().1)[0].1)
}

fn applied(rule: &str, mut spec: Value) -> Scenario {
    spec["checks"] = json!({rule: "warn"});
    let scenario = Scenario::prepare(rule, &spec);
    scenario.tool("apply --yes --wait --skip-preflight --timeout 6m").ok().says(&[&format!("warning[{rule}]")]);
    scenario
}

/// `sign` is in the log of the job, which fails; or in a finding of `status` or an Event, while the job waits.
#[track_caller]
fn job_fails(scenario: &Scenario, script: &str, sign: &str) {
    let job = scenario.queue(script);
    scenario.until(&format!("something says `{sign}`"), || match scenario.job(job).end {
        Some((code, log)) => {
            assert!(code != 0 && log.contains(sign), "the job ended with {code}: {log}");
            true
        }
        None => {
            scenario.tool("status").stdout.contains(sign)
                || json!(scenario.list(CORE, "events")).to_string().contains(sign)
        }
    });
}

#[track_caller]
fn fails(rule: &str, spec: Value, script: &str, sign: &str) {
    job_fails(&applied(rule, spec), script, sign);
}

macro_rules! examples {
    ($($test:ident: $script:literal, $sign:literal;)*) => {$(
        #[test]
        fn $test() {
            let rule = stringify!($test).replace('_', "-");
            fails(&rule, example(&rule), $script, $sign);
        }
    )*};
}

examples! {
    amount_without_unit: "true", "Failed";
    daemon_cannot_start: "docker ps", "`dind`";
    hooks_cannot_start_jobs: "ACTIONS_RUNNER_PREPARE_JOB_TIMEOUT_SECONDS=20 start_container debian:13", "failed to come online";
    invalid_image: "true", "image-pull";
    job_placement: "start_container debian:13", "NodeAffinity";
    missing_command: "true", "each runner exits";
    runner_home: "true", "crashing";
    unverified_user: "true", "non-numeric user";
    unwritable_folder: "mkdir $RUNNER_TOOL_CACHE", "Permission denied";
}

#[test]
fn docker_host_mismatch() {
    let mut spec = example("docker-host-mismatch");
    spec["defaults"]["containers"]["runner"]["env"]["RUNNER_WAIT_FOR_DOCKER_IN_SECONDS"] = json!("1");
    fails("docker-host-mismatch", spec, "docker ps", "/run/docker/docker.sock");
}

#[test]
fn container_steps() {
    let mut spec = example("container-steps");
    spec["defaults"]["job"]["containers"]["cache"] = json!({"image": "busybox:1", "command": ["sleep", "9999"]});
    let script = "mkdir ../../externals; export -f hook container_step; timeout 90 bash -c container_step || { echo hangs: $?; false; }";
    fails("container-steps", spec, script, "hangs: 124");
}

#[test]
fn untrusted_server() {
    let spec = behind_the_proxy("{githubServerTLS: {runnerMountPath: /certs}}");
    fails("untrusted-server", spec, "true", "each runner exits");
}

#[test]
fn job_pod_collision() {
    let scenario = applied("job-pod-collision", example("job-pod-collision"));
    scenario.checkpoint(scenario.queue("start_container debian:13; checkpoint"));
    job_fails(&scenario, "start_container debian:13", "already exists");
}

#[test]
fn shared_folder() {
    let mut spec = example("shared-folder");
    spec["defaults"]["objects"]["layers"] = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim",
        "metadata": {"name": "layers"}, "spec": {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}});
    let scenario = applied("shared-folder", spec);
    scenario.checkpoint(scenario.queue("docker ps; checkpoint"));
    job_fails(&scenario, "docker ps", "`dind`");
}

/// This rule cannot be lowered, so the daemon gets the example's file by hand.
#[test]
fn daemon_flag_clash() {
    let mut spec = example("daemon-flag-clash");
    let file = spec["defaults"].as_object_mut().unwrap().remove("dind").unwrap()["daemon"].to_string();
    let by_hand = json!({
        "objects": {"own": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "own"}, "data": {"daemon.json": file}}},
        "volumes": {"own": {"configMap": {"name": "own"}}},
        "containers": {"dind": {"volumeMounts": {"/etc/docker": "own"}}},
    });
    merge(&mut spec["defaults"], &by_hand);
    job_fails(&Scenario::start("daemon-flag-clash", &spec), "docker ps", "`dind`");
}
