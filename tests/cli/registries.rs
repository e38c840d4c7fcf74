//! `spec.registries`.

use std::collections::BTreeSet;

use runner_fleet_support::*;

const EVERY_USE: &str =
    "controller: {install: true}, agent: {image: 'example.com/runner-fleet:1'}, defaults: {runners: {
    docker: {containerMode: dind, initContainers: {warm: {image: 'localhost:5000/warm:1'}}},
    pods: {containerMode: kubernetes, job: {containers: {cache: {image: 'bitnami/redis:7'}}}}}}";

/// Each word with a tag, in a field, a variable or a job template.
fn images(registries: &str) -> BTreeSet<String> {
    let output = render(&format!("{{registries: {registries}, {EVERY_USE}}}")).ok().stdout;
    let lines = output.lines().filter_map(|line| line.split_once("image: ").or_else(|| line.split_once("value: ")));
    lines
        .map(|(_, value)| value.trim_matches('"').to_owned())
        .filter(|value| value.contains(':') && !value.contains("//"))
        .collect()
}

#[test]
fn every_image_of_a_registry_comes_from_its_mirror() {
    let mirrored =
        images("{docker.io: m.example.com/hub, ghcr.io: m.example.com/ghcr, 'localhost:5000': m.example.com}");
    let expected = [
        "example.com/runner-fleet:1",
        "m.example.com/ghcr/actions/actions-runner:latest",
        "m.example.com/ghcr/actions/gha-runner-scale-set-controller:0.14.2",
        "m.example.com/hub/bitnami/redis:7",
        "m.example.com/hub/library/docker:dind",
        "m.example.com/warm:1",
    ];
    assert_eq!(Vec::from_iter(mirrored), expected);
}

#[test]
fn an_image_is_mirrored_once() {
    let mirrored = images("{ghcr.io: example.com/ghcr, example.com: m.example.com}");
    assert!(mirrored.contains("example.com/ghcr/actions/actions-runner:latest"), "{mirrored:?}");
    assert!(mirrored.contains("m.example.com/runner-fleet:1"), "{mirrored:?}");
}

#[test]
fn what_is_no_registry_or_no_mirror_is_refused() {
    for registries in ["{docker: m.example.com}", "{ghcr.io: 'https://m.example.com'}", "{ghcr.io: ''}"] {
        render(&format!("{{registries: {registries}}}")).refused(&["spec.registries"]);
    }
}
