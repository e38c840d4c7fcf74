//! Input that is too big, too deep or malformed is refused, and never panics.

use std::process::{Command, Stdio};

use crate::support::*;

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
        let mut child = Command::new(BINARY)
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
