//! `objects`.

use runner_fleet_support::*;

fn with_object(object: &str) -> Run {
    render(&format!(
        "{{labels: {{team: ci}}, defaults: {{vars: {{count: 3}}, runners: {{a: {{}}, b: {{namespace: other}}}}, objects: {{own: {object}}}}}}}"
    ))
}

#[test]
fn one_is_made_in_each_runners_namespace_or_in_its_own() {
    let widget = "{apiVersion: example.com/v1, kind: Widget, spec: {size: << vars.count >>, selector: {matchLabels: {n: << vars.count >>}}},
        metadata: {name: w, finalizers: [example.com/keep], labels: {n: << vars.count >>}}}".replace("{n:", "{'n':");
    let objects = with_object(&widget).objects();
    let widgets: Vec<_> = of_kind(&objects, "Widget").collect();
    assert_eq!(Vec::from_iter(widgets.iter().map(|own| text(&own["metadata"]["namespace"]))), ["arc-runners", "other"]);
    assert_eq!(widgets[0]["spec"], json!({"size": 3, "selector": {"matchLabels": {"n": "3"}}}));
    let metadata = &widgets[0]["metadata"];
    assert_eq!(
        json!([metadata["labels"]["n"], metadata["labels"]["team"], metadata["finalizers"]]),
        json!(["3", "ci", ["example.com/keep"]])
    );
    let fixed = with_object(&widget.replace("name: w", "name: w, namespace: monitoring")).objects();
    assert_eq!(of_kind(&fixed, "Widget").count(), 1);
}

#[test]
fn they_roll_no_runner() {
    let objects = with_object(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: << runner.name >>}, data: {a: << vars.count >>}}",
    )
    .objects();
    assert_eq!(find(&objects, "ConfigMap", "web-a")["data"]["a"], "3");
    assert_eq!(find(&objects, SET, "web-small"), &set("{labels: {team: ci}}"));
}

#[test]
fn what_cannot_be_one_is_refused() {
    for (object, expected) in [
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {key: << runner.key >>}}", "differs between"),
        ("{apiVersion: v1, kind: ServiceAccount, metadata: {name: ci-runner}}", "that the fleet `ci` generates"),
        (
            "{apiVersion: actions.github.com/v1alpha1, kind: EphemeralRunner, metadata: {name: a}}",
            "cannot be an object of your own",
        ),
        ("{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a}}", "has no namespace"),
        ("{apiVersion: v1, kind: ConfigMap}", "needs `metadata.name`"),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: A_b}}", "not a valid name"),
        ("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {runnerfleet.dev/fleet: x}}}", "is reserved"),
    ] {
        with_object(object).refused(&[expected]);
    }
}

#[test]
fn a_secrets_values_are_not_explained() {
    let fleet = fleet(
        "{defaults: {objects: {own: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {plain: hunter2}}}}}",
    );
    let explained = run(&["explain", "-", "small", "objects"], to_yaml(&fleet)).ok().prints(&["stringData.plain"]);
    assert!(!explained.stdout.contains("hunter2"));
}

/// An object of `kind` with this pod template.
fn workload(kind: &str, template: &Value) -> Value {
    let (version, mut object) = match kind {
        "Pod" => ("v1", template.clone()),
        "CronJob" => ("batch/v1", json!({"spec": {"jobTemplate": {"spec": {"template": template}}}})),
        "Job" => ("batch/v1", json!({"spec": {"template": template}})),
        _ => ("apps/v1", json!({"spec": {"replicas": 2, "template": template}})),
    };
    merge(&mut object, &json!({"apiVersion": version, "kind": kind, "metadata": {"name": "own"}}));
    object
}

#[test]
fn every_kind_of_pod_gets_the_fleets_labels_and_is_held_to_its_policies() {
    let template = yaml("{metadata: {labels: {tier: cache}}, spec: {containers: [{name: a, image: 'a:1'}]}}");
    for (kind, place) in [
        ("Pod", ""),
        ("Deployment", "/spec/template"),
        ("StatefulSet", "/spec/template"),
        ("DaemonSet", "/spec/template"),
        ("Job", "/spec/template"),
        ("CronJob", "/spec/jobTemplate/spec/template"),
    ] {
        let with = |more: &str| {
            let mut spec = json!({"labels": {"team": "ci", "tier": "runners"}, "defaults": {"objects": {"a": workload(kind, &template)}}});
            merge(&mut spec, &yaml(more));
            render(&spec.to_string())
        };
        let objects = with("{}").objects();
        let labels = &find(&objects, kind, "own").pointer(place).unwrap()["metadata"]["labels"];
        assert_eq!([&labels["team"], &labels["tier"]], ["ci", "cache"], "{kind}");
        with("checks: {missing-resources: error}").refused(&["the container `a` of the object's pod"]);
        with("defaults: {podSecurity: restricted}").refused(&["error[pod-security]"]);
        // That namespace enforces no level.
        with("repositories: {acme/web: {runners: {strict: {podSecurity: restricted}}}}").ok();
    }
    run(&["check", "tests/faults/defaults/own-objects-escape-policy.yaml"], "")
        .refused(&["missing-resources", "pod-security"]);
}

#[test]
fn a_teams_own_pods_are_held_to_its_terms() {
    let with = |container: &str| {
        let pod = yaml(&format!("spec: {{containers: [{{name: a, image: 'a:1', {container}}}]}}"));
        let file = json!({"acme/api": {"objects": {"a": workload("Deployment", &pod)}}});
        run(&["render", "-"], crate::teams::terms::with("{}", &file.to_string()))
    };
    with("resources: {limits: {cpu: 11}}").ok();
    with("resources: {limits: {cpu: 12}}").refused(&["`cpu: 26`"]);
    with("securityContext: {privileged: true}").refused(&["error[pod-security]", "no `cpu` limit"]);
    with("envFrom: [{secretRef: {name: github-app}}]").refused(&["the team's pod can read `github-app`"]);
}

#[test]
fn the_fleets_own_quotas_are_held_against_its_pods() {
    run(&["render", "tests/faults/defaults/own-quota-refuses-pods.yaml"], "")
        .refused(&["the container `runner` of the runner pod", "`dind` has no `limits.cpu`"]);
}
