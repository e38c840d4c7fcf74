//! What the agent writes, as Argo CD sees it.

use runner_fleet_support::agent::*;
use runner_fleet_support::api::*;
use runner_fleet_support::*;

use super::application::{Argo, NAME, is_synced};
use super::installation::Route;
use crate::fleets::*;

#[test]
fn a_scheduled_minimum_is_no_drift_and_outlasts_a_sync() {
    let argo = Argo::start("0.14.2", Route::Sidecar, "annotation");
    let fleet = whole(&argo, SCHEDULED);
    argo.install(&fleet);
    let last_sync = argo.status()["operationState"]["finishedAt"].take();
    argo.run_agent(&[BY_DAY]).ok();
    argo.settle();
    let job = argo.start_job("web-small");
    argo.await_two_comparisons();
    assert!(is_synced(&argo.status()) && argo.status()["operationState"]["finishedAt"] == last_sync);

    argo.await_synced(&argo.commit(&with_image(&fleet)));
    assert_eq!(argo.minimum("web-small"), Some(3));
    argo.await_synced(&argo.commit(&whole(&argo, "{defaults: {minRunners: 2}}")));
    assert!(argo.minimum("web-small") == Some(2) && !argo.has("cronjob ci-agent -n arc-systems"));
    argo.finish(job);
}

#[test]
fn a_listener_that_cannot_run_is_degraded_until_it_is_mended_or_the_finding_is_stale() {
    let argo = Argo::start("0.14.2", Route::Plugin, "annotation");
    let fleet = whole(&argo, "{agent: {image: registry.example.com/runner-fleet:1}}");
    argo.install(&fleet);
    let has_health =
        |health: &str| argo.await_status(&format!("it is {health}"), |status| status["health"]["status"] == health);
    let listener_pod = || argo.api.get(&path(CORE, "pods", &argo.children("autoscalinglisteners", "web-small").pop()?));
    let set_status = |status: Value| {
        argo.api.send(
            "PATCH",
            &format!("{}/status", path(CORE, "pods", &listener_pod().unwrap())),
            &json!({"status": status}),
        )
    };
    let unschedulable = json!({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "full"}]});
    let record = |status: Value, health: &str| {
        set_status(status);
        argo.run_agent(&[]).ok();
        has_health(health);
    };

    // Without the agent's word, Argo CD cannot see it.
    let revision = argo.commit(&edited(&fleet, "{defaults: {listener: {pod: {nodeSelector: {pool: none}}}}}"));
    argo.until("the listener's pod cannot start", || {
        listener_pod().is_some_and(|pod| pod["spec"]["nodeSelector"]["pool"] == "none")
    });
    argo.await_synced(&revision);
    record(unschedulable.clone(), "Degraded");
    argo.await_node(NAME, SET, "Degraded", "for its listener, no node can take the pod: full");
    record(json!({"conditions": []}), "Healthy");

    record(unschedulable.clone(), "Degraded");
    let expired = json!({"metadata": {"annotations": {"runnerfleet.dev/findings-expire": "2020-01-01T00:00:00Z"}}});
    argo.patch(world::THE_SET, &expired);
    has_health("Healthy");

    // The repair prunes an account, which waits for the set's health. The agent does not run again.
    record(unschedulable, "Degraded");
    argo.await_synced(&argo.commit(&with_account(&fleet, "renamed")));
}
