#![no_main]

libfuzzer_sys::fuzz_target!(|texts: [&str; 3]| {
    let [a, b, value] = texts;
    let fleet = serde_json::json!({
        "apiVersion": "runnerfleet.dev/v1alpha1",
        "kind": "RunnerFleet",
        "metadata": {"name": "ci"},
        "spec": {
            "arcVersion": "0.15.1",
            "defaults": {"githubConfigSecret": "app", "vars": {"a": a, "b": b}, "annotations": {"value": value}},
            "organizations": {"acme": {"runners": {"small": {}}}},
        },
    });
    let outcome = runner_fleet::render(fleet.to_string().as_bytes());
    assert!(outcome.is_success || outcome.output.is_empty());
});
