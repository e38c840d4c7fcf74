//! What `argocd` prints. The health checks run on Lua 5.1 with only the libraries that Argo CD opens.

use mlua::{Lua, LuaOptions, LuaSerdeExt, StdLib};

use crate::support::*;

fn config() -> Value {
    run(&["argocd", "config"], "").objects()[0]["data"].clone()
}

fn health(config: &Value, kind: &str, object: &Value) -> (String, String) {
    let lua = Lua::new_with(StdLib::TABLE, LuaOptions::default()).unwrap();
    assert!(lua.load("return string == nil and math == nil").eval::<bool>().unwrap());
    lua.globals().set("obj", lua.to_value(object).unwrap()).unwrap();
    let result: mlua::Table = lua.load(text(&config[format!("resource.customizations.health.{kind}")])).eval().unwrap();
    (result.get("status").unwrap(), result.get("message").unwrap())
}

const SET_HEALTH: &str = "actions.github.com_AutoscalingRunnerSet";
const EPHEMERAL_SET: &str = "actions.github.com_EphemeralRunnerSet";
const RUNNER: &str = "actions.github.com_EphemeralRunner";
const LISTENER: &str = "actions.github.com_AutoscalingListener";
const LEGACY: &str = "actions.summerwind.dev_Runner";

#[test]
fn each_status_has_its_health() {
    let config = config();
    for (kind, status, expected, message) in [
        (SET_HEALTH, "{phase: Running, currentRunners: 0}", "Healthy", "0 runners"),
        (
            SET_HEALTH,
            "{currentRunners: 6, runningEphemeralRunners: 3, pendingEphemeralRunners: 2, failedEphemeralRunners: 1}",
            "Healthy",
            "6 runners: 3 running, 2 pending, 1 failed",
        ),
        (SET_HEALTH, "{phase: Pending}", "Progressing", "listener"),
        (SET_HEALTH, "{phase: Outdated}", "Degraded", "runner's version"),
        (SET_HEALTH, "{phase: Running, currentRunners: 2, failedEphemeralRunners: 2}", "Degraded", "2 failed"),
        (EPHEMERAL_SET, "{phase: Running, currentReplicas: 4, runningEphemeralRunners: 4}", "Healthy", "4 runners"),
        (EPHEMERAL_SET, "{phase: Outdated}", "Degraded", "Outdated"),
        (EPHEMERAL_SET, "{}", "Healthy", "0 runners"),
        (RUNNER, "{phase: Running, ready: true}", "Healthy", "Running"),
        (RUNNER, "{phase: Running, ready: false}", "Progressing", "Running"),
        (RUNNER, "{phase: Pending}", "Progressing", "Pending"),
        (RUNNER, "{phase: Pending, ready: true}", "Healthy", "Idle"),
        (RUNNER, "{phase: Succeeded}", "Healthy", "Succeeded"),
        (RUNNER, "{phase: Failed, reason: TooManyPodFailures, message: why}", "Degraded", "TooManyPodFailures: why"),
        (RUNNER, "{phase: Outdated}", "Degraded", "Outdated"),
        (LISTENER, "{}", "Healthy", "pod"),
        (LEGACY, "{phase: Running, ready: true}", "Healthy", "Running"),
        (LEGACY, "{phase: Running}", "Progressing", "Running"),
        (LEGACY, "{phase: Created, ready: true}", "Progressing", "Created"),
        (LEGACY, "{phase: Failed, message: why}", "Degraded", "why"),
    ] {
        let found = health(&config, kind, &json!({"status": yaml(status)}));
        assert!(found.0 == expected && found.1.contains(message), "{kind} {status}: {found:?}");
    }
}

#[test]
fn no_status_is_idle_only_before_0_14() {
    let config = config();
    for (version, expected) in [
        ("0.9.3", "Healthy"),
        ("0.10.1", "Healthy"),
        ("0.13.1", "Healthy"),
        ("0.14.0", "Progressing"),
        ("0.20.0", "Progressing"),
        ("1.0.0", "Progressing"),
    ] {
        assert_eq!(
            health(&config, SET_HEALTH, &json!({"metadata": {"labels": {"app.kubernetes.io/version": version}}})).0,
            expected,
            "{version}"
        );
    }
    assert_eq!(
        [SET_HEALTH, EPHEMERAL_SET, LISTENER, RUNNER, LEGACY].map(|kind| health(&config, kind, &json!({})).0),
        ["Healthy", "Healthy", "Healthy", "Progressing", "Progressing"]
    );
}

#[test]
fn a_0_15_set_has_no_counts_and_may_be_behind() {
    let config = config();
    let set = |observed: u32| json!({"metadata": {"generation": 2}, "status": {"phase": "Running", "observedGeneration": observed}});
    assert_eq!(health(&config, SET_HEALTH, &set(1)).0, "Progressing");
    let ephemeral =
        json!({"metadata": {"labels": {"app.kubernetes.io/version": "0.15.1"}}, "status": {"phase": "Running"}});
    for (status, message) in [health(&config, SET_HEALTH, &set(2)), health(&config, EPHEMERAL_SET, &ephemeral)] {
        assert!(status == "Healthy" && !message.contains("0 runners"), "{message}");
    }
    assert_eq!(health(&config, LISTENER, &json!({"spec": {"phase": "Stopped"}})).0, "Suspended");
}

#[test]
fn no_missing_field_breaks_a_script() {
    let config = config();
    let fields = yaml(
        "{ready: true, reason: r, message: m, currentRunners: 1, currentReplicas: 1, failedEphemeralRunners: 1, \
            runningEphemeralRunners: 1}",
    );
    for phase in [None, Some(""), Some("Pending"), Some("Running"), Some("Succeeded"), Some("Failed"), Some("Outdated")]
    {
        for present in 0..1 << 7 {
            let chosen = fields
                .as_object()
                .unwrap()
                .clone()
                .into_iter()
                .enumerate()
                .filter(|(bit, _)| present >> bit & 1 == 1)
                .map(|(_, field)| field);
            let status: Value = chosen.chain(phase.map(|phase| ("phase".to_owned(), json!(phase)))).collect();
            for kind in [SET_HEALTH, EPHEMERAL_SET, RUNNER, LEGACY] {
                assert!(
                    ["Healthy", "Progressing", "Degraded"]
                        .contains(&health(&config, kind, &json!({"status": status})).0.as_str())
                );
            }
        }
    }
}

#[test]
fn nothing_that_we_emit_is_ignored() {
    let ignored =
        yaml(text(&config()["resource.customizations.ignoreDifferences.actions.github.com_AutoscalingRunnerSet"]));
    let set = set("{labels: {a: b}, annotations: {c: d}}");
    assert_eq!(items(&ignored["jsonPointers"]).len(), 8);
    assert!(items(&ignored["jsonPointers"]).iter().all(|pointer| set.pointer(text(pointer)).is_none()));
    let application = run(&["argocd", "application", "--repo", "a: b", "--path", "yes"], "").objects().remove(0);
    assert_eq!(application["spec"]["ignoreDifferences"][0]["jsonPointers"], ignored["jsonPointers"]);
    assert_eq!(application["spec"]["source"], json!({"repoURL": "a: b", "path": "yes", "targetRevision": "HEAD"}));
    // It would copy the id of a deleted scale set into the set that replaces it.
    assert!(!application.to_string().contains("RespectIgnoreDifferences"));
    assert_eq!(application["metadata"]["finalizers"], json!(["resources-finalizer.argocd.argoproj.io/background"]));
}

#[test]
fn the_example_is_current() {
    let application = "application --repo https://github.com/acme/gitops --path runners";
    for (file, arguments) in [
        ("argocd-cm.yaml", "config"),
        ("plugin.yaml", "plugin"),
        ("plugin-sidecar.yaml", "plugin --sidecar"),
        ("application.yaml", application),
        ("application-sidecar.yaml", &format!("{application} --sidecar")),
    ] {
        let printed = run(&["argocd"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>(), "").ok().stdout;
        assert_stored(
            format!("examples/argocd/setup/{file}"),
            &format!("# runner-fleet argocd {arguments}\n{printed}"),
        );
    }
}
