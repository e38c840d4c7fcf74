//! The agent and `apply` with schedules, on the API server.

use runner_fleet_support::agent::*;
use runner_fleet_support::cluster::{Cluster, eventually, writes};
use runner_fleet_support::proxy::Verdict;
use runner_fleet_support::*;

use crate::arc;

const THE_SET: &str = "autoscalingrunnerset web-small -n arc-runners";
const LISTENER: &str = "autoscalinglistener web-small-listener -n arc-systems";

fn scheduled(spec: &str) -> Value {
    let mut fleet = fleet(SCHEDULED);
    merge(&mut fleet["spec"], &yaml("{createNamespaces: true, controller: {install: true}}"));
    merge(&mut fleet["spec"], &yaml(spec));
    fleet
}

/// With a window that is open at any time at which a test may run.
fn always(minimum: u8, settings: &str) -> Value {
    scheduled(&format!(
        "{{defaults: {{schedule: {{windows: {{office: {{to: '07:00', minRunners: {minimum}}}}}}}, {settings}}}}}"
    ))
}

/// Applies it, and waits until the agent's rights are in force.
fn install(cluster: &Cluster, fleet: &Value) -> Vec<Value> {
    let objects = cluster.apply_fleet("fleet.yaml", fleet);
    for place in ["autoscalingrunnersets -n arc-runners", "autoscalinglisteners -n arc-systems"] {
        eventually("it has its rights", || cluster.kubectl(&format!("get {place} --as={AGENT}")).code == 0);
    }
    objects
}

fn recorded(cluster: &Cluster, key: &str) -> String {
    text(&cluster.get(THE_SET)["metadata"]["annotations"][format!("runnerfleet.dev/{key}")]).to_owned()
}

fn reasons(cluster: &Cluster) -> Vec<String> {
    let events = cluster.get("events -n arc-runners");
    let mut reasons = Vec::from_iter(items(&events["items"]).iter().map(|event| text(&event["reason"]).to_owned()));
    reasons.sort();
    reasons
}

#[track_caller]
fn assert_writes_nothing(cluster: &Cluster, flags: &[&str]) {
    let requests = cluster.requests_of(|| drop(cluster.run_agent(flags).ok()));
    let own = Vec::from_iter(requests.into_iter().filter(|event| event["user"]["username"] == AGENT));
    assert_eq!((own.len() > 5, writes(&own)), (true, Vec::new()));
}

/// The controller's part, with a listener whose pod has this status.
fn with_listener_pod(cluster: &Cluster, objects: &[Value], status: &Value) {
    if !cluster.has(LISTENER) {
        arc::reconcile(cluster, objects);
        cluster.patch(
            "deployment arc-gha-rs-controller -n arc-systems --subresource=status",
            &json!({"status": {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1, "updatedReplicas": 1}}),
        );
        cluster.kubectl(&format!("run web-small-listener -n arc-systems --image={}", arc::IMAGE)).ok();
    }
    cluster.patch("pod web-small-listener -n arc-systems --subresource=status", &json!({"status": status}));
}

fn running() -> Value {
    json!({"phase": "Running", "conditions": []})
}

#[test]
fn it_sets_what_is_due_and_no_apply_undoes_that() {
    let cluster = Cluster::start();
    let objects = install(&cluster, &scheduled("{}"));
    with_listener_pod(&cluster, &objects, &running());
    cluster.tool(&format!("agent fleet.yaml {BY_DAY}")).ok().prints(&["minimum set to 3", "add --yes"]);
    assert_eq!(cluster.minimum("web-small"), None);
    for (time, minimum) in [(BY_DAY, 3), (AT_NIGHT, 1), (BY_DAY, 3)] {
        cluster.run_agent(&[time]).ok();
        cluster.apply(&objects);
        assert_eq!(cluster.minimum("web-small"), Some(minimum));
        assert_writes_nothing(&cluster, &[time]);
    }
    assert_eq!(reasons(&cluster), ["MinimumChanged"; 3]);
    cluster.tool("plan --live fleet.yaml").ok().prints(&["1 unchanged"]);

    install(&cluster, &scheduled("{defaults: {maxRunners: 2, schedule: {windows: {office: {minRunners: 2}}}}}"));
    cluster.tool("status").ok().prints(&["minimum-above-maximum"]);
    cluster.run_agent(&[BY_DAY]).ok();
    assert_eq!((cluster.minimum("web-small"), recorded(&cluster, "findings")), (Some(2), String::new()));
    // Also where someone has lowered it by hand, below what the schedule says.
    cluster.patch(THE_SET, &json!({"spec": {"maxRunners": 1}}));
    cluster.run_agent(&[BY_DAY]).ok();
    assert_eq!(cluster.minimum("web-small"), Some(1));

    install(&cluster, &scheduled("{overrides: {unset: [schedule, minRunners]}}"));
    cluster.tool("status").ok().prints(&["leftover-minimum"]);
    cluster.run_agent(&[]).ok();
    assert_eq!(cluster.minimum("web-small"), None);
    assert_writes_nothing(&cluster, &[]);
}

#[test]
fn apply_sets_the_minimum_with_no_gap_and_never_above_the_maximum() {
    let cluster = Cluster::start();
    let unscheduled =
        |settings: &str| scheduled(&format!("{{overrides: {{unset: [schedule, minRunners], {settings}}}}}"));
    let mut before = None;
    for (fleet, minimum) in [
        (always(3, ""), Some(3)),
        (unscheduled("minRunners: 3"), Some(3)),
        (always(3, "maxRunners: 4"), Some(3)),
        (always(9, "maxRunners: 9"), Some(9)),
        (always(2, "maxRunners: 2"), Some(2)),
        (always(2, "paused: true"), Some(0)),
        (always(2, ""), Some(2)),
        (unscheduled(""), None),
    ] {
        cluster.folder.write("fleet.yaml", to_yaml(&fleet));
        let api = api::Api::new(&cluster.url, "system");
        let mut seen = Vec::new();
        let (run, _) = cluster.tool_through("apply fleet.yaml --yes", |_, _| {
            seen.extend(
                api.list(api::ARC, "autoscalingrunnersets")
                    .iter()
                    .map(|set| ["minRunners", "maxRunners"].map(|field| set["spec"][field].as_u64())),
            );
            Verdict::Pass
        });
        assert!(!run.ok().stdout.contains("has changed since"));
        assert_eq!(cluster.minimum("web-small"), minimum);
        assert!(seen.iter().all(|[least, most]| most.is_none() || least <= most), "{seen:?}");
        assert!(seen.iter().all(|[least, _]| *least >= minimum.min(before)), "{seen:?}");
        cluster.tool("apply fleet.yaml --yes --adopt").ok().prints(&["up to date"]);
        before = minimum;
    }
    cluster.tool_apply(&always(2, ""), "--yes").ok();
    cluster.patch(THE_SET, &json!({"spec": {"minRunners": 7}}));
    cluster.tool("apply fleet.yaml --yes").ok().prints(&["spec.minRunners: 7 -> 2", "Applied 1"]);
    cluster.tool("teardown fleet.yaml --yes").ok();
    assert_eq!(cluster.names("cronjobs,roles,validatingadmissionpolicies"), [""; 0]);
}

#[test]
fn its_account_can_do_nothing_else() {
    let cluster = Cluster::start();
    let mut neighbour = fleet("{defaults: {name: neighbour, runsOn: neighbour}}");
    neighbour["metadata"]["name"] = json!("neighbour");
    let others =
        [cluster.apply_fleet("neighbour.yaml", &neighbour), cluster.apply_fleet("tenant.yaml", &arc::tenant())]
            .concat();
    arc::reconcile(&cluster, &others[..others.iter().position(|own| own["kind"] == SET).unwrap() + 1]);
    let objects = install(&cluster, &scheduled("{}"));
    with_listener_pod(&cluster, &objects, &running());
    let attempt = |line: &str| cluster.kubectl(&format!("{line} --as={AGENT}"));
    let patch =
        |what: &str, patch: &str| attempt(&format!("patch {what} --type=merge --dry-run=server -p {}", yaml(patch)));
    eventually("the policy acts", || patch(THE_SET, "{spec: {maxRunners: 9}}").code != 0);

    patch(THE_SET, "{spec: {minRunners: 2}, metadata: {annotations: {runnerfleet.dev/findings: a}}}").ok();
    for change in [
        "{spec: {githubConfigSecret: other}}",
        "{spec: {runnerScaleSetName: null}}",
        "{spec: {template: {spec: {hostPID: true}}}}",
        "{metadata: {labels: {a: b}}}",
        "{metadata: {annotations: {runnerfleet.dev/schedule: a}}}",
        "{metadata: {annotations: {runner-scale-set-id: null}}}",
        "{metadata: {finalizers: null}}",
        "{metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: a, uid: a}]}}",
    ] {
        patch(THE_SET, change).exits(1).says(&["may change only spec.minRunners"]);
    }
    attempt("delete autoscalinglistener neighbour-listener -n arc-systems --dry-run=server")
        .exits(1)
        .says(&["its own fleet"]);
    for set in ["neighbour -n arc-runners", "web-small -n tenant"] {
        patch(&format!("autoscalingrunnerset {set}"), "{spec: {minRunners: 2}}").exits(1).says(&["Forbidden"]);
    }
    for line in [
        "get autoscalingrunnersets -n tenant",
        "get secrets -n arc-runners",
        "get secret github-app -n arc-runners",
        "get secrets -n arc-systems",
        "run pod --image=a -n arc-runners",
        &format!("delete {THE_SET} --dry-run=server"),
    ] {
        attempt(line).exits(1).says(&["Forbidden"]);
    }
    cluster.run_agent(&[BY_DAY]).ok().prints(&["Sets: 1."]);

    cluster.kubectl("label namespace arc-systems pod-security.kubernetes.io/enforce=restricted").ok();
    let template = &find(&objects, "CronJob", "ci-agent")["spec"]["jobTemplate"]["spec"]["template"];
    cluster.try_out(&[json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "agent", "namespace": "arc-systems"}, "spec": template["spec"]})]).ok();
}

#[test]
fn a_finding_is_recorded_once_renewed_and_cleared() {
    let cluster = Cluster::start();
    let objects = install(&cluster, &scheduled("{}"));
    let unschedulable =
        json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "full"});
    with_listener_pod(&cluster, &objects, &json!({"conditions": [unschedulable]}));
    cluster.run_agent(&[BY_DAY]).ok().says(&["unschedulable"]);
    assert_eq!(recorded(&cluster, "degraded"), "unschedulable: for its listener, no node can take the pod: full");
    assert_eq!(recorded(&cluster, "findings-generation"), cluster.get(THE_SET)["metadata"]["generation"].to_string());
    cluster.kubectl(&format!("describe {THE_SET}")).ok().prints(&["Warning", "Unschedulable", "add nodes"]);
    assert_writes_nothing(&cluster, &[BY_DAY]);

    let expired = "2020-01-01T00:00:00Z";
    cluster.patch(THE_SET, &json!({"metadata": {"annotations": {"runnerfleet.dev/findings-expire": expired}}}));
    cluster.run_agent(&[BY_DAY]).ok();
    assert!(recorded(&cluster, "findings-expire").as_str() > expired);
    assert_eq!(reasons(&cluster), ["MinimumChanged", "Unschedulable"]);

    // What it may not see, it does not call mended.
    let hide_pods = |asked: &proxy::Asked, _: &[_]| {
        if asked.url.contains("/pods") { Verdict::Answer(403) } else { Verdict::Pass }
    };
    cluster.tool_through(&format!("agent --yes {AT_NIGHT}"), hide_pods).0.exits(1).prints(&["forbidden to list pods"]);
    assert_eq!((cluster.minimum("web-small"), recorded(&cluster, "degraded").is_empty()), (Some(1), false));

    with_listener_pod(&cluster, &objects, &running());
    cluster.run_agent(&[AT_NIGHT]).ok().says(&["findings cleared"]);
    assert!(!cluster.get(THE_SET)["metadata"]["annotations"].to_string().contains("runnerfleet.dev/findings"));
}

#[test]
fn a_repair_that_keeps_coming_back_is_held_and_an_outdated_set_is_left_alone() {
    let cluster = Cluster::start();
    let objects = install(&cluster, &scheduled("{}"));
    with_listener_pod(&cluster, &objects, &running());
    let mut dead = arc::children(find(&objects, SET, "web-small")).remove(0);
    dead["spec"]["ephemeralRunnerSetName"] = json!("gone");
    dead["metadata"]["finalizers"] = json!([]);
    cluster.patch(LISTENER, &json!({"metadata": dead["metadata"], "spec": dead["spec"]}));
    cluster.tool(&format!("agent --yes {BY_DAY}")).ok().says(&["dead-listener"]);
    assert!(cluster.has(LISTENER) && recorded(&cluster, "degraded").starts_with("dead-listener"));

    cluster.run_agent(&[BY_DAY]).ok().says(&["deleted AutoscalingListener"]);
    assert!(!cluster.has(LISTENER) && recorded(&cluster, "degraded").is_empty());
    cluster.send("create", std::slice::from_ref(&dead)).ok();
    cluster.run_agent(&[BY_DAY]).ok();
    assert!(cluster.has(LISTENER) && recorded(&cluster, "degraded").contains("not repaired again before"));
    assert_eq!(reasons(&cluster), ["DeadListener", "MinimumChanged", "Repaired"]);

    for child in arc::children(find(&objects, SET, "web-small")) {
        arc::release(&cluster, &child);
        cluster.kubectl(&format!("delete {}", arc::address(&child))).ok();
    }
    cluster.patch(&format!("{THE_SET} --subresource=status"), &json!({"status": {"phase": "Outdated"}}));
    cluster.run_agent(&[AT_NIGHT]).ok().says(&["outdated-runner"]);
    assert_eq!((cluster.minimum("web-small"), text(&cluster.get(THE_SET)["status"]["phase"])), (Some(3), "Outdated"));
}

#[test]
fn one_set_that_fails_does_not_stop_the_rest() {
    let cluster = Cluster::start();
    install(&cluster, &scheduled("{defaults: {runners: {a: {}, b: {}, c: {}}}}"));
    for spoilt in [
        "{",
        "[]",
        r#"{"timeZone":"Mars/Olympus","minRunners":1}"#,
        r#"{"timeZone":"UTC","minRunners":1,"monthly":{}}"#,
    ] {
        cluster.patch(
            "autoscalingrunnerset web-a -n arc-runners",
            &json!({"metadata": {"annotations": {"runnerfleet.dev/schedule": spoilt}}, "spec": {"minRunners": 5}}),
        );
        cluster.tool("status").ok().prints(&["unreadable-schedule"]);
    }
    let (run, _) = cluster.tool_through(&format!("agent --yes {BY_DAY}"), |asked, _| match asked.name() {
        "web-b" if asked.is_write() => Verdict::Answer(500),
        "web-c" if asked.is_write() => Verdict::Answer(403),
        _ => Verdict::Pass,
    });
    run.exits(1)
        .prints(&["failed: AutoscalingRunnerSet arc-runners/web-a", "failed: AutoscalingRunnerSet arc-runners/web-b"]);
    assert_eq!(
        ["web-a", "web-b", "web-c", "web-small"].map(|set| cluster.minimum(set)),
        [Some(5), None, None, Some(3)]
    );
    assert!(reasons(&cluster).contains(&"UnreadableSchedule".to_owned()));
}

#[test]
fn status_says_when_the_agent_has_not_run_or_has_failed_and_what_is_paused() {
    let cluster = Cluster::start();
    install(&cluster, &scheduled("{defaults: {paused: true}}"));
    let status = cluster.tool("status").ok().prints(&["agent-not-running", "has not run yet", "paused"]).stdout;
    assert!(!status.contains("at-maximum"));
    let (cron_job, ago) = ("cronjob ci-agent -n arc-systems", |minutes| {
        (jiff::Timestamp::now() - jiff::SignedDuration::from_mins(minutes)).strftime("%FT%TZ").to_string()
    });
    for (started, succeeded, is_active, finding) in [
        (2, Some(1), false, None),
        (0, Some(5), true, None),
        (2, Some(7), false, Some("agent-failed")),
        (2, None, false, Some("agent-failed")),
        (0, Some(60), true, Some("agent-failed")),
        (60, Some(59), false, Some("agent-not-running")),
    ] {
        let active = is_active.then(|| json!([{"name": "job"}]));
        let times =
            json!({"lastScheduleTime": ago(started), "lastSuccessfulTime": succeeded.map(ago), "active": active});
        cluster.patch(&format!("{cron_job} --subresource=status"), &json!({"status": times}));
        let status = yaml(&cluster.tool("status fleet.yaml --format json").ok().stdout);
        assert_eq!(names(&status["findings"]).into_iter().find(|name| name.starts_with("agent")), finding, "{times}");
    }
    cluster.patch(cron_job, &json!({"spec": {"suspend": true}}));
    cluster.tool("doctor").exits(1).prints(&["is suspended"]);
    cluster.kubectl(&format!("delete {cron_job}")).ok();
    cluster.tool("status").ok().prints(&["has no CronJob"]);
}

#[test]
fn the_agent_finds_its_sets_under_a_prefix_and_another_namespace() {
    let cluster = Cluster::start();
    cluster.folder.copy("function-config");
    cluster.folder.write("fleet.yaml", to_yaml(&fleet(SCHEDULED)));
    let overlay = "{resources: [fleet.yaml], components: [function-config], transformers: [function-config/render],
        namePrefix: blue-, namespace: moved}";
    cluster.folder.write("kustomization.yaml", overlay);
    cluster.apply(&crate::examples::kustomize("kustomize", cluster.folder.path()).objects());
    for (time, minimum) in [(BY_DAY, 3), (AT_NIGHT, 1)] {
        cluster.run_agent(&[time]).ok();
        assert_eq!(cluster.get("autoscalingrunnerset blue-web-small -n moved")["spec"]["minRunners"], minimum);
    }
}
