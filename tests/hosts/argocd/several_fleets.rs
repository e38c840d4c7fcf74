//! Several fleets beside one controller, each with an Application of its own.

use runner_fleet_support::*;

use super::application::{Argo, is_synced};
use super::installation::Route;
use crate::fleets::*;

#[test]
fn of_two_applications_whose_fleets_have_one_name_one_is_deleted() {
    let argo = Argo::start("0.14.2", Route::Sidecar, "annotation");
    install_bare_controller(&argo);
    for team in ["a", "b"] {
        let fleet = tenant(&argo, &format!("{{defaults: {{namespace: team-{team}, name: {team}, runsOn: {team}}}}}"));
        argo.repository.write(&format!("{team}/fleet.yaml"), to_yaml(&fleet));
    }
    argo.repository.commit();
    for team in ["a", "b"] {
        argo.create(team, &format!("--path {team} --sidecar"));
    }
    argo.until("both are synced", || ["a", "b"].iter().all(|team| is_synced(&argo.status_of(team))));
    argo.settle();
    argo.kubectl("create secret generic mine -n team-a").ok();
    let jobs = ["a", "b"].map(|set| argo.start_job(set));
    let guard = argo.names("validatingadmissionpolicies");

    argo.kubectl("delete application a -n argocd --wait=false").ok();
    argo.until("its set drains", || argo.children("ephemeralrunnersets", "a").is_empty());
    let [of_a, of_b] = jobs;
    argo.finish(of_a);
    argo.until("the Application has gone", || argo.status_of("a").is_null());

    let left = argo.names("validatingadmissionpolicies");
    assert_eq!(left.len() * 2, guard.len());
    assert!(left.iter().all(|name| name.ends_with(".team-b")), "{left:?}");
    assert!(argo.guards("secret github-app -n team-b") && argo.guards("role ci-manager -n team-b"));
    assert!(is_synced(&argo.status_of("b")) && argo.has("secret mine -n team-a"));
    assert_eq!(argo.github.state().scale_sets.len(), 1);
    argo.finish(of_b);
}

#[test]
fn the_last_runner_of_a_namespace_goes_and_the_namespace_stays() {
    let argo = Argo::start("0.14.2", Route::Sidecar, "annotation");
    install_bare_controller(&argo);
    let fleet = tenant(&argo, EXTRA_ELSEWHERE);
    argo.install(&fleet);
    let job = start_job_elsewhere(&argo);
    let revision = argo.commit(&with_extra(&fleet, false));
    finish_job_elsewhere(&argo, job);
    argo.await_synced(&revision);
    assert_only_the_users_own_is_left_elsewhere(&argo);
}
