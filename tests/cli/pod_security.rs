//! `podSecurity`, and the Namespaces that enforce it.

use runner_fleet_support::*;

const ENFORCE: &str = "pod-security.kubernetes.io/enforce";

#[test]
fn restricted_fills_in_what_a_pod_lacks_and_leaves_a_runner_that_starts() {
    let spec = "{defaults: {podSecurity: restricted, containerMode: kubernetes,
        containers: {cache: {image: 'cache:1', securityContext: {runAsUser: 7}}}}}";
    run(&["check", "--strict", "-"], to_yaml(&fleet(spec))).ok();
    let objects = render(spec).objects();
    let template = &of_kind(&objects, "ConfigMap").next().unwrap()["data"]["template.yaml"];
    let (runner, job) = (&find(&objects, SET, "web-small")["spec"]["template"]["spec"], &yaml(text(template))["spec"]);
    for pod in [runner, job] {
        let expected = "{fsGroup: 1001, runAsNonRoot: true, runAsUser: 1001, seccompProfile: {type: RuntimeDefault}}";
        assert_eq!(pod["securityContext"], yaml(expected));
        for context in items(&pod["containers"]).iter().map(|container| &container["securityContext"]) {
            assert_eq!(
                json!([context["allowPrivilegeEscalation"], context["capabilities"]["drop"]]),
                json!([false, ["ALL"]])
            );
        }
    }
    assert_eq!(named(&runner["containers"], "cache")["securityContext"]["runAsUser"], 7);
    let windows = pod("{defaults: {podSecurity: restricted, os: windows, containers: {runner: {image: 'own:1'}}}}");
    assert_eq!(json!([windows["os"]["name"], windows["containers"][0]["securityContext"]]), json!(["windows", null]));
}

#[test]
fn the_looser_levels_change_no_pod() {
    for level in ["privileged", "baseline"] {
        assert_eq!(set(&format!("{{defaults: {{podSecurity: {level}}}}}")), set(""));
    }
}

#[test]
fn what_breaks_a_level_is_an_error_at_its_place() {
    for (settings, expected) in [
        ("podSecurity: baseline, containerMode: dind-rootless", "the Docker daemon"),
        ("podSecurity: restricted, containerMode: kubernetes-novolume", "the hooks add a container"),
        ("podSecurity: baseline, containerMode: kubernetes, job: {pod: {hostPID: true}}", "defaults.job.pod.hostPID"),
        ("podSecurity: restricted, unset: [pod.securityContext]", "may run as root"),
        ("podSecurity: restricted, containerDefaults: {securityContext: {runAsUser: 0}}", "running as root"),
    ] {
        render(&format!("{{defaults: {{{settings}}}}}")).refused(&["pod-security", expected]);
    }
}

#[test]
fn a_namespace_enforces_the_most_permissive_level_in_it() {
    let enforced = |namespace: &str, other: &str| {
        let spec = format!(
            "{{createNamespaces: true, defaults: {{namespace: {namespace}}},
            repositories: {{acme/web: {{runners: {{small: {{podSecurity: restricted}}, other: {other}}}}}}}}}"
        );
        find(&render(&spec).objects(), "Namespace", namespace)["metadata"]["labels"][ENFORCE].clone()
    };
    assert_eq!(enforced("ci", "{podSecurity: restricted}"), "restricted");
    assert_eq!(enforced("ci", "{podSecurity: baseline}"), "baseline");
    assert_eq!(enforced("ci", "{}"), Value::Null);
    assert_eq!(enforced("arc-systems", "{podSecurity: restricted}"), Value::Null, "its listeners would not start");
}

#[test]
fn a_namespace_among_the_objects_is_made_first_with_its_labels() {
    let spec = |create: bool, labels: &str| {
        format!(
            "{{createNamespaces: {create}, defaults: {{podSecurity: baseline, objects: {{own: {{apiVersion: v1,
            kind: Namespace, metadata: {{name: << runner.namespace >>, labels: {labels}}}}}}}}}}}"
        )
    };
    for create in [true, false] {
        let objects = render(&spec(create, "{cost-center: '7'}")).objects();
        let metadata = &objects[0]["metadata"];
        assert_eq!(of_kind(&objects, "Namespace").count(), 1);
        assert_eq!(
            json!([
                metadata["name"],
                metadata["namespace"],
                metadata["labels"]["cost-center"],
                metadata["labels"][ENFORCE]
            ]),
            json!(["arc-runners", null, "7", "baseline"])
        );
    }
    render(&spec(true, &format!("{{{ENFORCE}: restricted}}"))).refused(&["has a runner that is `baseline`"]);
}
