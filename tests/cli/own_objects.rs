//! `objects`.

use crate::support::*;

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
