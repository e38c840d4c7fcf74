//! What a release rendered, every later one renders too.
//!
//! `tests/released/<commit>.txt` is promised. If it no longer matches, a release would rename or roll users' runners: never
//! rewrite it.

use sha2::{Digest, Sha256};

use crate::support::*;

const VERSIONS: &str = "0.9.0 0.9.1 0.9.2 0.9.3 0.10.0 0.10.1 0.11.0 0.12.0 0.12.1 0.13.0 0.13.1 0.14.0 0.14.1 0.14.2";

/// An object's name and a hash of its text. Argo CD's pruning order, the guard's rules and the controller's rights over sets may be
/// corrected, and roll nothing.
fn fingerprint(version: &str, document: &str) -> String {
    let object = yaml(document);
    let is_pruning_order = |line: &&str| *line == "    argocd.argoproj.io/sync-options: PruneLast=true";
    let pinned: Vec<_> = document.lines().filter(|line| !is_pruning_order(line)).collect();
    let hash: String = match text(&object["kind"]) {
        "ValidatingAdmissionPolicy" => "-".to_owned(),
        _ => Sha256::digest(with_the_right_to_delete_sets(&pinned.join("\n")))[..6]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect(),
    };
    format!("{version} {} {} {hash}\n", text(&object["kind"]), text(&object["metadata"]["name"]))
}

/// The controller's role as it was released, with one rule for all four kinds.
fn with_the_right_to_delete_sets(role: &str) -> String {
    let list = |words: &str| String::from_iter(words.split(' ').map(|word| format!("  - {word}\n")));
    let rule = |resources: &str, verbs: &str| {
        format!("- apiGroups:\n  - actions.github.com\n  resources:\n{}  verbs:\n{}", list(resources), list(verbs))
    };
    let all = "create delete get list patch update watch";
    let today = rule("autoscalinglisteners ephemeralrunners ephemeralrunnersets", all)
        + &rule("autoscalingrunnersets", &all.replace("delete ", ""));
    role.replace(&today, &rule("autoscalinglisteners autoscalingrunnersets ephemeralrunners ephemeralrunnersets", all))
}

#[test]
fn every_mode_of_every_version_renders_as_it_was_released() {
    let mut actual = String::new();
    for (position, version) in VERSIONS.split(' ').enumerate() {
        let mut fleet = yaml(&read("tests/released/fleet.yaml"));
        fleet["spec"]["arcVersion"] = json!(version);
        let has_novolume = VERSIONS.split(' ').take(position + 1).any(|earlier| earlier == "0.13.0");
        fleet["spec"]["repositories"]["acme/web"]["runners"]["novolume"]["enabled"] = json!(has_novolume);
        let rendered = run(&["render", "-"], fleet.to_string()).ok().stdout;
        actual.extend(rendered.split("---\n").skip(1).map(|document| fingerprint(version, document)));
    }
    let promised = read("tests/released/1eff2f1.txt");
    assert_eq!(actual.lines().zip(promised.lines()).find(|(actual, promised)| actual != promised), None);
    assert_eq!(actual.lines().count(), promised.lines().count());
}

#[test]
fn names_and_stamps_never_change() {
    let objects = run(&["render", "tests/cases/everything/fleet.yaml"], "").objects();
    let templates = of_kind(&objects, SET).map(|set| {
        let template = &set["spec"]["template"];
        let hash = <sha2::Sha256 as sha2::Digest>::digest(template.to_string());
        format!(
            "{} {} {:02x?}",
            text(&set["metadata"]["name"]),
            text(&template["metadata"]["annotations"]["runnerfleet.dev/stamp"]),
            &hash[..4]
        )
    });
    let promised = [
        "acme-jobs-with-a-name-too-lo-b78c5e e69228eca6eb535e [be, b4, 32, bd]",
        "web-build 0fdd0f194fbc4564 [e1, a0, 10, dd]",
        "web-rootless de9837d7a18815b1 [9d, 58, b7, b7]",
    ];
    assert_eq!(templates.collect::<Vec<_>>(), promised);
}
