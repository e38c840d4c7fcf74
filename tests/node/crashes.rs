//! ARC hides a crash loop behind new pods, and each command names it all the same.

use runner_fleet_support::api::ARC;
use runner_fleet_support::*;

use crate::actions::SHORT_LIVED;
use crate::machine::AGENT_IMAGE;
use crate::scenario::*;

#[track_caller]
fn is_seen(name: &str, spec: &str, words: [&str; 2]) -> Scenario {
    let scenario = Scenario::prepare(name, &yaml(spec));
    scenario.tool("apply --yes --wait --timeout 6m").exits(1).prints(&["waiting cannot help", words[0]]);
    // A look may also catch the pod that has just exited, and then has other words.
    for command in ["status", "doctor"] {
        scenario.until(command, || {
            let said = scenario.tool(command).stdout;
            words.iter().all(|word| said.contains(word))
        });
    }
    scenario
}

#[test]
fn a_daemon_that_crashes_also_by_the_agent_from_our_image() {
    let spec = format!(
        "{{agent: {{image: '{AGENT_IMAGE}'}}, defaults: {{minRunners: 1, containerMode: dind,
          containers: {{dind: {{command: [sh, -c, 'exit 3']}}}}}}}}"
    );
    let scenario = is_seen("crashing-daemon", &spec, ["crashing: ", "`dind`"]);
    scenario.cluster.kubectl("create job agent --from=cronjob/crashing-daemon-agent -n arc-systems").ok();
    scenario.cluster.kubectl("wait job/agent -n arc-systems --for=condition=Complete --timeout=4m").ok();
    let sets = scenario.list(ARC, "autoscalingrunnersets");
    assert!(text(&sets[0]["metadata"]["annotations"]["runnerfleet.dev/findings"]).contains("crashing: "), "{sets:?}");
}

/// `run.sh` turns this code into 0.
#[test]
fn a_runner_that_exits() {
    let spec = "{defaults: {minRunners: 1, containers: {runner: {env: {EXITS_WITH: '1'}}}}}";
    is_seen("exiting-runner", spec, ["crashing: ", "each runner exits"]);
}

#[test]
fn a_listener_that_never_lives_long() {
    is_seen("short-listener", &format!("{{defaults: {{runsOn: {SHORT_LIVED}}}}}"), ["listener-crashing: ", "exits"]);
}
