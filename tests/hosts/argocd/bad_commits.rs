//! A bad commit never blocks its repair or its revert.

use runner_fleet_support::*;

use super::application::{Argo, NAME};
use super::installation::Route;
use crate::fleets::*;

super::by_both_routes!(a_missing_secret, a_refused_object_and_a_fleet_that_does_not_render);

/// The server refuses it for its port, which is only found out when it is applied.
const REFUSED: &str =
    "{defaults: {objects: {bad: {apiVersion: v1, kind: Service, metadata: {name: bad}, spec: {ports: [{port: 0}]}}}}}";

/// A new set that the controller cannot register, and a renamed account, whose pruning waits for every set's health.
fn stalling(fleet: &Value) -> Value {
    let fleet = with_account(fleet, "renamed");
    edited(&fleet, "{repositories: {acme/web: {runners: {extra: {githubConfigSecret: missing}}}}}")
}

fn a_missing_secret(route: Route) {
    let argo = Argo::start("0.14.2", route, "annotation");
    let fleet = whole(&argo, "{}");
    argo.install(&fleet);
    let job = argo.start_job("web-small");

    // A set that was running keeps its phase, so this sync ends.
    argo.commit(&edited(&fleet, "{defaults: {githubConfigSecret: missing}}"));
    argo.until("status says so", || argo.tool("status").stdout.contains("missing"));
    let revision = argo.revert();
    await_runner(&argo, SECRET, "github-app");
    argo.await_synced(&revision);

    let bad = stalling(&fleet);
    argo.commit(&bad);
    argo.await_failure("waiting for healthy state of actions.github.com/AutoscalingRunnerSet/web-extra");
    let revision = match route {
        Route::Plugin => argo.revert(),
        Route::Sidecar => argo
            .commit(&edited(&bad, "{repositories: {acme/web: {runners: {extra: {githubConfigSecret: github-app}}}}}")),
    };
    argo.await_status("it syncs the next commit", |status| {
        status["operationState"]["syncResult"]["revision"] == *revision
    });
    argo.finish(job);
    argo.await_synced(&revision);
    argo.settle();
    assert_eq!(argo.github.state().scale_sets.len(), if route == Route::Plugin { 1 } else { 2 });
}

fn a_refused_object_and_a_fleet_that_does_not_render(route: Route) {
    let argo = Argo::start("0.14.2", route, "annotation");
    let fleet = whole(&argo, "{}");
    argo.install(&fleet);
    let job = argo.start_job("web-small");

    argo.commit(&edited(&fleet, REFUSED));
    argo.await_failure("is invalid");
    argo.await_synced(&argo.revert());

    argo.commit(&edited(&fleet, "{defaults: {minRunner: 2}}"));
    argo.await_status("it shows our message", |status| {
        status["conditions"].to_string().contains("unknown field `minRunner`")
    });
    argo.await_synced(&argo.commit(&with_image(&fleet)));
    await_runner(&argo, IMAGE, NEW_IMAGE);
    argo.finish(job);
}

#[test]
fn the_changelog_frees_an_application_of_an_earlier_release() {
    let argo = Argo::start("0.14.2", Route::Plugin, "annotation");
    let fleet = whole(&argo, "{}");
    argo.install(&fleet);
    let released = json!({"refresh": null, "limit": 40, "backoff": {"duration": "15s", "maxDuration": "10m"}});
    argo.patch(&format!("application {NAME} -n argocd"), &json!({"spec": {"syncPolicy": {"retry": released}}}));
    let bad = argo.commit(&edited(&fleet, REFUSED));
    argo.await_failure("is invalid");
    let revision = argo.commit(&with_image(&fleet));
    let attempts = argo.status()["operationState"]["retryCount"].as_u64();
    argo.await_status("it has tried again", |status| {
        status["operationState"]["retryCount"].as_u64() > attempts.max(Some(1))
    });
    assert_eq!(argo.status()["operationState"]["syncResult"]["revision"], *bad);

    let page = read("CHANGELOG.md");
    argo.create(NAME, "--path runners");
    argo.shell(code_blocks(&page).iter().find(|(_, script)| script.contains("Terminating")).unwrap().1).ok();
    argo.await_synced(&revision);
    await_runner(&argo, IMAGE, NEW_IMAGE);
}
