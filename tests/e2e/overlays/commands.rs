//! The commands, given a kustomization that has to be built.

use runner_fleet_support::*;

use super::{build, layout, patch, write_overlay};

#[test]
fn each_sees_the_patched_fleet() {
    let overlay = json!({"namePrefix": "blue-", "patches": [patch("{defaults: {maxRunners: 7}}")]});
    let folder = layout("", &overlay.to_string());
    assert_eq!(in_order(folder.run(&["render", "top"]).objects()), in_order(build(&folder, "top").objects()));
    folder.run(&["list", "top"]).ok().prints(&["blue-web-small", "7"]);
    folder.run(&["explain", "top", "blue-web-small"]).ok().prints(&["maxRunners", "top/kustomization.yaml"]);
    write_overlay(&folder, "next", &overlay.to_string().replace('7', "8"));
    folder.run(&["plan", "top", "next"]).ok().prints(&["spec.maxRunners: 7 -> 8"]);
}

#[test]
fn a_finding_keeps_its_file_and_line_and_an_overlay_can_lower_it() {
    let folder = layout("{profiles: {idle: {}}}", "{namePrefix: blue-}");
    let line = folder.read("fleet/fleet.yaml").lines().position(|line| line.contains("idle")).unwrap() + 1;
    folder.run(&["check", "--strict", "top"]).refused(&["unused-profile", &format!("fleet/fleet.yaml:{line}:")]);
    write_overlay(&folder, "top", &json!({"patches": [patch("{checks: {unused-profile: ignore}}")]}).to_string());
    folder.run(&["check", "--strict", "top"]).ok();

    folder.write("top/patch.yaml", "apiVersion: runnerfleet.dev/v1alpha1\nkind: RunnerFleet\nmetadata: {name: ci}\nspec:\n  defaults: {maxRuners: 1}\n");
    write_overlay(&folder, "top", "{patches: [{path: patch.yaml}]}");
    folder.run(&["check", "top"]).refused(&["maxRuners", "top/patch.yaml:5:"]);
}

#[test]
fn check_refuses_what_kustomize_passes_over() {
    let aimed_at =
        |kind: &str| json!({"target": {"kind": kind}, "patch": "- {op: add, path: /spec/maxRunners, value: 1}"});
    let folder = layout("", &json!({"patches": [aimed_at(SET)]}).to_string());
    let refuses = |path: &str, word: &str| {
        build(&folder, path).ok();
        folder.run(&["check", path]).refused(&["error[overlay]", word]);
    };
    refuses("top", "patch the RunnerFleet instead");

    write_overlay(&folder, "top", "{}");
    folder.write(
        "outer/kustomization.yaml",
        to_yaml(&json!({"resources": ["../top"], "patches": [aimed_at("RunnerFleet")]})),
    );
    refuses("outer", "outer/kustomization.yaml");

    let brought = patch("{defaults: {containers: {runner: {image: 'example.com/late:1'}}}}");
    write_overlay(
        &folder,
        "top",
        &json!({"patches": [brought], "images": [{"name": "example.com/late", "newTag": "2"}]}).to_string(),
    );
    refuses("top", "example.com/late");
}

#[test]
fn two_overlays_of_a_tree_may_share_a_scale_set_only_if_the_fleet_says_so() {
    for (spec, code) in [("", 1), ("{checks: {shared-scale-set: ignore}}", 0)] {
        let folder = layout(spec, "{namespace: one}");
        write_overlay(&folder, "other", "{namespace: two}");
        assert_eq!(folder.run(&["check", "--strict", "."]).exits(code).stderr.contains("shared-scale-set"), code == 1);
    }
}

#[test]
fn kubectl_is_enough_for_the_legacy_plugin() {
    let folder = Folder::with(&[]);
    folder.run(&["init", "acme/web", "--plugin", "--env", "staging"]).ok();
    let only_kubectl = Folder::with(&[]);
    std::os::unix::fs::symlink(which::which("kubectl").unwrap(), only_kubectl.path().join("kubectl")).unwrap();
    let mut list = command(binary());
    list.args(["list", "staging"]).current_dir(folder.path()).env("PATH", only_kubectl.path());
    Run::of(&mut list, "").ok().prints(&["staging-small"]);
}

#[test]
fn plan_between_two_overlays_of_the_company_tells_what_differs() {
    let folder = Folder::with(&[]);
    folder.copy_example("examples/company");
    let [us, eu] = ["production-us", "production-eu"].map(|name| format!("examples/company/{name}"));
    folder.run(&["check", "--strict", "examples/company"]).ok();
    folder.run(&["plan", &us, &eu]).ok().prints(&["38 create", "39 delete"]);

    // The same sets, with the other overlay's mirror.
    let next = folder.read(&format!("{us}/kustomization.yaml"))
        + "images: [{name: docker, newName: mirror.eu.example.com/docker}]\n";
    folder.write("examples/company/next/kustomization.yaml", next);
    let [old, new] = [us.as_str(), "examples/company/next"].map(|path| in_order(build(&folder, path).objects()));
    let changed = old.iter().zip(&new).filter(|(old, new)| old != new).count();
    let summary = [format!("{changed} roll"), format!("{} unchanged", 39 - changed)];
    assert!(changed > 0);
    folder.run(&["plan", &us, "examples/company/next"]).ok().prints(&[&summary[0], &summary[1]]);
}
