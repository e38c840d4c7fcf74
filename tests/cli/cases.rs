//! A folder for each case: `fleet.yaml`, and the `expected.yaml` and `expected.stderr` that it gives.

use runner_fleet_support::*;

#[test]
fn each_case_gives_its_stored_output_both_ways() {
    let cases = folders(&root().join("tests/cases"));
    assert!(cases.len() >= 5);
    for case in cases {
        let direct = Run::of(command(binary()).args(["render", "fleet.yaml"]).current_dir(&case), "");
        assert_stored(case.join("expected.yaml"), &direct.stdout);
        assert_stored(case.join("expected.stderr"), &direct.stderr);
        let fleets = documents(&read(case.join("fleet.yaml")));
        let function = run(&[], resource_list(&fleets[0], &fleets)).exits(direct.code);
        assert_eq!(items(&yaml(&function.stdout)["items"]), documents(&direct.stdout), "{}", case.display());
    }
}
