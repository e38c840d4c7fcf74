#![no_main]

libfuzzer_sys::fuzz_target!(|path: &str| {
    let runner = serde_json::json!({"githubConfigSecret": "app", "containerMode": "dind", "unset": [path]});
    let spec = serde_json::json!({"arcVersion": "0.14.2", "organizations": {"acme": {"runners": {"a": runner}}}});
    let fleet = serde_json::json!({
        "apiVersion": "runnerfleet.dev/v1alpha1", "kind": "RunnerFleet", "metadata": {"name": "ci"}, "spec": spec,
    });
    let outcome = runner_fleet::render(fleet.to_string().as_bytes());
    assert!(outcome.is_success || outcome.output.is_empty());
});
