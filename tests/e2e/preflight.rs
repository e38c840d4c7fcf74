//! A change that cannot work is refused where it would replace a set that does.

use runner_fleet_support::cluster::{Cluster, secret, writes};
use runner_fleet_support::*;

use crate::arc::reconcile;

const SMALL: &str = "autoscalingrunnerset web-small -n arc-runners";

fn with(defaults: &str) -> Value {
    fleet(&format!("{{controller: {{install: true}}, lifecycle: {{guard: false}}, defaults: {{{defaults}}}}}"))
}

/// A cluster in which the one set works.
fn working() -> Cluster {
    let cluster = Cluster::start();
    cluster.apply(&[secret("arc-runners", "github-app"), secret("elsewhere", "other")]);
    let run = cluster.tool_apply(&with(""), "--yes").ok();
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    reconcile(&cluster, &[cluster.get(SMALL)]);
    cluster
}

#[test]
fn what_a_working_set_would_lack_is_an_error_and_nothing_changes() {
    let cluster = working();
    cluster.kubectl("create configmap ca -n arc-runners --from-literal=other=x").ok();
    for namespace in ["arc-runners", "arc-systems"] {
        cluster.kubectl(&format!("label namespace {namespace} pod-security.kubernetes.io/enforce=baseline")).ok();
    }
    let tls =
        |name| format!("githubServerTLS: {{certificateFrom: {{configMapKeyRef: {{name: {name}, key: ca.crt}}}}}}");
    let env = |more| format!("containers: {{runner: {{envFrom: [{{secretRef: {{name: absent{more}}}}}]}}}}");
    for (change, cause) in [
        ("namespace: elsewhere", "Secret elsewhere/github-app does not exist"),
        ("name: new, runsOn: new, githubConfigSecret: absent", "Secret arc-runners/absent does not exist"),
        (&tls("absent"), "ConfigMap arc-runners/absent does not exist"),
        (&tls("ca"), "ConfigMap arc-runners/ca has no key `ca.crt`"),
        (&env(""), "Secret arc-runners/absent does not exist"),
        ("pod: {imagePullSecrets: [{name: absent}]}", "Secret arc-runners/absent does not exist"),
        ("containerMode: dind", "arc-runners refuses its runner pod: violates PodSecurity"),
        ("pod: {priorityClassName: absent}", "no PriorityClass"),
        ("listener: {pod: {hostNetwork: true}}", "arc-systems refuses its listener pod"),
        ("containerMode: kubernetes, job: {pod: {hostNetwork: true}}", "arc-runners refuses its job pod"),
    ] {
        let words = [cause, "--skip-preflight"];
        cluster.assert_refuses(
            || cluster.tool_apply(&with(change), "--yes --allow-replace --inventory arc-runners/ci-inventory"),
            &words,
        );
    }
    cluster.kubectl("create quota full -n arc-runners --hard=pods=0").ok();
    for change in [&env(", optional: true"), "containerMode: kubernetes, job: {pod: {labels: {a: b}}}"] {
        let run = cluster.tool_apply(&with(change), "").ok();
        assert!(!run.stderr.contains("preflight"), "{}", run.stderr);
    }
    cluster
        .tool_apply(&with("runners: {new: {githubConfigSecret: absent}}"), "--yes")
        .ok()
        .says(&["warning", "web-new cannot work"]);
    cluster
        .tool_apply(&with("runners: {new: {githubConfigSecret: absent}}"), "--yes --wait")
        .exits(1)
        .prints(&["missing-secret"]);
    cluster.tool_apply(&with(&tls("absent")), "--yes --skip-preflight").ok();
    for command in ["status", "doctor"] {
        cluster.tool(command).prints(&["missing-config-map", "ConfigMap arc-runners/absent does not exist"]);
    }
}

#[test]
fn a_namespace_is_judged_as_the_run_leaves_it() {
    let cluster = working();
    let mut strict = with("containerMode: dind");
    let labels = json!({"pod-security.kubernetes.io/enforce": "baseline"});
    let namespace =
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "arc-runners", "labels": labels}});
    cluster.folder.write("namespace.yaml", to_yaml(&namespace));
    let generation = cluster.get(SMALL)["metadata"]["generation"].clone();
    cluster.tool_apply(&strict, "namespace.yaml --yes").exits(1).says(&["violates PodSecurity"]);
    assert_eq!(cluster.get(SMALL)["metadata"]["generation"], generation);
    cluster.folder.write("namespace.yaml", to_yaml(&namespace).replace("baseline", "privileged"));
    strict["spec"]["defaults"]["maxRunners"] = json!(3);
    cluster.tool_apply(&strict, "namespace.yaml --yes").ok();
}

#[test]
fn malformed_credentials_stop_a_restart_and_are_in_no_message() {
    let cluster = working();
    crate::status::set_status(
        &cluster,
        "deployment arc-gha-rs-controller -n arc-systems",
        &json!({"replicas": 1, "readyReplicas": 1}),
    );
    for (data, cause) in [
        (json!({"github-token": "hunter22"}), "has no `github_token`"),
        (json!({"github_token": "hunter22\n"}), "line break"),
    ] {
        let mut wrong = secret("arc-runners", "github-app");
        wrong["stringData"] = data;
        cluster.send("replace", &[wrong]).ok();
        cluster.assert_refuses(|| cluster.tool("restart fleet.yaml --yes"), &[cause]);
        let run = cluster.tool_apply(&with("maxRunners: 7"), "--yes").exits(1).says(&[cause]);
        assert!(!run.stderr.contains("hunter22"));
    }
}

#[test]
fn the_secret_of_an_external_secret_is_waited_for() {
    let cluster = working();
    cluster.serve(&[("external-secrets.io", "ExternalSecret")]);
    let order = "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: order}, spec: {target: {name: made}}}";
    let fleet = with(&format!("githubConfigSecret: made, objects: {{order: {order}}}"));
    cluster.tool_apply(&fleet, "--yes --timeout 3s").exits(1).says(&["waiting for Secret arc-runners/made"]);
    assert!(cluster.has("externalsecret order -n arc-runners"));
    assert_eq!(cluster.get(SMALL)["spec"]["githubConfigSecret"], "github-app");
    cluster.apply(&[secret("arc-runners", "made")]);
    cluster.tool_apply(&fleet, "--yes").ok();
    assert_eq!(cluster.get(SMALL)["spec"]["githubConfigSecret"], "made");
}

#[test]
fn an_account_that_may_not_check_is_told_so_and_can_apply() {
    let cluster = working();
    let resources = "autoscalingrunnersets,autoscalinglisteners,ephemeralrunnersets,ephemeralrunners,configmaps,serviceaccounts,\
        roles,rolebindings,clusterroles,clusterrolebindings,deployments,namespaces";
    cluster
        .kubectl(&format!("create clusterrole deployer --verb=get,list,create,update,patch --resource={resources}"))
        .ok();
    cluster.kubectl("create clusterrolebinding deployer --clusterrole=deployer --user=guest").ok();
    let words = ["not checked: the Secrets in arc-runners", "not checked: the pods in arc-runners"];
    cluster
        .tool_apply(&with("githubConfigSecret: absent"), "--yes --context guest")
        .ok()
        .prints(&["Applied 1"])
        .says(&words);
}

#[test]
fn its_requests_do_not_grow_with_the_sets() {
    let cluster = working();
    let added_by_preflight = |sets: usize| {
        let mut fleet = with("");
        let runner = |at| (format!("r{at}"), json!({"githubConfigSecret": format!("s{at}")}));
        merge(&mut fleet["spec"]["repositories"]["acme/web"]["runners"], &(0..sets).map(runner).collect());
        let [with, without] =
            ["", "--skip-preflight"].map(|flag| cluster.requests_of(|| drop(cluster.tool_apply(&fleet, flag).ok())));
        assert!(writes(&with).iter().any(|uri| uri.contains("/pods?")));
        with.len() - without.len()
    };
    assert_eq!(added_by_preflight(5), added_by_preflight(40));
}

#[test]
fn new_labels_at_github_replace_the_set_and_status_shows_the_one_that_drains() {
    let cluster = working();
    cluster.tool_apply(&with("scaleSetLabels: [gpu]"), "").ok().prints(&["delete and re-create", "Service stops"]);
    let runner = "ephemeralrunner web-small-abcde-runner-fghij -n arc-runners";
    cluster.patch(runner, &json!({"metadata": {"labels": {"actions.github.com/scale-set-name": "web-small"}}}));
    crate::status::set_status(&cluster, runner, &json!({"jobId": "j", "jobDisplayName": "build"}));
    let moved = with("namespace: elsewhere, githubConfigSecret: other");
    cluster
        .tool_apply(&moved, "--yes --timeout 3s --inventory arc-runners/ci-inventory")
        .exits(1)
        .prints(&["Service stops", "Service is stopped for"]);
    cluster.tool("status fleet.yaml").ok().prints(&[
        "draining: AutoscalingRunnerSet arc-runners/web-small",
        "not-applied",
        "build",
    ]);
}
