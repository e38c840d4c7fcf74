//! What a fleet makes: sharing, labels, job templates and daemon settings.

use runner_fleet_support::sameness::rights;
use runner_fleet_support::*;

fn file(objects: &[Value], key: &str) -> Value {
    let files: Vec<_> =
        of_kind(objects, "ConfigMap").filter_map(|config_map| config_map["data"][key].as_str()).collect();
    assert_eq!(files.len(), 1);
    yaml(files[0])
}

#[test]
fn a_hundred_runners_are_103_objects_and_the_guard() {
    let runners: Value = (1..100).map(|number| (format!("r{number}"), json!({}))).collect();
    let objects = render(&json!({"defaults": {"runners": runners}}).to_string()).objects();
    let guard = objects.iter().filter(|object| text(&object["kind"]).starts_with("ValidatingAdmission")).count();
    assert_eq!([objects.len() - guard, guard], [103, 10]);
}

#[test]
fn accounts_hold_what_they_list_and_the_mode_only_if_we_make_them() {
    let objects = render(
        "{serviceAccounts: {made: {roles: [extra], clusterRoles: [view]}, existing: {create: false}, invited: \
            {create: false, roles: [ci-kube-mode]}},
          roles: {extra: {rules: [{apiGroups: [a], resources: [b], verbs: [c]}]}, ci-kube-mode: {rules: [{apiGroups: [d], resources: [e], verbs: [f]}]}},
          defaults: {containerMode: kubernetes, runners: {a: {serviceAccountName: made}, b: {serviceAccountName: existing}, c: {serviceAccountName: invited}}}}",
    )
    .objects();
    let may = |account, right: &str| rights(&objects, "arc-runners", account).contains(&format!("arc-runners {right}"));
    assert!(may("made", "a/b c") && may("made", "/pods create") && may("made", "d/e f"));
    assert!(may("invited", "/pods create") && !may("invited", "a/b c") && !may("existing", "/pods create"));
    assert_eq!(
        of_kind(&objects, "ServiceAccount").map(|account| text(&account["metadata"]["name"])).collect::<Vec<_>>(),
        ["ci-kube-mode", "made"]
    );
    assert_eq!(find(&objects, "RoleBinding", "ci-clusterrole-view")["roleRef"]["kind"], "ClusterRole");
}

#[test]
fn only_a_manager_role_per_set_has_a_finalizer() {
    assert!(!render("{defaults: {containerMode: kubernetes}}").ok().stdout.contains("finalizers:"));
    let objects = render("{lifecycle: {managerRole: perScaleSet}}").objects();
    assert_eq!(
        find(&objects, "Role", "web-small-gha-rs-manager")["metadata"]["finalizers"],
        json!(["actions.github.com/cleanup-protection"])
    );
    assert_eq!(
        find(&objects, SET, "web-small")["metadata"]["annotations"]["actions.github.com/cleanup-manager-role-name"],
        "web-small-gha-rs-manager"
    );
    assert_eq!(of_kind(&render("{lifecycle: {managerRole: none}}").objects(), "Role").count(), 0);
}

#[test]
fn fleet_labels_reach_everything_and_a_runners_only_its_own() {
    let objects = render(
        "{labels: {team: a}, annotations: {note: b}, createNamespaces: true, controller: {install: true, metrics: \
            {enabled: true, podMonitor: true}},
          defaults: {containerMode: kubernetes, labels: {own: c}}}",
    )
    .objects();
    for metadata in objects.iter().map(|object| &object["metadata"]) {
        assert_eq!(
            (&metadata["labels"]["team"], &metadata["annotations"]["note"]),
            (&json!("a"), &json!("b")),
            "{metadata}"
        );
        assert_eq!(metadata["labels"]["own"] == "c", metadata["name"] == "web-small", "{metadata}");
    }
    let (set, controller) =
        (&find(&objects, SET, "web-small")["spec"], &find(&objects, "Deployment", "arc-gha-rs-controller")["spec"]);
    let job = file(&objects, "template.yaml");
    let templates = [&set["template"], &set["listenerTemplate"], &job, &controller["template"]]
        .map(|template| &template["metadata"]);
    for metadata in
        templates.into_iter().chain([&set["listenerConfigSecretMetadata"], &set["ephemeralRunnerConfigSecretMetadata"]])
    {
        assert_eq!(
            (&metadata["labels"]["team"], &metadata["annotations"]["note"]),
            (&json!("a"), &json!("b")),
            "{metadata}"
        );
    }
    assert!(controller["selector"]["matchLabels"]["team"].is_null());
}

#[test]
fn no_metadata_field_trips_the_nil_map_fault() {
    for meta in ["{}", "{labels: {a: b}}", "{labels: {a: b}, annotations: {}}"] {
        let set = set(&format!(
            "{{defaults: {{resourceMeta: {{autoscalingListener: {meta}, ephemeralRunnerSet: {meta}, ephemeralRunner: \
                {meta}}}}}}}"
        ));
        for field in ["autoscalingListener", "ephemeralRunnerSetMetadata", "ephemeralRunnerMetadata"]
            .map(|field| &set["spec"][field])
        {
            assert!(
                field.is_null() || field["annotations"].as_object().is_some_and(|annotations| !annotations.is_empty()),
                "{field}"
            );
            assert_eq!(field["labels"]["a"] == "b", meta != "{}");
        }
    }
}

#[test]
fn what_is_added_unasked_is_left_out_of_older_versions() {
    let set = set("{arcVersion: 0.10.1, labels: {a: b}, annotations: {c: d}, controller: {metrics: {enabled: true}}}");
    let fields: Vec<_> = set["spec"].as_object().unwrap().keys().collect();
    assert_eq!(fields, ["githubConfigSecret", "githubConfigUrl", "listenerTemplate", "runnerScaleSetName", "template"]);
    render("{arcVersion: 0.12.1, defaults: {containerMode: kubernetes-novolume}}").refused(&["needs ARC 0.13.0"]);
    render(
        "{arcVersion: 0.9.3, defaults: {initContainers: {a: {image: i, securityContext: {appArmorProfile: \
        {type: Unconfined}}}}}}",
    )
    .refused(&["needs ARC 0.11.0"]);
}

#[test]
fn a_listener_template_keeps_what_the_controller_would_have_set() {
    let listener =
        set("{defaults: {listener: {pod: {nodeSelector: {pool: system}}}}}")["spec"]["listenerTemplate"]["spec"]
            .clone();
    assert_eq!(
        listener,
        yaml(
            "{containers: [{name: listener}], terminationGracePeriodSeconds: 60, nodeSelector: {pool: system, \
                kubernetes.io/os: linux}}"
        )
    );
    assert_eq!(set("")["spec"]["listenerTemplate"], Value::Null);
}

#[test]
fn windows_runs_its_own_image_and_keeps_the_listener_on_linux() {
    render("{defaults: {os: windows}}").refused(&["missing-image"]);
    let spec =
        set("{arcVersion: 0.9.3, defaults: {os: windows, containers: {runner: {image: win:1}}}}")["spec"].clone();
    assert_eq!(spec["template"]["spec"]["containers"][0]["command"], json!(["run.cmd"]));
    assert_eq!(
        ["template", "listenerTemplate"].map(|pod| text(&spec[pod]["spec"]["nodeSelector"]["kubernetes.io/os"])),
        ["windows", "linux"]
    );
}

#[test]
fn the_certificates_path_is_cleaned() {
    for directory in ["/certs", "/certs/", "//certs/./"] {
        let tls = json!({"certificateFrom": {"configMapKeyRef": {"name": "ca", "key": "ca.crt"}}, "runnerMountPath": directory});
        let pod = pod(&json!({"defaults": {"githubServerTLS": tls}}).to_string());
        assert_eq!(pod["containers"][0]["volumeMounts"][0]["mountPath"], "/certs/ca.crt");
    }
}

#[test]
fn the_mtu_reaches_the_networks_that_jobs_create() {
    let objects =
        render("{defaults: {containerMode: dind, dind: {mtu: 1400, daemon: {debug: true}}, runners: {other: {}}}}")
            .objects();
    assert_eq!(
        file(&objects, "daemon.json"),
        yaml("{debug: true, mtu: 1400, default-network-opts: {bridge: {com.docker.network.driver.mtu: '1400'}}}")
    );
    assert_eq!(of_kind(&render("{defaults: {dind: {mtu: 1400}}}").objects(), "ConfigMap").count(), 0);
}

#[test]
fn a_job_template_keeps_what_the_hook_sets() {
    let objects = render(
        "{serviceAccounts: {builder: {}}, defaults: {containerMode: kubernetes, job: {serviceAccountName: builder, \
            pod: {securityContext: {runAsUser: 5}},
          containers: {job: {env: {A: a}}}}}, overrides: {job: {containers: {$job: {env: {B: b}}}}}}",
    )
    .objects();
    let expected = "{serviceAccountName: builder, securityContext: {runAsUser: 5, fsGroup: 1001}, \
        enableServiceLinks: false, terminationGracePeriodSeconds: 21600, containers: [{name: $job, env: [{name: A, value: a}, {name: B, value: b}]}]}";
    assert_eq!(file(&objects, "template.yaml")["spec"], yaml(expected));
    assert!(rights(&objects, "arc-runners", "builder").is_empty());
    find(&objects, "ServiceAccount", "builder");
}

#[test]
fn a_job_template_mounted_by_hand_is_left_alone() {
    let run = render(
        "{labels: {a: b}, defaults: {containerMode: kubernetes, volumes: {mine: {secret: {secretName: mine}}}, containers: \
        {runner: {env: {ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE: /mine/pod.yaml}, volumeMounts: {/mine: mine}}}}}",
    )
    .ok();
    assert!(!run.stdout.contains("job-template") && !run.stdout.contains("ConfigMap\n") && run.stderr.is_empty());
}

#[test]
fn inline_credentials_are_in_the_secret_and_nowhere_else() {
    let with =
        |token: &str| render(&format!("{{secrets: {{github-app: {{stringData: {{github_token: {token}}}}}}}}}")).ok();
    let (one, other) = (with("first-value"), with("second-value"));
    assert!(
        one.stderr.contains("inline-secret")
            && !one.stderr.contains("first-value")
            && !one.stdout.contains("first-value")
    );
    let (one, other) = (one.objects(), other.objects());
    assert_eq!(find(&one, "Secret", "github-app")["data"], json!({"github_token": "Zmlyc3QtdmFsdWU="}));
    assert_eq!(find(&one, SET, "web-small"), find(&other, SET, "web-small"));
}
