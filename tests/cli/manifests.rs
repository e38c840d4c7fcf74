//! `check` of rendered manifests.

use runner_fleet_support::*;

const WHOLE: &str = "{controller: {install: true}, lifecycle: {guard: true},
    defaults: {maxRunners: 2, containerMode: dind, dind: {mtu: 1400}}}";

fn check(objects: &[Value]) -> Run {
    run(&["check", "--strict", "-"], Vec::from_iter(objects.iter().map(to_yaml)).join("---\n"))
}

#[test]
fn what_a_clean_fleet_renders_is_clean() {
    // Manifests cannot say which rules their fleet ignores.
    let is_plain = |file: &std::path::PathBuf| file.ends_with("fleet.yaml") && !file.ends_with("openshift/fleet.yaml");
    let fleets = files(&root().join("examples")).into_iter().filter(is_plain);
    let rendered = fleets.map(|file| run(&["render", file.to_str().unwrap()], "")).filter(|run| run.code == 0);
    assert!(Vec::from_iter(rendered.map(|run| check(&run.objects()).ok())).len() > 12);
}

#[test]
fn a_change_to_an_object_gets_the_rule_that_a_fleet_would() {
    for (kind, pointer, value, rule) in [
        (SET, "/spec/maxRunners", json!(-1), "maxRunners"),
        (SET, "/spec/template/spec/containers/0/image", json!(""), "missing-image"),
        (SET, "/spec/template/spec/containers/0/volumeMounts/0/name", json!("absent"), "absent"),
        (SET, "/metadata/labels/app.kubernetes.io~1version", json!("1.4.0"), "app.kubernetes.io/version"),
        ("ConfigMap", "/metadata/name", json!("renamed"), "dangling-reference"),
        ("Deployment", "/spec/replicas", json!(2), "controller-replicas"),
        ("ValidatingAdmissionPolicyBinding", "/spec/paramRef/namespace", json!("elsewhere"), "moved-namespace"),
    ] {
        let mut objects = render(WHOLE).objects();
        let candidates = objects.iter_mut().filter(|object| object["kind"] == kind);
        candidates.filter_map(|object| object.pointer_mut(pointer)).for_each(|old| *old = value.clone());
        check(&objects).refused(&[rule, "standard input:"]);
    }
}

#[test]
fn two_sets_may_not_share_a_scale_set() {
    let mut objects = render("").objects();
    let mut second = find(&objects, SET, "web-small").clone();
    second["metadata"]["name"] = json!("second");
    objects.push(second);
    check(&objects).refused(&["runs-on-clash"]);
}

#[test]
fn input_with_no_fleet_and_no_set_is_an_error() {
    let other = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";
    run(&["check", "-"], other).refused(&["no-fleet"]);
    run(&["check", "-"], "").refused(&["no-fleet"]);
    Folder::with(&[("a.yaml", other), ("kustomization.yaml", "resources: [a.yaml]")])
        .run(&["check", "."])
        .refused(&["no-fleet"]);
}

#[test]
fn only_an_overlay_needs_kustomize() {
    let without_programs = |folder: &str| Run::of(command(binary()).args(["check", folder]).env("PATH", ""), "");
    without_programs("examples/minimal").ok();
    without_programs("examples/overlays/production").refused(&["no-kustomize"]);
}
