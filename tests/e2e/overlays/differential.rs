//! Seeded overlays, under each kustomize and each way to call the function.

use std::path::PathBuf;

use runner_fleet_support::*;

use super::model::{Scenario, comparable};

/// `OVERLAY_SEEDS` asks for a longer run.
fn seeds() -> u64 {
    std::env::var("OVERLAY_SEEDS").map_or(40, |count| count.parse().unwrap())
}

fn holds(is_plugin: bool) {
    let folder = Folder::with(&[]);
    folder.run(&[&["init", "acme/web"][..], if is_plugin { &["--plugin"] } else { &[] }].concat()).ok();
    folder.run(&["install-plugin", "plugins"]).ok();
    let (mut built, first) = (0, u64::from(is_plugin) * seeds());
    for seed in first..first + seeds() {
        let scenario = Scenario::random(&mut fastrand::Rng::with_seed(seed));
        scenario.write(&folder);
        for program in [PathBuf::from("kustomize"), setting("KUSTOMIZE_5_4")] {
            let mut kustomize = command(program);
            kustomize.args(["build", "2", "--enable-alpha-plugins"]).args((!is_plugin).then_some("--enable-exec"));
            let run = Run::of(
                kustomize.current_dir(folder.path()).env("KUSTOMIZE_PLUGIN_HOME", folder.path().join("plugins")),
                "",
            );
            println!("seed {seed}");
            if let Some(word) = scenario.refusal() {
                run.refused(&[word, "help:"]);
                continue;
            }
            let is_ours = |object: &Value| object["metadata"]["labels"]["runnerfleet.dev/fleet"] == "ci";
            let (ours, others): (Vec<_>, Vec<_>) = run.objects().into_iter().partition(is_ours);
            let (expected, references) = scenario.expected();
            let binding = of_kind(&others, "RoleBinding").next().unwrap();
            assert_eq!(
                (others.len(), json!([binding["roleRef"], binding["subjects"]])),
                (4, references),
                "{scenario:?}"
            );
            let (ours, expected) = (comparable(ours, &others, true), comparable(expected, &[], false));
            assert_eq!(ours.len(), expected.len());
            ours.iter().zip(&expected).for_each(|(ours, expected)| assert_eq!(ours, expected));
            built += 1;
        }
    }
    assert!(built > seeds(), "most overlays build");
}

#[test]
fn the_exec_function_gives_what_the_table_says() {
    holds(false);
}

#[test]
fn the_legacy_plugin_gives_what_the_table_says() {
    holds(true);
}
