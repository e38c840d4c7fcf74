//! The KRM function, with ResourceLists shaped as kustomize and kpt build them.

use runner_fleet_support::*;

const PATH: &str = "internal.config.kubernetes.io/path";

fn function(config: &Value, listed: &[Value]) -> Vec<Value> {
    items(&yaml(&run(&[], resource_list(config, listed)).ok().stdout)["items"]).to_vec()
}

fn other_fleet(spec: &str) -> Value {
    let mut other = fleet(spec);
    other["metadata"]["name"] = json!("other");
    other["spec"]["defaults"]["runsOn"] = json!("other-<< runner.key >>");
    other["spec"]["defaults"]["name"] = json!("other-<< runner.key >>");
    other
}

/// As kpt's reader and function runner annotate a file of the package.
fn in_file(mut item: Value, path: &str) -> Value {
    let annotations = json!({
        "config.kubernetes.io/path": path, PATH: path, "config.kubernetes.io/index": "0", "internal.config.kubernetes.io/index": "0",
        "internal.config.kubernetes.io/id": path, "config.k8s.io/id": path, "internal.config.kubernetes.io/package-path": "/package",
    });
    merge(&mut item, &json!({"metadata": {"annotations": annotations}}));
    item
}

fn package(fleet: &Value) -> Vec<Value> {
    vec![
        in_file(yaml("{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: p}}"), "Kptfile"),
        in_file(fleet.clone(), "fleet.yaml"),
        in_file(yaml("{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}"), "kustomization.yaml"),
        in_file(
            yaml("{apiVersion: v1, kind: Secret, metadata: {name: github-app, namespace: arc-runners}}"),
            "secret.yaml",
        ),
    ]
}

#[test]
fn a_transformer_passes_other_items_on_to_the_letter() {
    let item = "# above\n- kind: ConfigMap # beside\n  metadata: {name: 'a'}\n  data:\n    mode: 0644\n    tagged: \
        !Ref x\n    text: |+\n      # kept\n\n";
    let config = to_yaml(&json!({"functionConfig": fleet("")}));
    for indent in ["", "  "] {
        let listed: String = item.split_inclusive('\n').map(|line| format!("{indent}{line}")).collect();
        let output = run(&[], format!("kind: ResourceList\nitems:\n{listed}{config}")).ok().stdout;
        assert!(output.contains(&format!("items:\n{item}- apiVersion")), "{output}");
    }
}

#[test]
fn items_that_cannot_be_copied_as_text_keep_their_values() {
    let listed = "- {kind: A, data: &shared {x: '1', y: 1.5, z: null}}\n- {kind: B, data: *shared}\n";
    let expected = yaml(listed);
    assert_eq!(yaml(&run(&[], format!("kind: ResourceList\nitems:\n{listed}")).ok().stdout)["items"], expected);
    assert_eq!(
        yaml(&run(&[], json!({"kind": "ResourceList", "items": expected}).to_string()).ok().stdout)["items"],
        expected
    );
}

/// Found by fuzzing: the parser forgives a flow map that goes on in the first column.
#[test]
fn a_badly_indented_item_is_not_cut_off() {
    let output = run(&[], "kind: ResourceList\nitems:\n- data: {a: 1,\nb: 2}\n").ok().stdout;
    assert_eq!(yaml(&output)["items"], json!([{"data": {"a": 1, "b": 2}}]));
}

#[test]
fn each_fleet_among_the_items_is_rendered_once_and_dropped() {
    let (fleets, config_map) =
        ([fleet(""), other_fleet("")], yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"));
    let expected = function(&Value::Null, &fleets);
    assert_eq!((of_kind(&expected, SET).count(), of_kind(&expected, "RunnerFleet").count()), (2, 0));
    assert_eq!(function(&config_map, &fleets), expected);
    assert_eq!(function(&fleets[0], &fleets), expected);
    assert_eq!(function(&fleets[1], &fleets[..1]), expected);
}

#[test]
fn identical_shared_objects_merge_and_a_clash_names_both() {
    let spec = |account| {
        format!(
            "{{createNamespaces: true, serviceAccounts: {{shared: {account}}}, defaults: {{serviceAccountName: \
                shared}}}}"
        )
    };
    let merged = function(&fleet(&spec("{}")), &[other_fleet(&spec("{}"))]);
    assert_eq!(["ServiceAccount", "Namespace"].map(|kind| of_kind(&merged, kind).count()), [1, 1]);
    let clash = resource_list(&fleet(&spec("{}")), &[other_fleet(&spec("{labels: {a: b}}"))]);
    run(&[], clash).exits(1).says(&["ServiceAccount arc-runners/shared", "`ci`", "`other`"]);
}

#[test]
fn findings_go_to_stderr_and_results() {
    let bad = fleet("{profiles: {idle: {}}, defaults: {maxRuners: 1}}");
    let run = run(&[], resource_list(&bad, std::slice::from_ref(&bad))).exits(1);
    assert!(run.stderr.contains("spec.defaults.maxRuners") && run.stderr.contains("spec.profiles.idle"));
    let output = yaml(&run.stdout);
    let results: Vec<_> = items(&output["results"])
        .iter()
        .map(|result| [&result["severity"], &result["field"]["path"], &result["resourceRef"]["name"]].map(text))
        .collect();
    assert_eq!(results, [["error", "spec.defaults.maxRuners", "ci"], ["warning", "spec.profiles.idle", "ci"]]);
    assert_eq!(output["items"], json!([]));
}

#[test]
fn other_input_is_told_what_to_run() {
    run(&[], to_yaml(&fleet(""))).exits(1).says(&["runner-fleet render"]);
    run(&[], resource_list(&yaml("{kind: Deployment}"), &[])).exits(1).says(&["not a RunnerFleet"]);
}

#[test]
fn a_package_is_rendered_in_place() {
    let config =
        fleet("{controller: {install: true}, defaults: {runners: {docker: {containerMode: dind, dind: {mtu: 1400}}}}}");
    let first = function(&config, &package(&config));
    let mut marked = package(&config);
    marked[1]["metadata"]["annotations"]["config.kubernetes.io/local-config"] = json!("true");
    assert_eq!(first[..4], marked);
    assert_eq!(function(&config, &first), first);

    let annotations = &find(&first, SET, "web-small")["metadata"]["annotations"];
    assert_eq!(annotations[PATH], "generated/arc-runners/autoscalingrunnerset_web-small.yaml");
    let targets: Vec<_> = text(&annotations["config.kubernetes.io/depends-on"]).split(',').collect();
    for target in [
        "/namespaces/arc-runners/Secret/github-app",
        "rbac.authorization.k8s.io/namespaces/arc-runners/Role/ci-manager",
        "apps/namespaces/arc-systems/Deployment/arc-gha-rs-controller",
    ] {
        assert_eq!(targets.iter().filter(|listed| **listed == target).count(), 1, "{target}");
    }

    let mut edited = first.clone();
    edited[1] = in_file(fleet(""), "fleet.yaml");
    let moved = edited.iter_mut().find(|item| item["metadata"]["name"] == "web-small").unwrap();
    *moved = in_file(moved.clone(), "mine.yaml");
    let second = function(&fleet(""), &edited);
    assert_eq!(second.len(), 4 + render("").objects().len());
    assert_eq!(find(&second, SET, "web-small")["metadata"]["annotations"]["config.k8s.io/id"], "mine.yaml");
}

#[test]
fn a_renamed_fleet_leaves_nothing_behind_in_a_package() {
    let mut listed = function(&fleet(""), &package(&fleet("")));
    listed[1] = in_file(other_fleet(""), "fleet.yaml");
    assert!(
        function(&other_fleet(""), &listed)
            .iter()
            .all(|item| item["metadata"]["labels"]["runnerfleet.dev/fleet"] != "ci")
    );
}

#[test]
fn no_set_depends_on_a_claim() {
    let config = fleet(
        "{defaults: {volumes: {cache: {persistentVolumeClaim: {claimName: cache}}}, objects: {cache: {apiVersion: v1,
          kind: PersistentVolumeClaim, metadata: {name: cache}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}}}}",
    );
    let rendered = function(&config, &package(&config));
    let targets =
        text(&find(&rendered, SET, "web-small")["metadata"]["annotations"]["config.kubernetes.io/depends-on"]);
    assert!(targets.contains("Secret/github-app") && !targets.contains("PersistentVolumeClaim"), "{targets}");
}

#[test]
fn the_choice_of_an_environment_is_marked_as_local_in_a_package() {
    let config = fleet("{environments: {staging: {}}}");
    let choice =
        yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: runner-fleet}, data: {environment: staging}}");
    let first = function(&choice, &[package(&config), vec![in_file(choice.clone(), "choice.yaml")]].concat());
    let annotations = &find(&first, "ConfigMap", "runner-fleet")["metadata"]["annotations"];
    assert_eq!([&annotations["config.kubernetes.io/local-config"], &annotations[PATH]], ["true", "choice.yaml"]);
    assert_eq!(function(&choice, &first), first);
}

#[test]
fn a_filter_may_not_hide_what_the_function_makes() {
    let config = fleet("");
    for (filter, hidden_kind, works) in [
        ("{selectors: [{kind: RunnerFleet}]}", "Kptfile", false),
        ("{exclude: [{kind: Role}]}", "", false),
        ("{exclude: [{name: web-small, namespace: arc-runners}]}", "", false),
        ("{exclude: [{labels: {runnerfleet.dev/fleet: ci}}]}", "", false),
        // The flags of `kpt fn eval` leave no trace in the Kptfile.
        ("{}", "Secret", false),
        ("{exclude: [{kind: Secret}, {}]}", "Secret", true),
        ("{exclude: [{kind: Role, name: other}]}", "", true),
    ] {
        let mut listed = package(&config);
        listed[0]["pipeline"] = json!({"mutators": [{"selectors": [{"kind": "Deployment"}]}, yaml(filter)]});
        listed.retain(|item| item["kind"] != hidden_kind);
        for item in &mut listed {
            item["metadata"]["annotations"]["internal.config.k8s.io/kpt-resource-id"] = json!("1");
        }
        let run = run(&[], resource_list(&config, &listed));
        assert_eq!((run.code == 0, run.stdout.contains("hidden-output")), (works, !works), "{filter}");
    }
}

#[test]
fn the_users_own_object_is_never_overwritten() {
    let mut listed = package(&fleet(""));
    listed.push(in_file(
        yaml("{apiVersion: v1, kind: ServiceAccount, metadata: {name: ci-runner, namespace: arc-runners}}"),
        "mine.yaml",
    ));
    let run = run(&[], resource_list(&fleet(""), &listed)).exits(1).says(&["object-clash", "mine.yaml"]);
    assert_eq!(items(&yaml(&run.stdout)["items"]), listed);
}

#[test]
fn another_fleets_output_passes_through_a_transformer() {
    let theirs = function(&other_fleet(""), &[]);
    assert_eq!(function(&fleet(""), &theirs)[..theirs.len()], theirs);
}
