//! The analysis, on stored objects. The end-to-end tests stage the common faults on an API server.

use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::Diagnostics;
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::yaml::{self, Dialect};

use super::{Repairs, examine};
use crate::live::Live;
use crate::snapshot::{Coverage, Snapshot};

const SET: &str = "  name: web\n";
const JUST_DELETED: &str = "  name: web\n  deletionTimestamp: '2026-02-01T11:59:50Z'\n";
const LONG_DELETED: &str = "  name: web\n  deletionTimestamp: '2026-02-01T11:00:00Z'\n";
const PROTECTED: &str = "finalizers: [actions.github.com/cleanup-protection]";

/// Each finding, and the flags that repair it, once `edits` are made to a healthy installation.
#[track_caller]
fn findings(edits: &[(&str, &str)]) -> Vec<String> {
    let edit = |text: String, (from, to): &(&str, &str)| {
        assert!(text.contains(from), "{from}");
        text.replacen(from, to, 1)
    };
    let text = edits.iter().fold(include_str!("healthy.yaml").to_owned(), edit);
    let objects = yaml::parse_file("stored", text.as_bytes(), Dialect::Kustomize, &mut Diagnostics::default()).unwrap();
    let mut snapshot = Snapshot::default();
    for kind in arc::KINDS.into_iter().chain([Kind::DEPLOYMENT, Kind::SECRET, Kind::ROLE, Kind::BINDING, Kind::POD]) {
        snapshot.add_list(kind, "", Coverage::Whole, Vec::new());
    }
    snapshot.extend(objects.into_iter().map(|object| Live::read(object).unwrap()));
    let flags = |repairs| if repairs == Repairs::Safe { " --fix" } else { " --force" };
    let found = examine(&snapshot, &[], "2026-02-01T12:00:00Z".parse().unwrap());
    found
        .iter()
        .map(|finding| {
            format!("{}{}", finding.name(), finding.repair.as_ref().map_or("", |repair| flags(repair.needs)))
        })
        .collect()
}

/// A runner of the set that has a job, and its pod with these further fields.
fn busy_runner(pod_metadata: &str, pod_status: &str) -> String {
    format!(
        "---\n{{apiVersion: actions.github.com/v1alpha1, kind: EphemeralRunner, status: {{jobId: j}}, metadata: \
         {{name: r, namespace: ci, labels: {{actions.github.com/scale-set-name: web}}}}}}\n---\n\
         {{apiVersion: v1, kind: Pod, metadata: {{name: r, namespace: ci, {pod_metadata}}}, status: {{{pod_status}}}}}\n---\n"
    )
}

#[test]
fn a_healthy_installation_has_none() {
    assert_eq!(findings(&[]), [""; 0]);
    assert_eq!(findings(&[("githubConfigSecret: app", "githubConfigSecret: in-vault, vaultConfig: {}")]), [""; 0]);
}

#[test]
fn a_patch_upgrade_leaves_listeners_stale_and_a_minor_one_leaves_them_to_serve() {
    assert_eq!(findings(&[("arc:0.14.2", "arc:0.14.3")]), ["stale-listener --fix"]);
    assert_eq!(findings(&[("arc:0.14.2", "arc:0.15.0")]), ["version-mismatch"]);
}

#[test]
fn an_ephemeral_set_of_0_14_is_retired_once_its_set_and_its_controller_are_0_15() {
    assert_eq!(findings(&[("0.14.2", "0.15.1"); 4]), ["old-ephemeral-set --fix"]);
}

#[test]
fn an_ephemeral_set_that_0_15_never_lets_go_is_freed_once_its_jobs_have_ended() {
    let with_runner = |status: &str| {
        let runner = format!(
            "---\n{{apiVersion: actions.github.com/v1alpha1, kind: EphemeralRunner, status: {status}, metadata: \
             {{name: r, namespace: ci, ownerReferences: [{{kind: EphemeralRunnerSet, name: web-abcde}}]}}}}\n---\n\
             {{apiVersion: v1, kind: Pod, metadata: {{name: r, namespace: ci}}}}\n---\n"
        );
        let deleted = "  name: web-abcde\n  deletionTimestamp: '2026-02-01T11:59:59Z'\n";
        let upgraded = [("0.14.2", "0.15.1"); 4];
        findings(&[&upgraded[..], &[("  name: web-abcde\n", deleted), ("---\n", &runner)]].concat())
    };
    assert_eq!(with_runner("{phase: Running}"), ["stuck-finalizer --fix"]);
    assert_eq!(with_runner("{phase: Pending, jobId: j}"), ["stuck-finalizer"]);
}

#[test]
fn deleting_a_listener_does_not_help_while_its_set_pins_the_old_image() {
    let template = "{spec: {containers: [{name: listener, image: 'arc:0.14.1'}]}}";
    let set = format!("githubConfigSecret: app, listenerTemplate: {template}");
    let listener = format!("template: {template}, autoscalingRunnerSetName");
    assert_eq!(
        findings(&[("githubConfigSecret: app", &set), ("autoscalingRunnerSetName", &listener)]),
        ["stale-listener"]
    );
}

#[test]
fn a_mirrored_controller_image_does_not_make_listeners_stale() {
    let env = "env: [{name: CONTROLLER_MANAGER_CONTAINER_IMAGE, value: 'arc:0.14.2'}], args";
    assert_eq!(findings(&[("arc:0.14.2", "mirror/arc:0.14.2"), ("args", env)]), [""; 0]);
}

#[test]
fn the_older_of_two_listeners_was_left_behind() {
    let older = "---\napiVersion: actions.github.com/v1alpha1\nkind: AutoscalingListener\n\
        metadata: {name: old, namespace: system, creationTimestamp: '2026-01-01T00:00:00Z'}\n\
        spec: {autoscalingRunnerSetName: web, autoscalingRunnerSetNamespace: ci}\n---\n";
    assert_eq!(findings(&[("---\n", older)]), ["orphaned-listener --fix"]);
}

#[test]
fn a_label_that_the_controller_excludes_is_not_stale() {
    let label = ("labels: {", "labels: {example.com/tracking: a, ");
    assert_eq!(findings(&[label]), ["stale-labels --fix"]);
    assert_eq!(findings(&[label, ("args: [", "args: [--exclude-label-propagation-prefix=example.com/, ")]), [""; 0]);
}

#[test]
fn a_binding_for_another_account_is_no_manager_role() {
    assert_eq!(findings(&[("ServiceAccount, name: arc", "ServiceAccount, name: other")]), ["missing-manager-role"]);
}

#[test]
fn a_deletion_is_stuck_when_it_is_slow_or_cannot_finish() {
    assert_eq!(findings(&[(SET, JUST_DELETED)]), [""; 0]);
    assert_eq!(findings(&[(SET, LONG_DELETED)]), ["stuck-terminating"]);
    assert_eq!(
        findings(&[(SET, JUST_DELETED), ("name: app,", "name: other,")]),
        ["missing-secret", "stuck-terminating"]
    );
    assert_eq!(
        findings(&[("{name: ci}", "{name: ci, deletionTimestamp: '2026-02-01T11:00:00Z'}")]),
        ["stuck-terminating"]
    );
    let old = "  name: web-abcde\n  deletionTimestamp: '2026-02-01T11:00:00Z'\n";
    assert_eq!(findings(&[("  name: web-abcde\n", old)]), ["stuck-terminating --fix"]);
}

#[test]
fn a_listener_has_a_minute_to_get_its_pod() {
    let no_pod = ("{name: web-listener, namespace: system}", "{name: other, namespace: system}");
    assert_eq!(findings(&[no_pod]), ["no-listener"]);
    assert_eq!(findings(&[no_pod, ("2026-01-02T00:00:00Z", "2026-02-01T11:59:30Z")]), [""; 0]);
}

#[test]
fn force_is_offered_only_where_no_controller_serves_the_namespace() {
    assert_eq!(
        findings(&[(SET, LONG_DELETED), ("readyReplicas: 1", "readyReplicas: 0")]),
        ["stuck-terminating", "controller-not-ready"]
    );
    assert_eq!(
        findings(&[(SET, LONG_DELETED), ("args: [", "args: [--watch-single-namespace=other, ")]),
        ["stuck-terminating --force"]
    );
}

#[test]
fn a_finalizer_that_alone_keeps_a_needed_secret_is_not_removed() {
    assert_eq!(findings(&[("name: app,", &format!("name: app, {PROTECTED},"))]), ["orphaned-finalizer --fix"]);
    let deleted = format!("name: app, {PROTECTED}, deletionTimestamp: '2026-02-01T11:00:00Z',");
    assert_eq!(findings(&[("name: app,", &deleted)]), ["orphaned-finalizer"]);
}

#[test]
fn nothing_is_forced_over_a_running_job() {
    let with_pod = |phase: &str| {
        let runner = busy_runner("", &format!("phase: {phase}"));
        findings(&[(SET, LONG_DELETED), ("args: [", "args: [--watch-single-namespace=other, "), ("---\n", &runner)])
    };
    assert_eq!(with_pod("Running"), ["stuck-terminating"]);
    assert_eq!(with_pod("Succeeded"), ["stuck-terminating --force"]);
}

#[test]
fn a_listener_whose_ephemeral_set_is_gone_is_replaced() {
    let scaling = |name: &str| {
        findings(&[("autoscalingRunnerSetName", &format!("ephemeralRunnerSetName: {name}, autoscalingRunnerSetName"))])
    };
    assert_eq!(scaling("web-abcde"), [""; 0]);
    assert_eq!(scaling("web-gone"), ["dead-listener --fix"]);
}

#[test]
fn a_busy_runners_pod_is_stuck_five_minutes_after_it_should_have_gone() {
    let with_pod_due_at = |time: &str| {
        let runner = busy_runner(&format!("deletionTimestamp: '{time}'"), "");
        findings(&[("---\n", &runner)])
    };
    assert_eq!(with_pod_due_at("2026-02-01T11:58:00Z"), [""; 0]);
    assert_eq!(with_pod_due_at("2026-02-01T11:50:00Z"), ["stuck-pod"]);
}

#[test]
fn a_listener_that_cannot_start_is_named_with_the_cause() {
    let waiting = "status: {phase: Pending, containerStatuses: [{name: listener, image: i, imageID: '', ready: false,
        restartCount: 0, state: {waiting: {reason: CreateContainerConfigError}}}]}";
    assert_eq!(findings(&[("status: {phase: Running}", waiting)]), ["container-config"]);
    let pending_since = |time: &str| {
        let pod = format!("system, creationTimestamp: '{time}'}}\nstatus: {{phase: Pending}}");
        findings(&[("system}\nstatus: {phase: Running}", &pod)])
    };
    assert_eq!(pending_since("2026-02-01T11:00:00Z"), ["never-started"]);
    assert_eq!(pending_since("2026-02-01T11:59:00Z"), [""; 0]);
}

#[test]
fn an_ephemeral_set_is_orphaned_once_its_set_and_its_controller_are_gone() {
    let found = findings(&[(SET, "  name: other\n"), ("args: [", "args: [--watch-single-namespace=other, ")]);
    assert!(found.contains(&"orphaned-runners --force".to_owned()), "{found:?}");
}
