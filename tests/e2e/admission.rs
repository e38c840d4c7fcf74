//! `apply` in a cluster whose admission changes or refuses what it is sent.

use runner_fleet_support::agent::{BY_DAY, SCHEDULED};
use runner_fleet_support::cluster::{Cluster, eventually, secret};
use runner_fleet_support::*;

use crate::apply::{busy_runner, whole};
use crate::arc::reconcile;
use crate::status::set_status;

const SMALL: &str = "autoscalingrunnerset web-small -n arc-runners";

/// A policy of `kind` with its binding, for one resource.
fn policy(kind: &str, (group, resource): (&str, &str), mut spec: Value, binding: Value) -> [Value; 2] {
    let version = format!("admissionregistration.k8s.io/{}", if kind == "Mutating" { "v1beta1" } else { "v1" });
    let rule = json!({"apiGroups": [group], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": [resource]});
    spec["matchConstraints"] = json!({"resourceRules": [rule]});
    [("", spec), ("Binding", binding)].map(|(end, spec)| {
        json!({"apiVersion": version, "kind": format!("{kind}AdmissionPolicy{end}"), "metadata": {"name": "house-rules"}, "spec": spec})
    })
}

/// From now on the server makes `patches`, a list of CEL's JSONPatch, to each set that it is sent.
fn mutate_sets(cluster: &Cluster, patches: &str) {
    let mutation = json!({"patchType": "JSONPatch", "jsonPatch": {"expression": format!("[{patches}]")}});
    let spec = json!({"reinvocationPolicy": "Never", "mutations": [mutation]});
    let sets = ("actions.github.com", "autoscalingrunnersets");
    cluster.apply(&policy("Mutating", sets, spec, json!({"policyName": "house-rules"})));
    let mut probe = set("{defaults: {minRunners: 9, maxRunners: 99}}");
    probe["metadata"]["namespace"] = json!("default");
    let tried = || cluster.send("create --dry-run=server -o json", std::slice::from_ref(&probe)).stdout;
    eventually("the policy acts", || tried().contains("admitted"));
}

#[test]
fn a_group_that_a_person_or_a_webhook_adds_is_left_alone() {
    let cluster = Cluster::start();
    cluster.tool_apply(&whole(""), "--yes").ok();
    let uid = cluster.get(SMALL)["metadata"]["uid"].take();
    cluster.kubectl(&format!(r#"patch {SMALL} --type=merge -p {{"spec":{{"runnerGroup":"by-hand"}}}}"#)).ok();
    cluster.tool("apply fleet.yaml --yes").ok().prints(&["1 unchanged", "spec.runnerGroup, set by `kubectl-patch`"]);
    cluster.tool_apply(&whole("{defaults: {maxRunners: 3}}"), "--yes").ok().prints(&["1 restart listener"]);
    cluster.tool("apply fleet.yaml --adopt").ok().prints(&["delete and re-create", "Service stops"]);
    assert_eq!(
        (&cluster.get(SMALL)["metadata"]["uid"], &cluster.get(SMALL)["spec"]["runnerGroup"]),
        (&uid, &json!("by-hand"))
    );

    cluster.tool("teardown fleet.yaml --yes").ok();
    mutate_sets(
        &cluster,
        "JSONPatch{op: 'add', path: '/spec/runnerGroup', value: 'admitted'},
         JSONPatch{op: 'add', path: '/spec/runnerScaleSetLabels', value: ['admitted']}",
    );
    cluster.tool("apply fleet.yaml --yes").ok();
    let uid = cluster.get(SMALL)["metadata"]["uid"].take();
    cluster.tool("apply fleet.yaml --yes").ok().prints(&["up to date"]);
    cluster.tool_apply(&whole(""), "--yes").ok().prints(&["1 restart listener"]);
    cluster.tool("plan --live fleet.yaml --fail-on delete,recreate").ok();
    assert_eq!(cluster.get(SMALL)["metadata"]["uid"], uid);
    let renamed = whole("{defaults: {name: other}}");
    cluster.tool_apply(&renamed, "--yes").ok().prints(&["Service stops: arc-runners/web-small is deleted first"]);
}

#[test]
fn a_value_that_a_webhook_caps_is_named_and_a_stamp_stops_nobody() {
    let cluster = Cluster::start();
    let cap = |field: &str| {
        format!(
            "JSONPatch{{op: 'add', path: '/spec/{field}', value: object.spec.?{field}.orValue(0) > 2 ? dyn(2) : dyn(object.spec.?{field}.orValue(0))}}"
        )
    };
    let stamp = |field: &str| {
        format!(
            "JSONPatch{{op: 'add', path: '/metadata/{field}/admitted', value: request.userInfo.username.replace(':', '-')}}"
        )
    };
    mutate_sets(&cluster, &[cap("maxRunners"), stamp("annotations"), stamp("labels")].join(", "));
    for _ in 0..2 {
        let run = cluster.tool_apply(&whole("{defaults: {maxRunners: 20}}"), "--yes").ok();
        assert!(!run.prints(&["spec.maxRunners (2 in place of 20)"]).stdout.contains("up to date"));
    }

    cluster.kubectl("delete mutatingadmissionpolicy,mutatingadmissionpolicybinding house-rules").ok();
    mutate_sets(&cluster, &[cap("minRunners"), stamp("annotations"), stamp("labels")].join(", "));
    let mut scheduled = whole(SCHEDULED);
    scheduled["spec"]["controller"]["install"] = json!(true);
    cluster.tool_apply(&scheduled, "--yes").ok();
    eventually("the agent is held to its fields", || {
        let patch = r#"{"spec":{"maxRunners":7}}"#;
        let line = format!("patch {SMALL} --as {} --dry-run=server --type=merge -p {patch}", agent::AGENT);
        cluster.kubectl(&line).stderr.contains("may change only")
    });
    eventually("only the minimum is capped", || {
        cluster.patch(SMALL, &json!({"spec": {"maxRunners": 9, "minRunners": 0}}));
        cluster.get(SMALL)["spec"]["maxRunners"] == 9
    });
    for _ in 0..2 {
        let run =
            cluster.run_agent(&[BY_DAY]).exits(1).prints(&["holds its minimum at 2, where its schedule asks for 3"]);
        assert!(!run.stderr.contains("minimum set to 3") && cluster.minimum("web-small") == Some(2), "{run:?}");
    }
}

#[test]
fn an_edit_of_one_of_the_fleets_fields_is_undone_and_not_said_to_stay() {
    let cluster = Cluster::start();
    cluster.tool_apply(&whole("{defaults: {maxRunners: 5}}"), "--yes").ok();
    cluster.kubectl(&format!(r#"patch {SMALL} --type=merge -p {{"spec":{{"maxRunners":9}}}}"#)).ok();
    let run = cluster.tool("apply fleet.yaml --yes").ok().prints(&["spec.maxRunners: 9 -> 5"]);
    assert!(!run.stdout.contains("That stays"), "{run:?}");
}

#[test]
fn the_inventory_has_the_fleets_labels() {
    let cluster = Cluster::start();
    let spec = json!({"validations": [{"expression": "object.metadata.?labels.team.hasValue()"}]});
    let binding = json!({"policyName": "house-rules", "validationActions": ["Deny"]});
    cluster.apply(&policy("Validating", ("", "configmaps"), spec, binding));
    eventually("the policy acts", || cluster.kubectl("create configmap probe -n default --dry-run=server").code != 0);
    for team in ["ci", "platform"] {
        cluster.tool_apply(&whole(&format!("{{labels: {{team: {team}}}}}")), "--yes").ok();
        assert_eq!(cluster.get("configmap ci-inventory -n arc-runners")["metadata"]["labels"]["team"], team);
    }
}

#[test]
fn sets_do_not_move_to_where_a_quota_has_no_room_for_them() {
    let cluster = Cluster::start();
    let in_namespace =
        |name: &str| whole(&format!("{{defaults: {{namespace: {name}, runners: {{a: {{}}, b: {{}}}}}}}}"));
    cluster.tool_apply(&in_namespace("old"), "--yes").ok();
    cluster.kubectl("create namespace new").ok();
    let count = "count/autoscalingrunnersets.actions.github.com";
    cluster.kubectl(&format!("create quota sets -n new --hard={count}=1")).ok();
    set_status(&cluster, "quota sets -n new", &json!({"hard": {count: "1"}, "used": {count: "0"}}));
    let moving = || cluster.tool_apply(&in_namespace("new"), "--yes --inventory old/ci-inventory");
    cluster.assert_refuses(moving, &["has room for 1 of the 3 sets"]);
    cluster.kubectl("delete quota sets -n new").ok();
    moving().ok();
}

#[test]
fn a_higher_level_waits_for_the_job_of_an_old_runner() {
    let cluster = Cluster::start();
    cluster.tool_apply(&whole("{defaults: {containerMode: kubernetes}}"), "--yes").ok();
    cluster.send("create", &[busy_runner(&cluster.get(SMALL))]).ok();
    set_status(&cluster, "ephemeralrunner busy -n arc-runners", &json!({"jobId": "j"}));
    let level =
        || cluster.get("namespace arc-runners")["metadata"]["labels"]["pod-security.kubernetes.io/enforce"].take();
    let strict = whole("{defaults: {containerMode: kubernetes, podSecurity: restricted}}");
    cluster
        .tool_apply(&strict, "--yes --timeout 2s")
        .exits(1)
        .prints(&["Namespace arc-runners: update", "busy has been busy"]);
    assert_eq!(level(), Value::Null);
    cluster.kubectl("delete ephemeralrunner busy -n arc-runners").ok();
    cluster.tool("apply fleet.yaml --yes").ok();
    assert_eq!(level(), "restricted");
}

#[test]
fn a_rule_that_would_refuse_the_pods_of_unchanged_sets_is_refused() {
    let cluster = Cluster::start();
    cluster.apply(&[secret("arc-runners", "github-app")]);
    let spec = "{defaults: {containerMode: dind, containerDefaults: {resources: {limits: {memory: 4Gi}}}}}";
    cluster.tool_apply(&fleet(spec), "--yes").ok();
    reconcile(&cluster, &[cluster.get(SMALL)]);
    let beside = "metadata: {name: rule, namespace: arc-runners}";
    for (manifest, cause) in [
        (
            format!("kind: LimitRange, {beside}, spec: {{limits: [{{type: Container, max: {{memory: 1Gi}}}}]}}"),
            "memory",
        ),
        (format!("kind: ResourceQuota, {beside}, spec: {{hard: {{limits.cpu: '9'}}}}"), "limits.cpu"),
        (
            "kind: Namespace, metadata: {name: arc-runners, labels: {pod-security.kubernetes.io/enforce: baseline}}"
                .to_owned(),
            "violates PodSecurity",
        ),
    ] {
        let manifest = yaml(&format!("{{apiVersion: v1, {manifest}}}"));
        cluster.folder.write("rule.yaml", to_yaml(&manifest));
        cluster.assert_refuses(|| cluster.tool_apply(&fleet(spec), "rule.yaml --yes"), &[cause, "--skip-preflight"]);
        let mut with_it = fleet(spec);
        with_it["spec"]["defaults"]["objects"]["rule"] = manifest;
        cluster.assert_refuses(|| cluster.tool_apply(&with_it, "--yes"), &[]);
    }
}

#[test]
fn what_the_server_cannot_read_is_refused_at_once() {
    let cluster = Cluster::start();
    cluster.tool_apply(&whole(""), "--yes").ok();
    let pod = "spec: {containers: [{name: a, image: i, resources: {limits: {memory: 4GB}}}]}";
    let big = format!("data: {{a: {}}}", "x".repeat(2_000_000));
    for (kind, body) in [
        ("Secret", "data: {a: 'not base64!'}"),
        ("ResourceQuota", "spec: {hard: {memory: 4GB}}"),
        ("PodTemplate", &format!("template: {{{pod}}}")),
        ("Service", "spec: {ports: [{port: 99999999999}]}"),
        ("ConfigMap", &big),
    ] {
        let manifest =
            format!("{{apiVersion: v1, kind: {kind}, metadata: {{name: bad, namespace: arc-runners}}, {body}}}");
        cluster.folder.write("bad.yaml", manifest);
        let run = cluster.tool("apply fleet.yaml bad.yaml --yes --timeout 5s");
        assert!(!run.refused(&[&format!("refuses {kind} arc-runners/bad")]).stderr.contains("trying again"));
    }
}

#[test]
fn objects_that_need_each_other_or_have_odd_names_are_applied_and_pruned() {
    let cluster = Cluster::start();
    let mut fleet = whole(
        "{defaults: {objects: {account: {apiVersion: v1, kind: ServiceAccount, metadata: {name: warmer}},
          pod: {apiVersion: v1, kind: Pod, metadata: {name: warm},
            spec: {serviceAccountName: warmer, priorityClassName: low, containers: [{name: a, image: i}]}}}}}",
    );
    cluster.tool_apply(&whole(""), "--yes").ok();
    for (key, name) in [("break", "one\ntwo"), ("query", "ci-manager?a b#é")] {
        fleet["spec"]["defaults"]["objects"][key] =
            json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": name}});
    }
    cluster.folder.write(
        "class.yaml",
        "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 1}",
    );
    cluster.tool_apply(&fleet, "class.yaml --yes").ok();
    assert!(cluster.has("pod warm -n arc-runners") && cluster.names("roles").len() == 3);
    cluster.tool("apply fleet.yaml class.yaml --yes").ok().prints(&["up to date"]);
    cluster.tool_apply(&whole(""), "--yes").ok();
    assert_eq!(cluster.names("roles,pods"), ["arc-runners/ci-manager"]);
}
