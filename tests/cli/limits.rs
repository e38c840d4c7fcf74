//! Input that is too big, too deep or malformed is refused, and never panics.

use std::process::{Command, Stdio};

use runner_fleet_support::*;

fn numbered(count: usize, value: impl Fn(usize) -> Value) -> Value {
    (0..count).map(|number| (format!("n{number}"), value(number))).collect()
}

fn refused(spec: &Value, words: &str) {
    let mut fleet = fleet("");
    merge(&mut fleet["spec"], spec);
    run(&["render", "-"], fleet.to_string()).refused(&["error[limit]", words]);
}

#[test]
fn size_and_depth() {
    run(&["render", "-"], vec![b'#'; (32 << 20) + 1]).refused(&["32 MiB"]);
    for depth in [129, 100_000] {
        run(&["render", "-"], "[".repeat(depth) + &"]".repeat(depth)).refused(&["depth limit of 128"]);
        run(&["render", "-"], "- ".repeat(depth)).refused(&["depth limit of 128"]);
    }
    run(&["render", "-"], "[".repeat(128) + &"]".repeat(128)).refused(&["no RunnerFleet"]);
}

#[test]
fn values_are_counted_before_they_are_built() {
    run(&["render", "-"], format!("[{}]", "0,".repeat(2_000_000))).refused(&["2,000,000"]);
}

#[test]
fn aliases() {
    let levels = (1..40).map(|level| format!("l{level}: &l{level} [*l{0}, *l{0}, *l{0}]\n", level - 1));
    run(&["render", "-"], format!("l0: &l0 x\n{}", levels.collect::<String>())).refused(&["aliases expand"]);
    let chain = (1..200).map(|level| format!("l{level}: &l{level} [*l{}]\n", level - 1));
    run(&["render", "-"], format!("l0: &l0 x\n{}", chain.collect::<String>())).refused(&["depth limit"]);
    run(&["render", "-"], "a: &a [*a]").refused(&["alias"]);
}

#[test]
fn runners_are_counted_before_they_are_expanded() {
    refused(
        &json!({"defaults": {"runners": numbered(1000, |_| json!({}))}, "organizations": numbered(1000, |_| json!({}))}),
        "20,000",
    );
}

#[test]
fn profiles() {
    let chain = numbered(5000, |number| json!({"extends": [format!("n{}", (number + 1) % 5000)]}));
    refused(&json!({"profiles": chain}), "depth limit");
    let heavy =
        json!({"containers": {"runner": {"args": ["x".repeat(1 << 20)]}}, "runners": numbered(1000, |_| json!({}))});
    refused(&json!({"defaults": heavy}), "256 MiB");
}

#[test]
fn a_flood_of_findings_is_cut_short() {
    refused(&json!({"defaults": numbered(1100, |_| json!(1))}), "only the first 1000 errors");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::with(&[(
        "fleet.json",
        &fleet(&json!({"defaults": {"runners": numbered(300, |_| json!({}))}}).to_string()).to_string(),
    )]);
    for arguments in [&["render", "fleet.json"][..], &["schema"], &["completions", "bash"]] {
        let mut child = Command::new(binary())
            .args(arguments)
            .current_dir(folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

/// Malformed input of the kind that fuzzers make.
#[test]
fn awkward_input_gets_an_error() {
    let inputs = files(&root().join("tests/awkward"));
    assert!(!inputs.is_empty());
    for input in inputs.iter().map(|path| std::fs::read(path).unwrap()) {
        for arguments in [&[][..], &["render", "-"], &["import", "-"]] {
            run(arguments, &input).exits(1).says(&["error"]);
        }
    }
}

#[test]
fn one_limit_bounds_every_product_of_counts() {
    let names = Vec::from_iter((0..1000).map(|number| format!("n{number}")));
    let everywhere = numbered(1000, |number| json!({"namespace": format!("n{number}")}));
    let with_account = |account: Value| json!({"serviceAccounts": {"a": account}, "defaults": {"serviceAccountName": "a", "runners": everywhere}});
    let (mut many_roles, mut large_role) =
        (with_account(json!({"roles": names})), with_account(json!({"roles": ["r"]})));
    many_roles["roles"] = numbered(1000, |_| json!({}));
    large_role["roles"] =
        json!({"r": {"rules": vec![json!({"apiGroups": ["a"], "resources": names, "verbs": ["get"]}); 20]}});
    let large_secret = json!({"secrets": {"github-app": {"stringData": {"github_token": "x".repeat(500_000)}}}, "defaults": {"runners": everywhere}});
    for spec in [with_account(json!({"clusterRoles": names})), many_roles, large_role, large_secret] {
        refused(&spec, "256 MiB");
    }
    let environments =
        json!({"environments": numbered(1000, |_| json!({})), "defaults": {"runners": numbered(1000, |_| json!({}))}});
    let fleet = fleet(&environments.to_string()).to_string();
    for command in [&["check", "-"][..], &["plan", "/dev/null", "-"]] {
        run(command, &fleet).refused(&["all 1000 environments together"]);
    }
    run(&["check", "-", "--env", "n7"], &fleet).ok();
}

#[test]
fn what_kubernetes_would_not_store_is_refused() {
    let text = |kibibytes: usize| "x".repeat(kibibytes << 10);
    let job = |size| json!({"defaults": {"containerMode": "kubernetes", "job": {"containers": {"job": {"env": {"A": text(size)}}}}}});
    refused(&json!({"annotations": {"a": text(200)}}), "1.5 MiB");
    refused(
        &json!({"annotations": {"a": text(60)}, "defaults": {"pod": {"annotations": {"b": text(200)}}}}),
        "256 KiB",
    );
    refused(&job(1025), "the data of ConfigMap");
    for spec in [json!({"annotations": {"a": text(100)}}), job(1000)] {
        render(&spec.to_string()).ok();
    }
}
