//! The labels and annotations of the fleet itself, which kustomize and kpt set.

use runner_fleet_support::*;

const PODS: &str = "controller: {install: true}, defaults: {containerMode: kubernetes}";

fn with_metadata(metadata: &str) -> Run {
    let mut fleet = fleet(&format!("{{{PODS}}}"));
    merge(&mut fleet["metadata"], &yaml(metadata));
    run(&["render", "-"], to_yaml(&fleet))
}

#[test]
fn they_mean_what_those_of_the_spec_do_and_reach_claims() {
    let both = "labels: {cost: ci, app.kubernetes.io/managed-by: mine}, annotations: {owner: me}";
    let rendered = with_metadata(&format!("{{{both}}}")).ok();
    assert_eq!(rendered.stdout, render(&format!("{{{PODS}, {both}}}")).ok().stdout);
    let objects = rendered.objects();
    let volumes = &find(&objects, SET, "web-small")["spec"]["template"]["spec"]["volumes"];
    let claim = &named(volumes, "work")["ephemeral"]["volumeClaimTemplate"]["metadata"];
    assert_eq!([&claim["labels"]["cost"], &claim["annotations"]["owner"]], ["ci", "me"]);
}

#[test]
fn those_of_the_hosts_stay_behind() {
    let hosts = "{annotations: {config.kubernetes.io/local-config: 'true', config.kubernetes.io/function: x, \
        internal.config.kubernetes.io/path: a.yaml, argocd.argoproj.io/tracking-id: x}}";
    assert_eq!(with_metadata(hosts).ok().stdout, with_metadata("{}").ok().stdout);
}

#[test]
fn the_label_for_which_arc_deletes_a_set_is_refused() {
    with_metadata("{labels: {app.kubernetes.io/version: 1.4.0}}").refused(&["reserved-key", "metadata.labels"]);
}
