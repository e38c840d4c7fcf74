//! What a release rendered, every later one renders too.
//!
//! The lists in `tests/released` are promised. If one no longer matches, a release would rename or roll users' runners: never
//! rewrite it.

use runner_fleet_support::*;
use sha2::{Digest, Sha256};

const VERSIONS: &str = "0.9.0 0.9.1 0.9.2 0.9.3 0.10.0 0.10.1 0.11.0 0.12.0 0.12.1 0.13.0 0.13.1 0.14.0 0.14.1 0.14.2";

/// An object's name, and a hash of what would roll or restart something. The guard's objects may be corrected.
fn fingerprint(version: &str, document: &str) -> String {
    let object = yaml(document);
    if text(&object["kind"]).starts_with("ValidatingAdmissionPolicy") {
        return String::new();
    }
    let values_hash = &object["metadata"]["annotations"]["actions.github.com/values-hash"];
    let pinned = json!([object["spec"], object["data"], object["roleRef"], object["subjects"], values_hash]);
    let hash: String = Sha256::digest(pinned.to_string())[..6].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{version} {} {} {hash}\n", text(&object["kind"]), text(&object["metadata"]["name"]))
}

/// Each release, with the versions of ARC that it has beyond those of the one before.
const RELEASES: [(&str, &str); 2] = [("1eff2f1", VERSIONS), ("0475f78", "0.15.0 0.15.1")];

fn fingerprints(label: &str, rendered: Run) -> String {
    rendered.ok().stdout.split("---\n").skip(1).map(|document| fingerprint(label, document)).collect()
}

#[track_caller]
fn assert_promised(file: &str, actual: &str) {
    let promised = read(format!("tests/released/{file}"));
    assert_eq!(actual.lines().zip(promised.lines()).find(|(actual, promised)| actual != promised), None, "{file}");
    assert_eq!(actual.lines().count(), promised.lines().count(), "{file}");
}

#[test]
fn every_mode_of_every_version_renders_as_it_was_released() {
    let mut has_novolume = false;
    for (release, versions) in RELEASES {
        let mut actual = String::new();
        for version in versions.split(' ') {
            has_novolume |= version == "0.13.0";
            let mut fleet = yaml(&read("tests/released/fleet.yaml"));
            fleet["spec"]["arcVersion"] = json!(version);
            fleet["spec"]["repositories"]["acme/web"]["runners"]["novolume"]["enabled"] = json!(has_novolume);
            actual += &fingerprints(version, run(&["render", "-"], fleet.to_string()));
        }
        assert_promised(&format!("{release}.txt"), &actual);
    }
}

#[test]
fn variables_environments_teams_and_own_objects_render_as_they_were_released() {
    let folder = "tests/released/0475f78";
    let mut actual = fingerprints("own-objects", run(&["render", &format!("{folder}/own-objects.yaml")], ""));
    for environment in ["staging", "production-eu", "production-us"] {
        let rendered = run(&["render", &format!("{folder}/company"), "--env", environment], "");
        actual += &fingerprints(environment, rendered);
    }
    assert_promised("0475f78/rendered.txt", &actual);
}

#[test]
fn names_and_stamps_never_change() {
    let objects = run(&["render", "tests/cases/everything/fleet.yaml"], "").objects();
    let templates = of_kind(&objects, SET).map(|set| {
        let template = &set["spec"]["template"];
        let hash = <Sha256 as Digest>::digest(template.to_string());
        format!(
            "{} {} {:02x?}",
            text(&set["metadata"]["name"]),
            text(&template["metadata"]["annotations"]["runnerfleet.dev/stamp"]),
            &hash[..4]
        )
    });
    let promised = [
        "acme-jobs-with-a-name-too-lo-b78c5e e69228eca6eb535e [77, 2a, 10, ee]",
        "web-build 0fdd0f194fbc4564 [55, c0, 9d, fd]",
        "web-rootless de9837d7a18815b1 [83, 50, 62, 07]",
    ];
    assert_eq!(templates.collect::<Vec<_>>(), promised);
}

#[test]
fn the_changelogs_step_for_braces_keeps_every_name() {
    let old = to_yaml(&fleet("{defaults: {name: 'x-{runner}-{scope}', runsOn: '{scope}_{runner}'}}"));
    let folder = Folder::with(&[("fleet.yaml", &old)]);
    folder.run(&["render", "fleet.yaml"]).refused(&["`<< runner.key >>` for `{runner}`"]);
    let changelog = read("CHANGELOG.md");
    let (_, step) = code_blocks(&changelog).into_iter().find(|(_, text)| text.contains("runner.key")).unwrap();
    folder.exec("sh", &["-c", step]).ok();
    let spelt_out = render("{defaults: {name: x-small-web, runsOn: web_small}}").ok();
    assert_eq!(folder.run(&["render", "fleet.yaml"]).ok().stdout, spelt_out.stdout);
}

#[test]
fn the_other_spellings_that_are_gone_name_their_successors() {
    render("{controller: {containers: {manager: {image: mirror/arc}}}}").refused(&["write it as `controller.image`"]);
    run(&["check", "--notes", "examples/minimal"], "").exits(2).says(&["every format has the notes"]);
}
