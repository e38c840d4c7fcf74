//! The manual's table of health, as Argo CD shows it.

use runner_fleet_support::world::OUTDATED;
use runner_fleet_support::*;

use super::application::{Argo, NAME};
use super::installation::Route;
use crate::fleets::*;

super::by_both_routes!(each_kind_has_its_health);

fn each_kind_has_its_health(route: Route) {
    let argo = Argo::start("0.14.2", route, "annotation");
    argo.serve(&[("actions.summerwind.dev", "Runner")]);
    argo.repository.write(
        "legacy/runner.yaml",
        "{apiVersion: actions.summerwind.dev/v1, kind: Runner, metadata: {name: old, namespace: default}}",
    );
    argo.install(&whole(&argo, "{}"));
    let has_health =
        |health: &str| argo.await_status(&format!("it is {health}"), |status| status["health"]["status"] == health);
    argo.await_node(NAME, "EphemeralRunner", "Healthy", "Running");

    argo.create("legacy", "--path legacy");
    argo.await_node("legacy", "Runner", "Progressing", "Waiting");
    for (status, health) in
        [("{phase: Running, ready: true, message: Running}", "Healthy"), ("{phase: Failed, message: why}", "Degraded")]
    {
        let status = yaml(status);
        argo.patch("runner old -n default", &json!({"status": status}));
        argo.await_node("legacy", "Runner", health, text(&status["message"]));
    }

    // The controller fails a runner whose pod the server refuses.
    argo.kubectl("label namespace arc-runners pod-security.kubernetes.io/enforce=restricted").ok();
    argo.kubectl("delete pods --all -n arc-runners").ok();
    argo.await_node(NAME, "EphemeralRunner", "Degraded", "PodSecurity");
    // ARC copies the counts to the set only when their sum changes.
    argo.await_node(NAME, "EphemeralRunnerSet", "Degraded", "1 failed");
    argo.kubectl("label namespace arc-runners pod-security.kubernetes.io/enforce-").ok();
    argo.folder.write("fleet.yaml", to_yaml(&whole(&argo, "{}")));
    argo.tool("restart fleet.yaml --yes").ok();
    argo.settle();
    argo.await_node(NAME, "EphemeralRunnerSet", "Healthy", "0 failed");

    argo.exit(&argo.pod(&argo.idle_runners("web-small")[0]).unwrap(), OUTDATED);
    argo.await_node(NAME, SET, "Degraded", "Outdated");
    has_health("Degraded");
    let revision = argo.commit(&with_image(&whole(&argo, "{}")));
    await_runner(&argo, IMAGE, NEW_IMAGE);
    argo.await_synced(&revision);
}

/// Before 0.14 a set has no phase, and one that is idle may have no status.
#[test]
fn a_set_that_github_has_not_registered_is_never_healthy() {
    let argo = Argo::start("0.13.1", Route::Plugin, "annotation");
    argo.commit(&argo.fleet(""));
    argo.create(NAME, "--path runners");
    argo.await_node(NAME, SET, "Progressing", "register");
    argo.await_status("it is Degraded", |status| status["health"]["status"] == "Degraded");
    argo.apply(&[cluster::secret("arc-runners", "github-app")]);
    argo.await_status("it is Healthy", |status| status["health"]["status"] == "Healthy");
}
