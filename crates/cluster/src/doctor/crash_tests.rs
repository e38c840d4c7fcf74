//! Crash loops, on series of stored looks. `tests/node/crashes.rs` has real ones.

use jiff::Timestamp;
use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::Kind;
use serde_json::{Value, json};

use super::{Churn, examine_queues};
use crate::live::Live;
use crate::snapshot::{Coverage, Snapshot};

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

/// One of the set `web`, whose UID is made of its name and its birth.
fn object(kind: Kind<'_>, name: &str, birth: i64, status: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "ci", "uid": format!("{name}{birth}"),
        "creationTimestamp": at(birth).to_string(), "labels": {arc::key::SET_NAME: "web"}});
    let spec = json!({"autoscalingRunnerSetName": "web", "autoscalingRunnerSetNamespace": "ci",
        "spec": {"initContainers": [{"name": "dind"}]}});
    json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": metadata, "spec": spec, "status": status})
}

fn pod(name: &str, birth: i64) -> Value {
    object(Kind::POD, name, birth, json!({"phase": "Running"}))
}

/// `objects` beside a set, its listener and its ephemeral set, which were all made at second 0.
fn look(objects: &[Value]) -> Snapshot {
    let owners = [arc::SET, arc::LISTENER, arc::EPHEMERAL_SET].map(|kind| object(kind, "web", 0, json!({})));
    let all =
        owners.iter().chain(objects).map(|json| Live::read(serde_json::from_value(json.clone()).unwrap()).unwrap());
    let mut snapshot = Snapshot::default();
    snapshot.add_list(Kind::POD, "", Coverage::Whole, all.collect());
    snapshot
}

/// The findings after looks at these seconds, and whether it is too early to say.
fn after(looks: &[(i64, &[Value])]) -> (Vec<&'static str>, bool) {
    let mut churn = Churn::default();
    for (second, objects) in looks {
        churn.note(&look(objects), at(*second));
    }
    (churn.findings().iter().map(|finding| finding.name()).collect(), churn.in_doubt().next().is_some())
}

#[test]
fn a_listener_crashes_once_its_second_pod_has_gone_too() {
    let [first, second, third] = [1, 60, 63].map(|birth| [pod("web", birth)]);
    assert_eq!(after(&[(2, &first)]), (vec![], false));
    assert_eq!(after(&[(61, &second)]), (vec![], true));
    assert_eq!(after(&[(61, &second), (80, &second)]), (vec![], false));
    assert_eq!(after(&[(61, &second), (62, &[])]).0, ["listener-crashing"]);
    assert_eq!(after(&[(2, &first), (61, &second)]), (vec![], true));
    assert_eq!(after(&[(2, &first), (61, &second), (64, &third)]).0, ["listener-crashing"]);
}

#[test]
fn runners_crash_if_they_go_one_after_another_without_a_job() {
    let idle = |name, birth| object(arc::RUNNER, name, birth, json!({}));
    let [a, b, c, d] = [("a", 1), ("b", 1), ("c", 10), ("d", 20)].map(|(name, birth)| [idle(name, birth)]);
    assert_eq!(after(&[(2, &a), (11, &c), (21, &d)]).0, ["crashing"]);
    assert_eq!(after(&[(2, &a), (11, &[])]), (vec![], true));
    assert_eq!(after(&[(2, &a), (11, &[]), (30, &[])]), (vec![], false));
    // A drain takes all that are there.
    assert_eq!(after(&[(2, &[idle("a", 1), idle("b", 1)]), (3, &b), (11, &c)]), (vec![], true));
    let busy = object(arc::RUNNER, "c", 10, json!({"jobId": "1"}));
    assert_eq!(after(&[(2, &a), (11, &c), (12, &[busy]), (21, &d)]).0, [""; 0]);
}

#[test]
fn failures_count_until_a_pod_has_lived_for_a_while() {
    let found = |failures: Value, pods: &[Value]| {
        let runner = object(arc::RUNNER, "a", 1, json!({"failures": failures}));
        let findings = examine_queues(&look(&[&[pod("web", 1), runner], pods].concat()), at(100));
        let crashes = findings.into_iter().find(|finding| finding.name() == "crashing");
        crashes.map(|finding| (finding.is_fault, finding.stops_service, finding.message.text().contains("`dind`")))
    };
    let twice = json!({"one": "then", "two": "now"});
    assert_eq!(found(twice.clone(), &[]), Some((true, true, true)));
    assert_eq!(found(twice.clone(), &[pod("a", 95)]), Some((true, true, true)));
    assert_eq!(found(twice, &[pod("a", 20)]), None);
    assert_eq!(found(json!({"one": "then"}), &[]), Some((false, false, true)));
}

#[test]
fn a_listener_without_a_pod_is_starting_for_its_first_minute() {
    let names = |second| examine_queues(&look(&[]), at(second)).iter().map(|found| found.name()).collect::<Vec<_>>();
    assert!(names(30).contains(&"listener-starting") && names(90).contains(&"no-listener"));
}
