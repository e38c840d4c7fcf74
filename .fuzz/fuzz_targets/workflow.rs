#![no_main]

const SETS: &str = "
spec: {runnerScaleSetName: small, runnerScaleSetLabels: [linux], runnerGroup: ci}
---
spec:
  runnerScaleSetName: jobs
  template: {spec: {containers: [{name: runner, env: [{name: ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER, value: 'true'}]}]}}
";

libfuzzer_sys::fuzz_target!(|workflow: &[u8]| {
    let outcome = runner_fleet::fuzzing::check_workflow(SETS, workflow);
    assert!(outcome.is_success || outcome.diagnostics.contains("help:"));
});
