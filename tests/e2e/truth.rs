//! `apply` tells the truth, and its plan is what happens.

use runner_fleet_support::cluster::{Cluster, crd, eventually, writes};
use runner_fleet_support::*;

use crate::apply::whole;

const SMALL: &str = "autoscalingrunnerset web-small -n arc-runners";
const SECRET: &str = "secret github-app -n arc-runners";

fn with_secret(keys: &str) -> Value {
    whole(&format!("{{secrets: {{github-app: {{stringData: {keys}}}}}, defaults: {{maxRunners: 5}}}}"))
}

#[test]
fn a_value_that_differs_is_found_whoever_wrote_it() {
    let cluster = Cluster::start();
    let fleet = with_secret("{github_token: one, note: two}");
    cluster.tool_apply(&fleet, "--yes").ok();
    let asked = cluster.requests_of(|| drop(cluster.tool_apply(&fleet, "--yes").ok().prints(&["up to date"])));
    assert_eq!(writes(&asked), [""; 0]);

    // Under our own manager's name, so that the record of who has which field stays as it is.
    let mut objects = cluster.folder.run(&["render", "fleet.yaml"]).objects();
    objects.retain(|object| object["kind"] == SET || object["kind"] == "Secret");
    objects[0].as_object_mut().unwrap().remove("stringData");
    objects[0]["data"] = json!({"github_token": "b3RoZXI=", "note": "dHdv"});
    objects[1]["spec"]["maxRunners"] = json!(50);
    cluster.send("apply --server-side --field-manager=runner-fleet", &objects).ok();
    let run = cluster.tool_apply(&fleet, "--yes").ok().prints(&["spec.maxRunners: 50 -> 5", "data.github_token"]);
    assert!(!run.stdout.contains("b3RoZXI=") && cluster.get(SECRET)["data"]["github_token"] == "b25l");

    cluster.tool_apply(&with_secret("{github_token: one}"), "--yes").ok().prints(&["data.note"]);
    assert_eq!(cluster.get(SECRET)["data"], json!({"github_token": "b25l"}));

    cluster
        .kubectl(&format!(
            r#"patch {SMALL} --type=merge -p {{"spec":{{"template":{{"spec":{{"hostNetwork":true}}}}}}}}"#
        ))
        .ok();
    let run =
        cluster.tool("apply fleet.yaml --yes").ok().prints(&["spec.template.spec.hostNetwork, set by `kubectl-patch`"]);
    assert!(!run.stdout.contains("up to date"));
    cluster.tool("plan --live fleet.yaml").ok().prints(&["hostNetwork"]);
    cluster.tool("apply fleet.yaml --yes --adopt").ok().prints(&["hostNetwork: true -> (not set)"]);
    assert!(cluster.get(SMALL)["spec"]["template"]["spec"]["hostNetwork"].is_null());
}

#[test]
fn the_plan_shows_what_a_takeover_removes() {
    let cluster = Cluster::start();
    let hardened =
        render("{serviceAccounts: {deployer: {create: false}}, defaults: {serviceAccountName: deployer, pod: {securityContext: {runAsNonRoot: true, runAsUser: 1001}}}}").objects();
    cluster.prepare(&hardened);
    cluster.send("create --field-manager=terraform-provider-helm", &hardened).ok();
    cluster.patch(SMALL, &json!({"metadata": {"annotations": {"runner-scale-set-id": "7"}}}));
    cluster
        .kubectl("create secret generic github-app -n arc-runners --from-literal=github_token=t --from-literal=other=o")
        .ok();
    let account = yaml(
        "{apiVersion: v1, kind: ServiceAccount, imagePullSecrets: [{name: registry}],
          metadata: {name: deployer, namespace: arc-runners, annotations: {eks.amazonaws.com/role-arn: arn}}}",
    );
    cluster.send("apply", &[account]).ok();

    let mut fleet = with_secret("{github_token: t}");
    merge(&mut fleet["spec"], &yaml("{serviceAccounts: {deployer: {}}, defaults: {serviceAccountName: deployer}}"));
    cluster.folder.write("fleet.yaml", to_yaml(&fleet));
    let removed =
        ["web-small: roll runners", "runAsNonRoot", "data.other", "imagePullSecrets", "eks.amazonaws.com/role-arn"];
    let plan = cluster.tool("plan --live fleet.yaml --fail-on rights").exits(1).prints(&removed);
    assert!(!plan.stdout.contains("runner-scale-set-id") && !plan.stdout.contains("    type:"), "{}", plan.stdout);
    cluster
        .assert_refuses(|| cluster.tool("apply fleet.yaml --yes"), &["`terraform-provider-helm` manages", "--adopt"]);
    let run = cluster.tool("apply fleet.yaml --yes --adopt").ok().prints(&removed);
    assert!(!run.stdout.contains("has changed since"), "{}", run.stdout);
    let set = cluster.get(SMALL);
    assert!(
        set["spec"]["template"]["spec"]["securityContext"].is_null()
            && set["metadata"]["annotations"]["runner-scale-set-id"] == "7"
    );
    assert!(cluster.get(SECRET)["data"]["other"].is_null());
    assert!(cluster.get("serviceaccount deployer -n arc-runners")["imagePullSecrets"].is_null());
    cluster.tool("apply fleet.yaml --yes").ok().prints(&["up to date"]);
}

#[test]
fn the_live_plan_knows_what_is_going_and_what_is_kept() {
    let cluster = Cluster::start();
    let with_account = |account: &str| {
        whole(&format!("{{serviceAccounts: {{own: {account}}}, defaults: {{serviceAccountName: own}}}}"))
    };
    cluster.tool_apply(&with_account("{}"), "--yes").ok();
    cluster.folder.write("fleet.yaml", to_yaml(&with_account("{create: false}")));
    cluster.tool("plan --live fleet.yaml --fail-on delete").ok().prints(&["kept ServiceAccount arc-runners/own"]);

    cluster.patch(SMALL, &json!({"metadata": {"finalizers": ["autoscalingrunnerset.actions.github.com/finalizer"]}}));
    cluster.kubectl(&format!("delete {SMALL} --wait=false")).ok();
    cluster.tool("plan --live fleet.yaml").ok().prints(&["web-small: delete and re-create", "It is being deleted"]);
    cluster.tool("apply fleet.yaml --yes --timeout 4s").exits(1).prints(&["Service is stopped for", "is held by"]);
}

#[test]
fn a_manifest_that_is_named_beside_the_fleet_is_applied_and_one_in_its_folder_is_mentioned() {
    let cluster = Cluster::start();
    cluster.folder.write("ci/fleet.yaml", to_yaml(&whole("")));
    cluster.folder.write("ci/secret.yaml", to_yaml(&cluster::secret("arc-runners", "github-app")));
    cluster.tool("apply ci --yes").ok().says(&["Secret arc-runners/github-app at ci/secret.yaml", "is left out"]);
    assert!(!cluster.has(SECRET));
    cluster.tool("apply ci/fleet.yaml ci/secret.yaml --yes").ok().prints(&["Secret arc-runners/github-app: create"]);
    assert!(cluster.has(SECRET));
}

#[test]
fn a_kind_is_known_by_its_group_and_placed_as_the_cluster_says() {
    let cluster = Cluster::start();
    cluster.serve(&[("iam.services.k8s.aws", "Role")]);
    let mut pools = crd("example.com", "Pool");
    pools["spec"]["scope"] = json!("Cluster");
    cluster.send("create", std::slice::from_ref(&pools)).ok();
    eventually("the kind is served", || cluster.kubectl("get pools").code == 0);
    let with_objects = |version: &str| {
        whole(&format!(
            "{{defaults: {{objects: {{role: {{apiVersion: iam.services.k8s.aws/v1, kind: Role, metadata: {{name: ci-manager}}}},
              pool: {{apiVersion: example.com/{version}, kind: Pool, metadata: {{name: spot}}}}}}}}}}"
        ))
    };
    cluster.tool_apply(&with_objects("v1"), "--yes").ok();
    assert!(cluster.has("pool spot") && cluster.has("roles.iam.services.k8s.aws ci-manager -n arc-runners"));

    // The version in the inventory is then no longer served.
    let mut second = pools["spec"]["versions"][0].clone();
    second["name"] = json!("v2");
    merge(&mut pools["spec"]["versions"][0], &json!({"served": false, "storage": false}));
    cluster.patch("crd pools.example.com", &json!({"spec": {"versions": [pools["spec"]["versions"][0], second]}}));
    eventually("only the new version is served", || cluster.kubectl("get --raw /apis/example.com/v1").code != 0);
    cluster.tool_apply(&with_objects("v2"), "").ok();
    cluster.tool_apply(&whole(""), "--yes").ok().says(&["deleted Pool spot"]);
    assert!(
        !cluster.has("roles.iam.services.k8s.aws ci-manager -n arc-runners")
            && cluster.has("role.rbac ci-manager -n arc-runners")
    );

    let unserved = whole(
        "{defaults: {objects: {a: {apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: a}}}}}",
    );
    assert!(!cluster.tool_apply(&unserved, "--yes").refused(&["that kind's CRD"]).stderr.contains("ARC's CRDs"));
}

#[test]
fn a_refusal_names_the_field_and_no_value() {
    let cluster = Cluster::start();
    let with_job = |value: &str| {
        whole(&format!(
            "{{secrets: {{github-app: {{stringData: {{github_token: t}}}}}},
              defaults: {{objects: {{job: {{apiVersion: batch/v1, kind: Job, metadata: {{name: warm}}, spec: {{template: {{spec: {{
                restartPolicy: Never, containers: [{{name: a, image: i, env: [{{name: DSN, value: {value}}}]}}]}}}}}}}}}}}}}}"
        ))
    };
    cluster.tool_apply(&with_job("first-value"), "--yes").ok();
    let refused = cluster
        .tool_apply(&with_job("second-value"), "--yes")
        .refused(&["Job arc-runners/warm: spec.template", "immutable"]);
    assert!(!refused.stderr.contains("-value"), "{}", refused.stderr);
    cluster.patch(SECRET, &json!({"immutable": true}));
    let refused = cluster.tool_apply(&with_secret("{github_token: hunter2}"), "--yes").refused(&["data", "immutable"]);
    assert!(!refused.stderr.contains("hunter2") && !refused.stderr.contains("aHVudGVyMg"));
}

#[test]
fn warnings_come_once_and_before_the_first_write() {
    let said = Cluster::start().tool_apply(&whole("{profiles: {spare: {}}}"), "--yes").ok().stderr;
    let (before, after) = said.split_once("cluster: ").unwrap();
    assert!(before.contains("warning[unused-profile]") && !after.contains("unused-profile"), "{said}");
}

#[test]
fn what_may_not_be_listed_is_named() {
    let cluster = Cluster::start();
    let (guarded, fleet) = (fleet(""), fleet("lifecycle: {guard: false}"));
    cluster.prepare(&render("").objects());
    let rules = json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]);
    let metadata = json!({"name": "all", "namespace": "arc-runners"});
    cluster.apply(&[
        json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": metadata, "rules": rules}),
    ]);
    cluster.kubectl("create rolebinding all -n arc-runners --role=all --user=guest").ok();
    cluster.assert_refuses(|| cluster.tool_apply(&guarded, "--yes --context guest"), &["`lifecycle: {guard: false}`"]);
    cluster
        .tool_apply(&fleet, "--yes --context guest")
        .ok()
        .prints(&["forbidden to list ConfigMaps across the cluster"]);
    cluster
        .tool("status fleet.yaml --context guest")
        .ok()
        .prints(&["forbidden to list resourcequotas in arc-systems", "unknown"]);
    cluster.tool("teardown fleet.yaml --yes --context guest").ok();
    assert_eq!(cluster.names("autoscalingrunnersets,configmaps,serviceaccounts"), [""; 0]);
}
