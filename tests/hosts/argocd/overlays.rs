//! Kustomizations that render last, under Argo CD.

use runner_fleet_support::api::*;
use runner_fleet_support::cluster::secret;
use runner_fleet_support::world::THE_SET;
use runner_fleet_support::*;

use super::application::{Argo, NAME};
use super::installation::Route;
use crate::fleets::*;

super::by_both_routes!(a_generated_secret_is_rotated_under_a_busy_runner, a_skipped_function_prunes_nothing);

fn a_generated_secret_is_rotated_under_a_busy_runner(route: Route) {
    let argo = Argo::start("0.14.2", route, "annotation");
    let commit = |token| {
        argo.write_overlay(&generating(token));
        argo.commit(&argo.fleet(""))
    };
    let revision = commit("first");
    argo.deploy("runners");
    argo.await_synced(&revision);
    argo.settle();
    let (old, job) = (guarded_secret(&argo), argo.start_job("web-small"));

    let revision = commit("second");
    await_other_secret(&argo, &old);
    argo.await_failure("still needs this");
    argo.finish(job);
    argo.await_synced(&revision);
    assert!(!argo.has(&format!("secret {old} -n arc-runners")));
    argo.assert_never_denied();
}

fn a_skipped_function_prunes_nothing(route: Route) {
    let argo = Argo::start("0.14.2", route, "annotation");
    let fleet = whole(&argo, "{}");
    argo.write_overlay("{namespace: arc-runners}");
    argo.install(&fleet);
    let job = argo.start_job("web-small");
    if route == Route::Plugin {
        // This copy names a function, which kustomize skips without `--enable-exec`.
        argo.repository.copy("", "function-config");
    } else {
        argo.write_overlay("{namespace: arc-runners, transformers: []}");
    }
    argo.commit(&fleet);
    argo.await_status("the build has failed", |status| {
        status["conditions"].to_string().contains("function-config/render")
    });
    argo.await_two_comparisons();
    assert!(!is_terminating(&argo.get(THE_SET)));
    argo.finish(job);
}

#[test]
fn the_applications_own_settings_reach_the_fleet() {
    let argo = Argo::start("0.14.2", Route::Plugin, "annotation");
    let revision = argo.commit(&whole(&argo, "{}"));
    let arguments = ["argocd", "application", "--repo", &argo.repository.url, "--path", "runners", "--name", NAME];
    let mut application = run(&arguments, "").objects();
    application[0]["spec"]["source"]["kustomize"] = json!({"namePrefix": "blue-", "commonLabels": {"cost": "ci"},
        "images": [format!("ghcr.io/actions/actions-runner={NEW_IMAGE}")]});
    argo.apply(&application);
    argo.await_synced(&revision);
    argo.settle();
    let pod = argo.pod(&argo.idle_runners("blue-web-small")[0]).unwrap();
    assert_eq!(
        [
            &pod["spec"]["containers"][0]["image"],
            &pod["spec"]["serviceAccountName"],
            &pod["metadata"]["labels"]["cost"]
        ],
        [NEW_IMAGE, "blue-ci-runner", "ci"]
    );
    argo.assert_never_denied();
}

#[test]
fn each_overlay_of_the_company_is_synced_and_healthy() {
    for (overlay, sets) in [("staging", 39), ("production-us", 39), ("production-eu", 38)] {
        let argo = Argo::start("0.14.2", Route::Sidecar, "annotation");
        for folder in ["examples/company", "function-config"] {
            argo.repository.copy("", folder);
        }
        // The example's version and server are not among the test's programs.
        let file = "examples/company/fleet/fleet.yaml";
        let local = format!("    githubServerUrl: '{}'\n    githubConfigSecret:", argo.github.url);
        argo.repository.write(file, read(file).replace("0.15.1", "0.14.2").replace("    githubConfigSecret:", &local));
        let revision = argo.repository.commit();
        if overlay != "staging" {
            let namespaces =
                ["ci-acme", "ci-acme-infra", "ci-acme-mobile", "ci-acme-research", "team-data", "team-web"];
            argo.apply(&namespaces.map(|namespace| secret(namespace, "github-app")));
        }
        argo.deploy(&format!("examples/company/{overlay}"));
        argo.await_synced(&revision);
        assert_eq!(argo.github.state().scale_sets.len(), sets);
        argo.assert_never_denied();
    }
}
