//! A fleet's life under Argo CD: the first sync, changes, upgrades and deletion.

use runner_fleet_support::api::*;
use runner_fleet_support::cluster::writes;
use runner_fleet_support::*;

use super::application::{Argo, NAME, is_synced};
use super::installation::Route;
use crate::fleets::*;

super::by_both_routes!(tracked_by_annotation, tracked_by_label, each_change_is_one_commit, each_upgrade_is_one_commit);

fn tracked_by_annotation(route: Route) {
    syncs_once_and_goes_clean(&Argo::start("0.14.2", route, "annotation"));
}

/// Before 0.14 another means keeps the listener from being pruned, so one route takes each.
fn tracked_by_label(route: Route) {
    syncs_once_and_goes_clean(&Argo::start(if route == Route::Plugin { "0.14.2" } else { "0.13.1" }, route, "label"));
}

fn syncs_once_and_goes_clean(argo: &Argo) {
    argo.install(&whole(
        argo,
        "{defaults: {containerMode: kubernetes, containerDefaults: {resources: {limits: {cpu: 0.5, memory: 1024Mi}}}}}",
    ));
    let job = argo.start_job("web-small");
    let first_sync = argo.status()["operationState"]["finishedAt"].take();
    let requests = argo.requests_of(|| argo.await_two_comparisons());
    let by_argo = Vec::from_iter(
        requests.into_iter().filter(|event| event["user"]["username"] == "admin" && event["verb"] != "watch"),
    );
    assert_eq!(
        Vec::from_iter(writes(&by_argo).into_iter().filter(|uri| !uri.contains("/namespaces/argocd/"))),
        [""; 0]
    );
    assert!(is_synced(&argo.status()));
    assert_eq!(argo.status()["operationState"]["finishedAt"], first_sync);

    argo.kubectl(&format!("delete application {NAME} -n argocd --wait=false")).ok();
    argo.until("the set drains", || argo.api.list(ARC, "ephemeralrunnersets").iter().all(is_terminating));
    argo.until("the idle runner has gone", || argo.api.list(ARC, "ephemeralrunners").len() == 1);
    assert!(argo.has("rolebinding ci-kube-mode -n arc-runners"));
    argo.finish(job);
    argo.await_status("the Application has gone", Value::is_null);
    argo.assert_clean();
    assert_eq!(argo.names("validatingadmissionpolicies"), [""; 0]);
}

fn each_change_is_one_commit(route: Route) {
    let argo = Argo::start("0.14.2", route, "annotation");
    let fleet = with_extra(&whole(&argo, "{}"), true);
    argo.install(&fleet);
    let (job, extra) = (argo.start_job("web-small"), argo.start_job("web-extra"));

    let fleet = with_extra(&fleet, false);
    argo.commit(&fleet);
    argo.until("the removed runner drains", || argo.children("ephemeralrunnersets", "web-extra").is_empty());
    // Its job holds up no later commit.
    let fleet = with_image(&fleet);
    let revision = argo.commit(&fleet);
    await_runner(&argo, IMAGE, NEW_IMAGE);
    argo.finish(extra);
    argo.await_synced(&revision);
    assert_eq!(argo.github.state().scale_sets.len(), 1);

    let fleet = with_secret(&fleet, "renamed");
    argo.commit(&fleet);
    await_runner(&argo, SECRET, "renamed");
    argo.await_failure("still needs this");
    // Nor does a prune that the guard refuses.
    let revision = argo.commit(&with_account(&fleet, "renamed"));
    await_runner(&argo, ACCOUNT, "renamed");
    argo.finish(job);
    argo.await_synced(&revision);
    assert!(!argo.has("secret github-app -n arc-runners") && !argo.has("serviceaccount ci-runner -n arc-runners"));
    argo.assert_never_denied();
}

fn each_upgrade_is_one_commit(route: Route) {
    let argo = Argo::start("0.13.1", route, "annotation");
    let fleet = whole(&argo, "{}");
    argo.add_crds(&fleet);
    argo.install(&fleet);
    argo.create("arc-crds", "--path crds");
    let (job, set) = (argo.start_job("web-small"), argo.api.list(ARC, "autoscalingrunnersets").remove(0));
    for version in ["0.14.1", "0.14.2"] {
        let fleet = edited(&fleet, &format!("{{arcVersion: {version}}}"));
        argo.add_crds(&fleet);
        let revision = argo.commit(&fleet);
        await_version(&argo, version);
        argo.await_synced(&revision);
        argo.until("the CRDs are synced", || {
            let status = argo.status_of("arc-crds");
            is_synced(&status) && status["sync"]["revision"] == *revision
        });
    }
    assert_eq!(uid(&argo.api.list(ARC, "autoscalingrunnersets")[0]), uid(&set));
    argo.finish(job);
    argo.assert_never_denied();
}

#[test]
fn a_claim_that_waits_for_its_first_pod_does_not_hold_up_the_sets() {
    let argo = Argo::start("0.14.2", Route::Plugin, "annotation");
    argo.commit(&with_claim(&whole(&argo, "{}")));
    argo.create(NAME, "--path runners");
    argo.await_status("the sync has ended", |status| status["operationState"]["phase"] == "Succeeded");
    await_runner(&argo, SECRET, "github-app");
}
