//! Rules that say that a runner cannot work. Each one's example in the manual must fail here, and must run once it is
//! corrected as the finding says.

use runner_fleet_support::api::CORE;
use runner_fleet_support::*;

use crate::scenario::*;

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

/// `cure` is merged over the `defaults` of `spec`, and a null in it removes a value.
#[track_caller]
fn cured(rule: &str, mut spec: Value, cure: &str) -> Scenario {
    fn patch(value: &mut Value, changes: &Value) {
        match (value.as_object_mut(), changes.as_object()) {
            (Some(fields), Some(changes)) => {
                for (key, change) in changes {
                    patch(fields.entry(key).or_insert(Value::Null), change);
                }
                fields.retain(|_, field| !field.is_null());
            }
            _ => *value = changes.clone(),
        }
    }
    patch(&mut spec["defaults"], &yaml(cure));
    spec["checks"] = json!({rule: "error"});
    Scenario::start(&format!("{rule}-ok"), &spec)
}

#[track_caller]
fn fails_until_cured(rule: &str, spec: Value, script: &str, sign: &str, cure: &str) {
    job_fails(&applied(rule, spec.clone()), script, sign);
    cured(rule, spec, cure).run(script);
}

macro_rules! examples {
    ($($test:ident: $script:literal, $sign:literal, $cure:literal;)*) => {$(
        #[test]
        fn $test() {
            let rule = stringify!($test).replace('_', "-");
            fails_until_cured(&rule, example(&rule), $script, $sign, $cure);
        }
    )*};
}

examples! {
    amount_without_unit: "true", "Failed", "{containers: {runner: {resources: {limits: {memory: 512Mi}}}}}";
    daemon_cannot_start: "docker ps", "`dind`", "{containers: {dind: {securityContext: {runAsUser: 0, runAsNonRoot: false}}}}";
    hooks_cannot_start_jobs:
        "ACTIONS_RUNNER_PREPARE_JOB_TIMEOUT_SECONDS=60 start_container debian:13", "failed to come online", "{volumes: null}";
    invalid_image: "true", "image-pull", "{containers: null}";
    missing_command: "true", "each runner exits", "{unset: null}";
    runner_home: "true", "crashing",
        "{volumes: {home: {emptyDir: {}}}, containers: {runner: {volumeMounts: {/home/runner: home}}},
          initContainers: {copy: {image: 'ghcr.io/actions/actions-runner:node', command: [cp, -r, /home/runner/., /copy],
            volumeMounts: {/copy: home}}}}";
    unverified_user: "true", "non-numeric user", "{containerDefaults: {securityContext: {runAsUser: 1001}}}";
    unwritable_folder: "mkdir -p $RUNNER_TOOL_CACHE/go", "Permission denied",
        "{volumes: {tools: {emptyDir: {}}}, containers: {runner: {volumeMounts: {/opt/hostedtoolcache: tools}}}}";
}

#[test]
fn job_placement() {
    let script = "start_container debian:13";
    job_fails(&applied("job-placement", example("job-placement")), script, "NodeAffinity");
    let both = "{nodeSelector: {pool: null, kubernetes.io/hostname: localhost}}";
    let cure = format!("{{job: {{pod: {both}}}, pod: {{nodeSelector: {{kubernetes.io/hostname: localhost}}}}}}");
    cured("job-placement", example("job-placement"), &cure).run(script);
}

/// The rule's own example is for the runner's .NET program to judge, and this one for the hooks.
#[test]
fn unmounted_file() {
    let spec = yaml(
        "{defaults: {containerMode: kubernetes, containers: {runner: {env: {ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE: /job/pod.yaml}}}}}",
    );
    let cure =
        "{objects: {job: {apiVersion: v1, kind: ConfigMap, metadata: {name: job}, data: {pod.yaml: 'spec: {}'}}},
        volumes: {job: {configMap: {name: job}}}, containers: {runner: {volumeMounts: {/job: job}}}}";
    fails_until_cured("unmounted-file", spec, "start_container debian:13", "ENOENT", cure);
}

#[test]
fn listener_crash() {
    let mut spec = example("listener-crash");
    spec["controller"]["install"] = json!(false);
    let mut lowered = spec.clone();
    lowered["checks"] = json!({"listener-crash": "warn"});
    Scenario::prepare("listener-crash", &lowered)
        .tool("apply --yes --wait --timeout 6m")
        .exits(1)
        .prints(&["listener-crashing"]);
    cured("listener-crash", spec, "{listenerMetrics: {gauges: {gha_idle_runners: {labels: [name]}}}}").run("true");
}

#[test]
fn docker_host_mismatch() {
    let mut spec = example("docker-host-mismatch");
    spec["defaults"]["containers"]["runner"]["env"]["RUNNER_WAIT_FOR_DOCKER_IN_SECONDS"] = json!("1");
    let cure = "{containers: {runner: {env: {DOCKER_HOST: null}}}}";
    fails_until_cured("docker-host-mismatch", spec, "docker ps", "/run/docker/docker.sock", cure);
}

#[test]
fn container_steps() {
    let mut spec = example("container-steps");
    spec["defaults"]["job"]["containers"]["cache"] = json!({"image": "busybox:1", "command": ["sleep", "9999"]});
    let script = "mkdir ../../externals; export -f hook container_step; timeout 90 bash -c container_step || { echo hangs: $?; false; }";
    fails_until_cured("container-steps", spec, script, "hangs: 124", "{job: null}");
}

#[test]
fn untrusted_server() {
    let spec = behind_the_proxy("{githubServerTLS: {runnerMountPath: /certs}}");
    let cure = "{githubServerTLS: {runnerMountPath: /usr/local/share/ca-certificates}}";
    fails_until_cured("untrusted-server", spec, "true", "each runner exits", cure);
}

/// Queues two jobs, of which the first is still running when the second starts.
#[track_caller]
fn two_at_once(rule: &str, spec: Value, script: &str, sign: &str, cure: &str) {
    let waiting = format!("{script}; checkpoint");
    let broken = applied(rule, spec.clone());
    broken.checkpoint(broken.queue(&waiting));
    job_fails(&broken, script, sign);
    drop(broken);
    let cured = cured(rule, spec, cure);
    cured.checkpoint(cured.queue(&waiting));
    cured.run(script);
}

#[test]
fn job_pod_collision() {
    let (rule, cure) = ("job-pod-collision", "{name: the-longest-name-that-leaves-enough}");
    two_at_once(rule, example(rule), "start_container debian:13", "already exists", cure);
}

#[test]
fn shared_folder() {
    let mut spec = example("shared-folder");
    spec["defaults"]["objects"]["layers"] = json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim",
        "metadata": {"name": "layers"}, "spec": {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}});
    let cure = "{containers: {dind: {env: {POD: {valueFrom: {fieldRef: {fieldPath: metadata.name}}}},
        volumeMounts: {/var/lib/docker: {name: layers, subPathExpr: $(POD)}}}}}";
    two_at_once("shared-folder", spec, "docker ps", "`dind`", cure);
}

/// This rule cannot be lowered, so the daemon gets the example's file by hand. Without that it is the runner of `modes.rs`.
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
