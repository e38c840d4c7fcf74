//! A folder for each case: `fleet.yaml`, and the `expected.yaml` and `expected.stderr` that it gives.

use crate::support::*;

#[test]
fn each_case_gives_its_stored_output_both_ways() {
    let cases = folders(&root().join("tests/cases"));
    assert!(cases.len() >= 5);
    for case in cases {
        let direct = Run::of(command(BINARY).args(["render", "fleet.yaml"]).current_dir(&case), "");
        assert_stored(case.join("expected.yaml"), &direct.stdout);
        assert_stored(case.join("expected.stderr"), &direct.stderr);
        let fleets = documents(&read(case.join("fleet.yaml")));
        let function = run(&[], resource_list(&fleets[0], &fleets)).exits(direct.code);
        assert_eq!(items(&yaml(&function.stdout)["items"]), documents(&direct.stdout), "{}", case.display());
    }
}

/// These values are promised. If this fails, a release would rename or roll every user's runners: do not update it.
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
