#![no_main]

use std::sync::LazyLock;

const FLEET: &str = "
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.15.1
  defaults: {githubConfigSecret: app, maxRunners: 2, vars: {cpu: 1}}
  profiles:
    large: {containers: {runner: {resources: {limits: {cpu: << vars.cpu >>}}}}}
    root: {pod: {hostPID: true}}
  repositories: {acme/shared: {runners: {platform: {}}}}
  teams:
    web:
      repositories: [acme/web*, acme/shared]
      allow: {profiles: [large], settings: [containers.runner.env, vars.cpu]}
      limits: {maxRunners: 40}
---
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerTeam
metadata: {name: web}
spec:
";

static PLATFORMS_SET: LazyLock<String> = LazyLock::new(|| {
    let output = runner_fleet::render(format!("{FLEET}  repositories: {{}}").as_bytes()).output;
    output.split("---\n").find(|object| object.contains("name: shared-platform\n")).unwrap().to_owned()
});

libfuzzer_sys::fuzz_target!(|spec: &[u8]| {
    let outcome = runner_fleet::render(&[FLEET.as_bytes(), spec].concat());
    // Whatever a team writes, it changes no runner of another's, and gets no profile that it was not allowed.
    assert!(if outcome.is_success { outcome.output.contains(&*PLATFORMS_SET) } else { outcome.output.is_empty() });
    assert!(!outcome.output.contains("\n      hostPID: true\n"));
});
