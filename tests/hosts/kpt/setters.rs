//! The catalogue's `set-labels` and `set-namespace`, before and after our function.

use runner_fleet_support::*;

use super::packages::contents;
use super::render;
use crate::programs::provided;

/// `mark` is the value of the fleet's `local-config`. The setters reach it only if that is empty.
fn package(is_ours_last: bool, mark: &str) -> Folder {
    let mut mutators = vec![
        json!({"exec": provided("set-labels"), "configMap": {"cost": "ci"}}),
        json!({"exec": provided("set-namespace"), "configMap": {"namespace": "moved"}}),
    ];
    mutators.insert(if is_ours_last { 2 } else { 0 }, json!({"exec": "runner-fleet", "configPath": "fleet.yaml"}));
    let mut kptfile = yaml(&read("examples/kpt/exec/Kptfile"));
    kptfile["pipeline"]["mutators"] = json!(mutators);
    let mut fleet = fleet("{defaults: {containerMode: kubernetes}}");
    fleet["metadata"]["namespace"] = json!("arc-runners");
    fleet["metadata"]["annotations"] = json!({"config.kubernetes.io/local-config": mark});
    Folder::with(&[("runners/Kptfile", &to_yaml(&kptfile)), ("runners/fleet.yaml", &to_yaml(&fleet))])
}

/// The objects, which further renders must not change.
fn settled(folder: &Folder) -> Vec<Value> {
    render(folder).ok();
    let first = contents(folder);
    for _ in 0..2 {
        render(folder).ok();
        assert_eq!(contents(folder), first);
    }
    in_order(first.iter().filter(|(_, file)| file.contains("/generated/")).map(|(text, _)| yaml(text)).collect())
}

#[test]
fn before_it_they_give_what_kustomizes_do() {
    let folder = package(true, "");
    folder.copy("function-config");
    folder.write("fleet.yaml", folder.read("runners/fleet.yaml"));
    let overlay = "{resources: [fleet.yaml], components: [function-config], transformers: [function-config/render],
        namespace: moved, labels: [{pairs: {cost: ci}}]}";
    folder.write("kustomization.yaml", overlay);
    let built = in_order(folder.exec("kustomize", &["build", "--enable-alpha-plugins", "--enable-exec"]).objects());
    let meaning = |mut object: Value| {
        // kpt's order and the fleet's file are recorded there.
        object["metadata"]["annotations"].take();
        object
    };
    assert_eq!(
        Vec::from_iter(settled(&folder).into_iter().map(meaning)),
        Vec::from_iter(built.into_iter().map(meaning))
    );
}

#[test]
fn before_it_a_later_change_reaches_the_fleet_too() {
    let folder = package(true, "");
    settled(&folder);
    folder.write(
        "runners/Kptfile",
        folder.read("runners/Kptfile").replace("cost: ci", "cost: later").replace("moved", "again"),
    );
    let objects = settled(&folder);
    let set = find(&objects, SET, "web-small");
    assert_eq!(
        [&set["metadata"]["namespace"], &set["spec"]["template"]["metadata"]["labels"]["cost"]],
        ["again", "later"]
    );
}

#[test]
fn after_it_they_settle() {
    let reaching_the_fleet = package(false, "");
    render(&reaching_the_fleet).ok();
    for object in [settled(&package(false, "true")), settled(&reaching_the_fleet)].concat() {
        let namespace = if text(&object["kind"]).starts_with("ValidatingAdmissionPolicy") { "" } else { "moved" };
        assert_eq!(
            [&object["metadata"]["namespace"], &object["metadata"]["labels"]["cost"]].map(text),
            [namespace, "ci"]
        );
    }
}
