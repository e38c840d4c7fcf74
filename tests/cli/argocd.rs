//! What `argocd` prints. The health checks run on Lua 5.1 with only the libraries that Argo CD opens.

use mlua::{Lua, LuaOptions, LuaSerdeExt, StdLib};
use runner_fleet_support::*;

fn config() -> Value {
    run(&["argocd", "config"], "").objects()[0]["data"].clone()
}

fn health(config: &Value, kind: &str, object: &Value) -> (String, String) {
    let lua = Lua::new_with(StdLib::TABLE | StdLib::OS, LuaOptions::default()).unwrap();
    // Argo CD has these two functions of `os`, and only by `require`.
    let safe_os =
        "local safe = {os = {time = os.time, date = os.date}}; os = nil; function require(name) return safe[name] end";
    lua.load(safe_os).exec().unwrap();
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
        (RUNNER, "{phase: Pending, failures: {a: then}}", "Progressing", "Pending"),
        (RUNNER, "{phase: Pending, failures: {a: then, b: now}}", "Degraded", "has failed 2 times"),
        (RUNNER, "{phase: Running, ready: true, failures: {a: then, b: now}}", "Healthy", "Running"),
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
fn an_outdated_set_stays_degraded_when_it_is_edited() {
    let set = json!({"metadata": {"generation": 3}, "status": {"phase": "Outdated", "observedGeneration": 2}});
    assert_eq!(health(&config(), SET_HEALTH, &set).0, "Degraded");
}

/// A sync would wait for it, and apply no later commit.
#[test]
fn no_set_is_progressing_for_long() {
    let config = config();
    let ago =
        |seconds| (jiff::Timestamp::now() - jiff::SignedDuration::from_secs(seconds)).strftime("%FT%TZ").to_string();
    for (version, id, status, awaited) in [
        ("0.13.1", None, "", "register"),
        ("0.14.2", None, "", "register"),
        ("0.14.2", None, "{phase: Pending}", "register"),
        ("0.14.2", Some("1"), "", "the controller"),
        ("0.14.2", Some("1"), "{phase: Pending}", "the listener"),
        ("0.15.1", Some("1"), "{phase: Running, observedGeneration: 1}", "the controller"),
    ] {
        for (last_write, expected) in [(0, "Progressing"), (130, "Degraded")] {
            let mut set = json!({"metadata": {"generation": 2, "creationTimestamp": ago(9000),
                "labels": {"app.kubernetes.io/version": version}, "managedFields": [{"time": ago(last_write)}, {}, {"time": ago(900)}]}});
            if let Some(id) = id {
                set["metadata"]["annotations"] = json!({"runner-scale-set-id": id});
            }
            if !status.is_empty() {
                set["status"] = yaml(status);
            }
            let found = health(&config, SET_HEALTH, &set);
            assert!(found.0 == expected && found.1.contains(awaited), "{set}: {found:?}");
        }
    }
}

#[test]
fn the_agents_finding_counts_until_it_is_stale() {
    let config = config();
    for (generation, expiry, expected) in [
        (Some("2"), Some("2999-01-01T00:00:00Z"), "Degraded"),
        (Some("1"), Some("2999-01-01T00:00:00Z"), "Healthy"),
        (Some("2"), Some("2020-01-01T00:00:00Z"), "Healthy"),
        (Some("two"), None, "Healthy"),
        (None, None, "Healthy"),
    ] {
        let recorded =
            [("degraded", Some("\"]] the cause")), ("findings-generation", generation), ("findings-expire", expiry)];
        let annotations = Value::from_iter(
            recorded.iter().filter_map(|(key, value)| Some((format!("runnerfleet.dev/{key}"), (*value)?))),
        );
        let set = json!({"metadata": {"generation": 2, "annotations": annotations}, "status": {"phase": "Running"}});
        let (status, message) = health(&config, SET_HEALTH, &set);
        assert_eq!((status.as_str(), message == "\"]] the cause"), (expected, expected == "Degraded"), "{set}");
    }
}

#[test]
fn retries_take_the_newest_commit_or_end_soon() {
    let application = |flags: &[&str]| run(&[&["argocd", "application", "--repo=r", "--path=p"], flags].concat(), "");
    let retry = |flags: &[&str]| application(flags).objects()[0]["spec"]["syncPolicy"]["retry"].take();
    let backoff = json!({"duration": "10s", "factor": 2, "maxDuration": "2m"});
    for flags in [&[][..], &["--argocd-version=3.2"], &["--argocd-version=v3.10.1"], &["--argocd-version=4.0"]] {
        assert_eq!(retry(flags), json!({"refresh": true, "limit": 200, "backoff": backoff}));
    }
    // Their CRD refuses `refresh`.
    for version in ["2.14", "v3.1.8"] {
        assert_eq!(retry(&["--argocd-version", version]), json!({"limit": 4, "backoff": backoff}));
    }
    application(&["--argocd-version=latest"]).exits(2).says(&["write it as 3.1"]);
}

#[test]
fn a_claim_is_in_the_wave_of_the_sets_unless_it_names_one() {
    let wave = |annotations: &str| {
        let claim = format!(
            "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: cache, annotations: {annotations}}},
              spec: {{accessModes: [ReadWriteMany], resources: {{requests: {{storage: 1Gi}}}}}}}}"
        );
        let objects = render(&format!("{{defaults: {{objects: {{cache: {claim}}}}}}}")).objects();
        find(&objects, "PersistentVolumeClaim", "cache")["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"]
            .clone()
    };
    assert_eq!([wave("{}"), wave("{argocd.argoproj.io/sync-wave: '-3'}")], ["1", "-3"]);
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
        ("plugin.yaml", "plugin --legacy-plugin --build-options="),
        ("plugin-sidecar.yaml", "plugin"),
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
