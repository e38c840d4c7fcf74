//! Moving to the layout that renders last, and what happens when it is miswired.

use runner_fleet_support::*;

use super::{build, layout, patch, write_overlay};
use crate::kustomize::as_function;

const WHOLE: &str = "{controller: {install: true, namespace: arc-systems}, lifecycle: {guard: true},
    defaults: {runners: {docker: {containerMode: dind}, pods: {containerMode: kubernetes}}}}";

/// `old/` has the fleet under `generators`, and `top/` renders it last. Both have `overlay`.
fn both_layouts(spec: &str, overlay: &str) -> Folder {
    let (folder, mut old) = (layout(spec, overlay), yaml(overlay));
    merge(&mut old, &yaml("{generators: [fleet.yaml], components: [../function-config]}"));
    folder.write("old/fleet.yaml", as_function(fleet(spec)));
    folder.write("old/kustomization.yaml", to_yaml(&old));
    folder
}

#[track_caller]
fn assert_keeps_names_and_selector(folder: &Folder) {
    let identity = |object: &Value| {
        let metadata = &object["metadata"];
        json!([object["kind"], metadata["namespace"], metadata["name"], object["spec"]["selector"]])
    };
    let [old, new] = ["old", "top"].map(|path| {
        // A job template is named after its content, which now has the labels.
        let objects = in_order(build(folder, path).objects());
        Vec::from_iter(objects.iter().filter(|object| object["kind"] != "ConfigMap").map(identity))
    });
    assert_eq!(old, new);
    folder.run(&["plan", "old", "top", "--fail-on", "delete,recreate"]).ok();
}

#[test]
fn the_move_renames_nothing_and_keeps_the_controllers_selector() {
    for overlay in
        ["{}", "{namePrefix: blue-}", "{nameSuffix: -eu, labels: [{pairs: {a: b}}]}", "{commonLabels: {a: b}}"]
    {
        assert_keeps_names_and_selector(&both_layouts(WHOLE, overlay));
    }
}

#[test]
fn the_changelogs_lines_keep_a_controller_that_a_namespace_had_moved() {
    const SPEC: &str = "{controller: {install: true}, lifecycle: {guard: false}}";
    let (folder, mut next, changelog) =
        (both_layouts(SPEC, "{namespace: ci-production}"), fleet(SPEC), read("CHANGELOG.md"));
    let (_, lines) = code_blocks(&changelog).into_iter().find(|(_, text)| text.contains("selector:")).unwrap();
    merge(&mut next["spec"], &yaml(lines));
    folder.write("fleet/fleet.yaml", to_yaml(&next));
    assert_keeps_names_and_selector(&folder);
}

#[test]
fn under_generators_the_component_carries_labels_images_and_names() {
    let overlay = "{namePrefix: blue-, labels: [{pairs: {a: b}, includeTemplates: true}], images: [{name: docker, newName: m.example.com/docker}],
        secretGenerator: [{name: github-app, namespace: arc-runners, literals: [github_token=x]}]}";
    let objects = build(&both_layouts(WHOLE, overlay), "old").objects();
    let set = &find(&objects, SET, "blue-web-docker")["spec"];
    find(&objects, "Secret", text(&set["githubConfigSecret"]));
    find(&objects, "ServiceAccount", text(&set["template"]["spec"]["serviceAccountName"]));
    assert_eq!(
        [&set["template"]["metadata"]["labels"]["a"], &set["listenerTemplate"]["metadata"]["labels"]["a"]],
        ["b"; 2]
    );
    assert_eq!(named(&set["template"]["spec"]["initContainers"], "dind")["image"], "m.example.com/docker:dind");
}

/// The steps are those of the changelog.
#[test]
fn what_the_last_release_wrote_for_environments_fails_with_its_step() {
    const INPUT: &str = "tests/e2e/overlays/inputs/init-0.1";
    let folder = Folder::with(&[]);
    folder.copy(INPUT);
    let expected = in_order(run(&["render", &format!("{INPUT}/fleet/fleet.yaml"), "--env", "staging"], "").objects());
    build(&folder, &format!("{INPUT}/staging"))
        .refused(&["/spec/environment, value: staging", "function-config/render"]);

    // The message's own patch works too.
    let said = build(&folder, &format!("{INPUT}/staging")).stderr;
    let patch = said.lines().map(str::trim).find(|line| line.starts_with("patches:")).unwrap();
    build(&layout("{environments: {staging: {}}}", patch), "top").ok();

    let changelog = read("CHANGELOG.md");
    let (_, steps) = code_blocks(&changelog).into_iter().find(|(_, text)| text.contains("receipt.yaml")).unwrap();
    Run::of(command("bash").args(["-euc", steps]).current_dir(folder.path().join(INPUT)), "").ok();
    assert_eq!(in_order(build(&folder, &format!("{INPUT}/staging")).objects()), expected);
    folder.run(&["check", "--strict", INPUT]).ok();
}

#[test]
fn a_fleet_that_is_left_over_fails_the_build() {
    let folder = layout("", "{}");
    write_overlay(&folder, "unlisted", "{transformers: []}");
    write_overlay(&folder, "empty", "{resources: []}");
    for program in ["kustomize".into(), setting("KUSTOMIZE_5_4")] {
        let build =
            |arguments: &[&str]| Run::of(command(&program).arg("build").args(arguments).current_dir(folder.path()), "");
        build(&["top"]).refused(&[]);
        build(&["top", "--enable-alpha-plugins"]).refused(&["--enable-exec"]);
        for left in ["unlisted", "fleet"] {
            build(&[left, "--enable-alpha-plugins", "--enable-exec"]).refused(&["function-config/render"]);
        }
        build(&["empty", "--enable-alpha-plugins", "--enable-exec"]).refused(&["no RunnerFleet to render"]);
    }
}

#[test]
fn what_cannot_be_honoured_fails_the_build() {
    let secret = |fields: &str| format!("{{secretGenerator: [{{name: github-app, {fields}}}]}}");
    let tag = patch("{defaults: {containers: {runner: {image: 'ghcr.io/actions/actions-runner:2.330.0'}}}}");
    for (spec, overlay, word) in [
        ("{defaults: {namespace: elsewhere}}", "{namespace: moved}".to_owned(), "spec.defaults.namespace"),
        ("", "{labels: [{pairs: {app.kubernetes.io/version: '1'}}]}".to_owned(), "reserved-key"),
        ("", secret("namespace: other, literals: [github_token=x]"), "namespace: arc-runners"),
        ("", secret("namespace: arc-runners, literals: [token=x]"), "github_token"),
        (
            "",
            format!("{{patches: [{tag}], images: [{{name: ghcr.io/actions/actions-runner, newTag: 2.331.0}}]}}"),
            "tag",
        ),
    ] {
        build(&layout(spec, &overlay), "top").refused(&[word]);
    }
}

#[test]
fn a_patch_merges_into_a_keyed_list() {
    let list = "{defaults: {containers: [{name: runner, image: 'example.com/runner:1'}]}}";
    let overlay = json!({"patches": [patch("{defaults: {containers: {runner: {env: {A: b}}}}}")]});
    let objects = build(&layout(list, &overlay.to_string()), "top").objects();
    let runner = &find(&objects, SET, "web-small")["spec"]["template"]["spec"]["containers"][0];
    assert_eq!([&runner["image"], &named(&runner["env"], "A")["value"]], ["example.com/runner:1", "b"]);
}

#[test]
fn the_two_passes_alone_change_no_fleet() {
    let (folder, mut compared) = (layout("", "{}"), 0);
    for file in ["tests/cases", "tests/released"].iter().flat_map(|cases| files(&root().join(cases))) {
        let plain = run(&["render", file.to_str().unwrap()], "");
        if plain.code == 0 && read(&file).contains("kind: RunnerFleet") {
            folder.write("fleet/fleet.yaml", read(&file));
            assert_eq!(in_order(build(&folder, "top").objects()), in_order(plain.objects()), "{}", file.display());
            compared += 1;
        }
    }
    assert!(compared > 5, "{compared}");
}

#[test]
fn the_overlays_in_the_manual_build() {
    for page in ["README.md", "docs/kustomize.md"].map(read) {
        let folder = Folder::with(&[]);
        folder.run(&["init", "https://github.com/acme/web", "--env", "production"]).ok();
        folder.write("production/github.env", "github_token=unused\n");
        for (language, text) in code_blocks(&page) {
            if let Some(file) = language.strip_prefix("yaml ").filter(|file| file.ends_with(".yaml")) {
                folder.write(file, text);
            }
        }
        let built =
            folder.exec("kustomize", &["build", "--enable-alpha-plugins", "--enable-exec", "production"]).objects();
        assert_eq!(place_and_limit(find(&built, SET, "web-small")), "ci-production/web-small 50");
    }
}
