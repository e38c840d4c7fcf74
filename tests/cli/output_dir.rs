//! `render --output-dir`, into a folder that others share.

use runner_fleet_support::*;

#[test]
fn output_dir_removes_only_its_own_stale_files() {
    let folder = Folder::with(&[
        ("fleet.yaml", &to_yaml(&fleet("{defaults: {runners: {gone: {namespace: old}}}}"))),
        ("out/mine.yaml", "kind: Mine"),
    ]);
    folder.run(&["render", "fleet.yaml", "--output-dir", "out"]).ok();
    folder.write("out/copy.yaml", folder.read("out/old/autoscalingrunnerset_web-gone.yaml"));
    folder.write("fleet.yaml", to_yaml(&fleet("")));
    folder.run(&["render", "fleet.yaml", "--output-dir", "out"]).ok().says(&["removed 10"]);
    let (generated, others): (Vec<_>, Vec<_>) = folder
        .files()
        .into_iter()
        .partition(|file| file.starts_with("out/arc-runners/") || file.starts_with("out/_cluster/"));
    assert_eq!(others, ["fleet.yaml", "out/copy.yaml", "out/mine.yaml"]);
    assert_eq!(
        in_order(generated.iter().map(|file| yaml(&folder.read(file))).collect()),
        in_order(render("").objects())
    );

    folder.write(&generated[0], "kind: Mine");
    folder.run(&["render", "fleet.yaml", "--output-dir", "out"]).refused(&["did not write it"]);
    assert_eq!(folder.read(&generated[0]), "kind: Mine");
}

/// A fleet of `tests/faults/output-dir`.
fn fault(name: &str) -> String {
    read(format!("tests/faults/output-dir/{name}.yaml"))
}

fn render_into(folder: &Folder, fleet: &str) -> Run {
    run(&["render", "-", "--output-dir", folder.path().to_str().unwrap()], fleet)
}

fn has(folder: &Folder, file: &str) -> bool {
    folder.path().join(format!("{file}.yaml")).exists()
}

#[test]
fn a_fleet_of_the_same_name_keeps_its_files() {
    let in_defaults = |name| {
        fault(name)
            .replace(", namespace: team-", "}\n# ")
            .replace("spec:", &format!("spec:\n  defaults: {{namespace: {name}}}"))
    };
    for [a, b] in [["samename-a", "samename-b"].map(fault), ["samename-a", "samename-b"].map(in_defaults)] {
        let folder = Folder::with(&[]);
        render_into(&folder, &a).ok();
        render_into(&folder, &b).ok().says(&["removed 0", "if it was renamed or moved"]);
        render_into(&folder, &a).ok().says(&["wrote 0 files", "removed 0"]);
        assert_eq!(folder.files().len(), 20);
    }
}

#[test]
fn a_fleet_that_moves_takes_its_files_along() {
    let folder = Folder::with(&[]);
    render_into(&folder, &fault("samename-a")).ok();
    render_into(&folder, &fault("samename-a").replace("team-a", "moved")).refused(&["would adopt the scale set"]);
    let moved = fault("samename-a").replace("team-a", "moved");
    run(&["render", "-", "--allow-replace", "--output-dir", folder.path().to_str().unwrap()], moved)
        .ok()
        .says(&["removed 10"]);
}

#[test]
fn a_shared_object_goes_with_its_last_user() {
    let only_uses = fault("shared-a").replace("sa: {}", "sa: {create: false}");
    for a in [fault("shared-a"), only_uses] {
        let folder = Folder::with(&[]);
        for fleet in [a.clone(), fault("shared-b"), fault("shared-b2")] {
            render_into(&folder, &fleet).ok();
        }
        assert!(has(&folder, "r/serviceaccount_sa"));
        render_into(&folder, &fault("clash-a")).ok();
        render_into(&folder, &fault("shared-b2")).ok();
        assert!(!has(&folder, "r/serviceaccount_sa"));
    }
}

#[test]
fn what_another_fleet_makes_differently_is_not_overwritten() {
    let labelled = fault("shared-b").replace("sa: {}", "sa: {labels: {a: b}}");
    let renamed = fault("clash-b").replace("maxRunners: 1", "name: other");
    for (a, b, cause) in [
        ("clash-a", fault("clash-b"), "has AutoscalingRunnerSet r/web-small already"),
        ("clash-a", renamed, "share its scale set"),
        ("shared-a", labelled, "has ServiceAccount r/sa already"),
    ] {
        let folder = Folder::with(&[]);
        render_into(&folder, &fault(a)).ok();
        let contents = || folder.files().iter().map(|file| folder.read(file)).collect::<Vec<_>>();
        let before = contents();
        render_into(&folder, &b).refused(&[cause]);
        assert_eq!(contents(), before);
    }
}

#[test]
fn check_finds_a_stale_folder_however_it_was_checked_out() {
    let folder = Folder::with(&[("fleet.yaml", &to_yaml(&fleet("{controller: {install: true}}")))]);
    let check = || folder.run(&["render", "fleet.yaml", "--output-dir", "out", "--check"]);
    check().exits(1).prints(&["stale: out/arc-runners/autoscalingrunnerset_web-small.yaml"]);
    assert_eq!(folder.files(), ["fleet.yaml"]);
    folder.run(&["render", "fleet.yaml", "--output-dir", "out"]).ok();
    folder
        .files()
        .iter()
        .for_each(|file| folder.write(file, format!("\u{feff}{}", folder.read(file).replace('\n', "\r\n"))));
    check().ok();
    folder.write("fleet.yaml", to_yaml(&fleet("")));
    check().exits(1).prints(&["surplus: out/_cluster/clusterrole_arc-gha-rs-controller.yaml"]);
    folder.write("out/arc-runners/role_ci-manager.yaml", b"# is generated by runner-fleet\n\xff");
    check().refused(&["not UTF-8"]);
}

fn of_defaults(name: &str) -> String {
    read(format!("tests/faults/defaults/{name}.yaml"))
}

fn contents(folder: &Folder) -> Vec<String> {
    folder.files().iter().map(|file| folder.read(file)).collect()
}

#[test]
fn each_object_has_a_file_and_keeps_it() {
    let mut fleet = yaml(&of_defaults("output-dir-loses-object"));
    let role =
        |name: &str| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": name}});
    let long =
        |end: &str| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x".repeat(252) + end}});
    let roles = json!({"a": role("Own"), "b": role("own"), "c": long("x"), "d": long("y")});
    merge(&mut fleet["spec"]["defaults"]["objects"], &roles);
    let folder = Folder::with(&[]);
    render_into(&folder, &fleet.to_string()).ok();
    let stored = || in_order(contents(&folder).iter().map(|text| yaml(text)).collect());
    assert_eq!(stored().len(), run(&["render", "-"], fleet.to_string()).objects().len());
    assert!(has(&folder, "arc-runners/role_own_"));

    // A kpt package has the same names.
    let mut item = fleet.clone();
    item["metadata"]["annotations"] =
        json!({"internal.config.kubernetes.io/path": "fleet.yaml", "config.kubernetes.io/path": "fleet.yaml"});
    let package = yaml(&run(&[], resource_list(&fleet, &[item])).ok().stdout);
    let paths =
        items(&package["items"]).iter().map(|item| text(&item["metadata"]["annotations"]["config.kubernetes.io/path"]));
    let mut paths = Vec::from_iter(paths.filter_map(|path| path.strip_prefix("generated/")));
    paths.sort_unstable();
    assert_eq!(paths, folder.files());

    let second = folder.read("arc-runners/networkpolicy_runners_.yaml");
    fleet["spec"]["defaults"]["objects"].as_object_mut().unwrap().remove("k8s");
    render_into(&folder, &fleet.to_string()).ok().says(&["wrote 0 files", "removed 1"]);
    assert_eq!(folder.read("arc-runners/networkpolicy_runners_.yaml"), second);
}

#[test]
fn no_credential_is_written_unless_it_is_asked_for() {
    let secret = |data: &str| {
        format!("defaults: {{objects: {{a: {{apiVersion: v1, kind: Secret, metadata: {{name: a}}, {data}}}}}}}")
    };
    let folder = Folder::with(&[]);
    for spec in [
        secret("stringData: {a: hunter2}"),
        secret("data: {a: aHVudGVyMg==}"),
        "defaults: {proxy: {https: {url: 'http://me:hunter2@proxy:3128'}}}".to_owned(),
        "defaults: {containers: {runner: {env: {A: ghp_FAKEFAKEFAKEFAKE}}}}".to_owned(),
    ] {
        assert!(!render_into(&folder, &to_yaml(&fleet(&spec))).refused(&["plain text"]).stderr.contains("hunter2"));
    }
    let inline = of_defaults("secret-into-output-dir");
    render_into(&folder, &inline).refused(&["Secret arc-runners/github-app holds a credential"]);
    assert_eq!(folder.files(), [""; 0]);
    render_into(&folder, &to_yaml(&fleet(&secret("stringData: {a: '${LATER}'}")))).ok();
    run(&["render", "-", "--with-secrets", "--output-dir", folder.path().to_str().unwrap()], inline).ok();
    let mode = |file: &str| folder.exec("stat", &["--format=%a", &format!("arc-runners/{file}.yaml")]).ok().stdout;
    assert_eq!(mode("secret_github-app"), "600\n");
    folder.write("arc-runners/own.yaml", "");
    assert_eq!(mode("role_ci-manager"), mode("own"));
}

#[test]
fn what_apply_would_not_do_in_one_step_is_refused() {
    let folder = Folder::with(&[]);
    let base = to_yaml(&fleet("defaults: {runners: {big: {}}}"));
    render_into(&folder, &base).ok();
    let before = contents(&folder);
    for (fleet, cause) in [
        (base.replace("acme/web", "newco/web"), "keep the id of the scale set"),
        (base.replace("defaults:", "defaults:\n    name: other-<< runner.key >>"), "would adopt the scale set"),
        (base.replace("defaults:", "defaults:\n    scaleSetLabels: [a]"), "only when a scale set is first made"),
        (of_defaults("cut-off-fleet"), "cut off"),
        (of_defaults("cut-off-fleet") + "  controller: {install: true}\n", "keeps none of the 2 sets"),
    ] {
        render_into(&folder, &fleet).refused(&[cause]);
        assert_eq!(contents(&folder), before);
    }
    // The safe steps.
    render_into(&folder, &base.replace("defaults:", "defaults:\n    enabled: false")).ok();
    render_into(&folder, &base.replace("acme/web", "newco/web")).ok();
}

#[test]
fn a_file_is_written_whole_or_not_at_all() {
    let folder = Folder::with(&[("fleet.yaml", &to_yaml(&fleet("")))]);
    let render = || folder.run(&["render", "fleet.yaml", "--output-dir", "out"]);
    render().ok();
    let (file, large) = ("out/arc-runners/autoscalingrunnerset_web-small.yaml", "x".repeat(9000));
    let before = folder.read(file);
    folder.write(
        "fleet.yaml",
        to_yaml(&fleet(&format!("defaults: {{containers: {{runner: {{env: {{A: {large}}}}}}}}}"))),
    );
    // No file may grow past 4 KiB, as on a disk that fills.
    folder
        .exec("bash", &["-c", "trap '' XFSZ; ulimit -f 4; runner-fleet render fleet.yaml --output-dir out"])
        .refused(&["cannot write"]);
    assert_eq!(folder.read(file), before);
    assert!(folder.files().iter().all(|file| file.ends_with(".yaml")));
    folder.write(file, "");
    render().ok();
    assert!(folder.read(file).contains(&large));
}

#[test]
fn nothing_is_written_through_a_link() {
    let folder = Folder::with(&[("fleet.yaml", &to_yaml(&fleet(""))), ("out/.keep", ""), ("elsewhere/.keep", "")]);
    folder.exec("ln", &["-s", "../elsewhere", "out/arc-runners"]).ok();
    folder.run(&["render", "fleet.yaml", "--output-dir", "out"]).refused(&["leads out of the folder"]);
}

#[test]
fn a_fleet_that_has_gone_from_the_input_fails_the_check() {
    let folder = Folder::with(&[("in/a.yaml", &fault("samename-a")), ("in/b.yaml", &fault("samename-b"))]);
    let render = |more: &[&str]| folder.run(&[&["render", "in", "--output-dir", "out"], more].concat());
    render(&[]).ok();
    folder.run(&["render", "in/b.yaml", "--output-dir", "out", "--check"]).ok();
    std::fs::remove_file(folder.path().join("in/a.yaml")).unwrap();
    render(&[]).ok().says(&["removed 0", "has gone from the input"]);
    render(&["--check"]).exits(1).prints(&["surplus: out/team-a/autoscalingrunnerset_"]);
    render(&["--allow-replace"]).ok().says(&["removed 10"]);
    render(&["--check"]).ok();
}

#[test]
fn a_kustomization_there_has_to_list_every_file() {
    let folder = Folder::with(&[("fleet.yaml", &to_yaml(&fleet("")))]);
    let check = || folder.run(&["render", "fleet.yaml", "--output-dir", "out", "--check"]);
    folder.run(&["render", "fleet.yaml", "--output-dir", "out"]).ok();
    let files =
        Vec::from_iter(folder.files().iter().filter_map(|file| Some(format!("./{}", file.strip_prefix("out/")?))));
    let crds = folder.run(&["crds", "fleet.yaml"]).ok().stdout;
    folder.write("out/crds/kustomization.yaml", &crds);
    check().ok();
    folder.write("out/kustomization.yaml", &crds);
    check().refused(&["would not be deployed"]);
    folder.write("out/kustomization.yaml", json!({"resources": files}).to_string());
    check().ok();
}

#[test]
fn check_finds_the_folder_of_each_environment_and_what_was_edited_there() {
    let spec = "environments: {a: {}, b: {defaults: {maxRunners: 2}}}";
    let folder = Folder::with(&[("runners/fleet.yaml", &to_yaml(&fleet(spec))), ("other.yaml", &fault("samename-a"))]);
    for name in ["a", "b"] {
        folder.run(&["render", "runners", "--env", name, "--output-dir", &format!("clusters/{name}")]).ok();
    }
    folder.run(&["render", "other.yaml", "--output-dir", "clusters/other"]).ok();
    let check = || folder.run(&["check", "runners", "--output-dirs", "."]);
    check().ok();
    let file = "clusters/b/arc-runners/autoscalingrunnerset_web-small.yaml";
    folder.write(file, folder.read(file).replace("maxRunners: 2", "maxRunners: 20"));
    check().refused(&["error[stale-output]", file]);
}
