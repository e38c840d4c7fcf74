//! A pull request may have written the files, so without `--enable-exec` no program of its choosing runs.

use std::os::unix::fs::PermissionsExt;

use runner_fleet_support::*;

use super::{layout, write_overlay};

/// `top/program` leaves the file `ran` beside the folders, and changes nothing.
fn with_program(overlay: &str, files: &[(&str, &str)]) -> Folder {
    let folder = layout("", "{namePrefix: a-}");
    let program = folder.path().join("top/program");
    folder.write(&program, format!("#!/bin/sh\n: >{}/ran\ncat\n", folder.path().display()));
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    write_overlay(&folder, "top", overlay);
    for (name, text) in files {
        folder.write(name, text.replace("PROGRAM", program.to_str().unwrap()));
    }
    folder
}

fn config(metadata: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c, {metadata}}}\n")
}

#[test]
fn no_way_to_name_a_program_runs_it() {
    let exec = config("annotations: {config.kubernetes.io/function: 'exec: {path: ./program}'}");
    let older = config("configFn: {exec: {path: ./program}}");
    let container = config("annotations: {config.kubernetes.io/function: 'container: {image: localhost/absent:1}'}");
    let named_as_ours = config("annotations: {config.kubernetes.io/function: 'exec: {path: ./runner-fleet}'}");
    let overwriting = "{resources: [../../function-config/render], commonAnnotations: {config.kubernetes.io/function: 'exec: {path: PROGRAM}'}}";
    let merged = "resources: [../fleet]\ntransformers: [../function-config/render]\n<<: {validators: [c.yaml]}\n";
    let inline = json!({"validators": [exec]}).to_string();
    for (overlay, files) in [
        ("{validators: [c.yaml]}", &[("top/c.yaml", exec.as_str())][..]),
        (&inline, &[]),
        ("{Validators: [c.yaml]}", &[("top/c.yaml", &exec)]),
        ("{validators: [c.yaml]}", &[("top/c.yaml", &older)]),
        ("{validators: [c.yaml]}", &[("top/c.yaml", &container)]),
        ("{validators: [c.yaml]}", &[("top/c.yaml", &named_as_ours)]),
        ("{transformers: [inner]}", &[("top/inner/kustomization.yaml", overwriting)]),
        ("{}", &[("top/c.yaml", &exec), ("top/kustomization.yaml", merged)]),
        ("{helmCharts: [{name: a}]}", &[]),
        ("{resources: [../fleet, 'http://127.0.0.1:1/base.yaml']}", &[]),
        ("{patches: [{path: 'http://127.0.0.1:1/patch.yaml'}]}", &[]),
    ] {
        let folder = with_program(overlay, files);
        for arguments in [&["check", "."][..], &["render", "top"], &["plan", "fleet", "top"]] {
            folder.run(arguments).refused(&["untrusted-build", "--enable-exec"]);
        }
        assert!(!folder.path().join("ran").exists(), "{overlay}");
    }
}

#[test]
fn the_flag_lets_it_run() {
    let exec = config("annotations: {config.kubernetes.io/function: 'exec: {path: ./program}'}");
    let folder = with_program("{transformers: [c.yaml, ../function-config/render]}", &[("top/c.yaml", &exec)]);
    folder.run(&["check", "top", "--enable-exec"]).ok();
    assert!(folder.path().join("ran").exists());
}
