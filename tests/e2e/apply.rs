//! `apply` and `plan --live`, with no controller: a set goes as soon as it is deleted.

use runner_fleet_support::cluster::{Cluster, secret, writes};
use runner_fleet_support::*;

const SMALL: &str = "autoscalingrunnerset web-small -n arc-runners";
const BIG: &str = "autoscalingrunnerset web-big -n arc-runners";
const INVENTORY: &str = "configmap ci-inventory -n arc-runners";
const EXTRA: &str = "{serviceAccounts: {deployer: {roles: [deploy]}}, roles: {deploy: {}},
    defaults: {runners: {big: {serviceAccountName: deployer, containerMode: dind, dind: {mtu: 1400}}}}}";

pub fn whole(spec: &str) -> Value {
    let mut fleet = fleet(spec);
    fleet["spec"]["createNamespaces"] = json!(true);
    fleet
}

fn contents(cluster: &Cluster) -> String {
    cluster
        .kubectl("get autoscalingrunnersets,serviceaccounts,roles,rolebindings,configmaps -n arc-runners -o name")
        .ok()
        .stdout
}

pub fn busy_runner(set: &Value) -> Value {
    let mut spec = set["spec"]["template"].clone();
    merge(
        &mut spec,
        &json!({"githubConfigUrl": "u", "githubConfigSecret": set["spec"]["githubConfigSecret"], "runnerScaleSetId": 1}),
    );
    let labels = json!({"actions.github.com/scale-set-name": set["metadata"]["name"]});
    json!({"apiVersion": "actions.github.com/v1alpha1", "kind": "EphemeralRunner", "spec": spec,
        "metadata": {"name": "busy", "namespace": "arc-runners", "labels": labels}})
}

#[test]
fn it_installs_changes_and_prunes_and_then_writes_nothing() {
    let cluster = Cluster::without_crds();
    let first = whole(&EXTRA.replacen('{', "{controller: {install: true}, ", 1));
    cluster.tool_apply(&first, "--yes").refused(&["does not serve the kind AutoscalingRunnerSet"]);
    let crds = format!("--crds {}", setting("ARC_CRDS").join("0.14.2").display());
    let asked =
        cluster.requests_of(|| drop(cluster.tool_apply(&first, &crds).ok().prints(&["web-big: create", "add --yes"])));
    assert!(writes(&asked).iter().all(|uri| uri.contains("dryRun=All")) && !cluster.has("namespace arc-runners"));
    cluster.tool_apply(&first, &format!("{crds} --yes")).ok();
    assert_eq!(cluster.get(INVENTORY)["data"]["version"], "1");
    let asked =
        cluster.requests_of(|| drop(cluster.tool_apply(&first, "--yes").ok().prints(&["2 unchanged", "up to date"])));
    assert_eq!(writes(&asked), [""; 0]);

    cluster.patch(SMALL, &json!({"spec": {"githubConfigSecret": "drifted"}}));
    cluster
        .tool("plan --live fleet.yaml")
        .ok()
        .prints(&["spec.githubConfigSecret: drifted -> github-app", "1 unchanged"]);
    let second = whole("{controller: {install: true}}");
    cluster
        .tool_apply(&second, "--yes")
        .ok()
        .prints(&["web-big: delete"])
        .says(&["deleted ServiceAccount arc-runners/deployer"]);
    assert_eq!(cluster.get(SMALL)["spec"]["githubConfigSecret"], "github-app");
    assert!(!contents(&cluster).contains("deploy") && !contents(&cluster).contains("dind"));

    cluster.tool_apply(&fleet(""), "--yes").ok().prints(&[
        "kept Namespace arc-runners",
        "kept Deployment",
        "needs a controller",
    ]);
    cluster.tool_apply(&whole("{defaults: {pod: {dnsPolicy: Default}, objects: {bad: {apiVersion: v1, kind: Service, metadata: {name: a}}}}}"), "--yes").refused(&["Service arc-runners/a"]);
    assert!(cluster.get(SMALL)["spec"]["template"]["spec"]["dnsPolicy"].is_null());
}

#[test]
fn it_takes_over_from_kubectl_and_refuses_what_is_anothers() {
    let cluster = Cluster::start();
    let objects = render("{defaults: {maxRunners: 3, runners: {big: {}}}}").objects();
    cluster.prepare(&objects);
    cluster.send("apply", &objects).ok();
    cluster.folder.write("new.yaml", to_yaml(&fleet("")));
    cluster.tool("plan --live new.yaml --fail-on delete").exits(1).prints(&["web-big: delete"]);
    cluster.tool_apply(&fleet(""), "--yes").ok().prints(&["so they stay", "web-big"]);
    assert!(cluster.get(SMALL)["spec"]["maxRunners"].is_null() && cluster.has(BIG));
    cluster
        .tool_apply(&fleet("{defaults: {runners: {new: {runsOn: big}}}}"), "--yes")
        .exits(1)
        .says(&["is not in the inventory"]);
    cluster.tool_apply(&fleet(""), "--yes --adopt").ok();
    assert!(!cluster.has(BIG));

    for (spec, expected) in [
        ("{environment: staging, environments: {staging: {}}}", "this is the environment `staging`"),
        ("{defaults: {name: other, runsOn: other}}", "keeps none of the recorded sets"),
    ] {
        cluster.tool_apply(&fleet(spec), "--yes").exits(1).says(&[expected, "--allow-replace"]);
    }
    for (label, expected) in
        [("argocd.argoproj.io/instance", "Argo CD manages"), ("kustomize.toolkit.fluxcd.io/name", "Flux manages")]
    {
        cluster.kubectl(&format!("label {SMALL} {label}=runners")).ok();
        cluster.tool_apply(&fleet(""), "--yes --adopt").exits(1).says(&[expected]);
        cluster.kubectl(&format!("label {SMALL} {label}-")).ok();
    }
    cluster.folder.write("manifests.yaml", render("").stdout);
    cluster.tool("apply manifests.yaml --yes").refused(&["--inventory"]);
    cluster.tool("apply manifests.yaml --yes --inventory arc-runners/ci-inventory").ok().prints(&["1 unchanged"]);
    cluster.tool("apply - --yes --inventory arc-runners/ci-inventory").refused(&["nothing to apply"]);
    cluster.patch(INVENTORY, &json!({"data": {"version": "2"}}));
    cluster.tool_apply(&fleet(""), "--yes").refused(&["a newer runner-fleet"]);
}

#[test]
fn it_prunes_nothing_that_is_in_use_or_that_it_cannot_judge() {
    let cluster = Cluster::start();
    let inline = "{secrets: {old: {stringData: {github_token: hunter2}}}, defaults: {githubConfigSecret: old, containerMode: kubernetes}}";
    let said = cluster.tool_apply(&whole(inline), "--yes").ok();
    assert!(!format!("{}{}{}", said.stdout, said.stderr, cluster.get(INVENTORY)).contains("hunter2"));
    cluster.tool_apply(&whole(inline), "--yes").ok().prints(&["up to date"]);
    cluster.send("create", &[busy_runner(&cluster.get(SMALL))]).ok();
    cluster.kubectl(r#"patch ephemeralrunner busy -n arc-runners --subresource=status --type=merge -p {"status":{"jobId":"j"}}"#).ok();

    let new = whole("{serviceAccounts: {own: {}}, defaults: {containerMode: kubernetes, serviceAccountName: own}}");
    let subjects = || names(&cluster.get("rolebinding ci-kube-mode -n arc-runners")["subjects"]).join(" ");
    for (context, cause) in [("guest", "forbidden"), ("expired", "may have expired")] {
        cluster.tool_apply(&new, &format!("--yes --context {context}")).refused(&[cause]);
    }
    cluster
        .tool_apply(&new, "--yes --timeout 2s")
        .exits(1)
        .prints(&["arc-runners/busy has been busy for 0 min", "Timed out"]);
    assert!(cluster.has("secret/old serviceaccount/ci-kube-mode -n arc-runners") && subjects() == "own ci-kube-mode");

    // Another's set has come to use the old account.
    let mut other = set("{defaults: {containerMode: kubernetes, runsOn: other}}");
    other["metadata"] = json!({"name": "other", "namespace": "arc-runners"});
    cluster.apply(&[other, secret("arc-runners", "github-app")]);
    cluster.kubectl("delete ephemeralrunner busy -n arc-runners").ok();
    cluster
        .tool_apply(&new, "--yes")
        .ok()
        .prints(&["kept ServiceAccount arc-runners/ci-kube-mode: AutoscalingRunnerSet arc-runners/other"]);
    assert!(!cluster.has("secret old -n arc-runners") && subjects() == "own");
}

#[test]
fn the_owner_of_a_secret_in_use_stays() {
    let cluster = Cluster::start();
    cluster.serve(&[("external-secrets.io", "ExternalSecret")]);
    let own = whole(
        "{defaults: {objects: {a: {apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: app}}}}}",
    );
    cluster.tool_apply(&own, "--yes").ok();
    let (mut owned, owner) = (secret("arc-runners", "github-app"), cluster.get("externalsecret app -n arc-runners"));
    owned["metadata"]["ownerReferences"] = json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": "app", "uid": owner["metadata"]["uid"]}]);
    cluster.apply(&[owned]);
    cluster.tool_apply(&whole(""), "--yes").ok().prints(&["kept ExternalSecret arc-runners/app"]);

    let mut other = set("{defaults: {runsOn: other}}");
    other["metadata"] = json!({"name": "other", "namespace": "arc-runners"});
    cluster.apply(&[other]);
    cluster.folder.write("own.yaml", to_yaml(&own));
    cluster.tool("teardown own.yaml --yes").prints(&["kept ExternalSecret arc-runners/app"]);
    cluster.kubectl("delete autoscalingrunnerset other -n arc-runners").ok();
    cluster.tool("teardown own.yaml --yes").ok().says(&["deleted ExternalSecret"]);

    assert!(!cluster.has(INVENTORY));
    let next = whole("{environment: staging, environments: {staging: {}}, defaults: {name: next}}");
    cluster.tool_apply(&next, "--yes").ok().prints(&["next: create"]);
}

#[test]
fn the_company_example_is_applied_changed_moved_and_torn_down() {
    let cluster = Cluster::start();
    cluster.folder.copy_example("examples/company/fleet");
    // The test's CRDs are those of 0.14.
    let file = "examples/company/fleet/fleet.yaml";
    let edit = |from: &str, to: &str| cluster.folder.write(file, cluster.folder.read(file).replace(from, to));
    edit("arcVersion: 0.15.1", "arcVersion: 0.14.2");
    let tool = |command: &str| cluster.tool(&format!("{command} examples/company/fleet --env staging --yes"));
    tool("apply").ok();
    let sets = cluster.names("autoscalingrunnersets");
    assert!(sets.len() > 30 && cluster.has("configmap ci-inventory -n arc-systems"));

    edit("maxRunners: 1}\n    production", "maxRunners: 2}\n    production");
    tool("apply").ok().prints(&[&format!("Sets: {} restart listener", sets.len())]);
    edit("namespace: ci-<<", "namespace: runners-<<");
    tool("apply").ok().prints(&["Service stops", "kept Namespace ci-acme"]);
    let moved = Vec::from_iter(sets.iter().map(|set| set.replacen("ci-", "runners-", 1)));
    assert_eq!(cluster.names("autoscalingrunnersets"), moved);
    tool("apply").ok().prints(&["up to date"]);

    cluster.assert_refuses(
        || cluster.tool("teardown examples/company/fleet --env production-us --yes"),
        &["the cluster has the environment `staging`"],
    );
    tool("teardown").ok().prints(&["in the environment `staging` at https://127.0.0.1", "The fleet is gone"]);
    let kinds =
        "autoscalingrunnersets,deployments,serviceaccounts,roles,rolebindings,configmaps,validatingadmissionpolicies";
    assert_eq!(cluster.names(kinds), [""; 0]);
}

#[test]
fn two_overlays_of_one_fleet_leave_each_other_alone_and_a_shared_scale_set_is_found() {
    let cluster = Cluster::start();
    cluster.folder.copy("function-config");
    cluster.folder.write("fleet/fleet.yaml", to_yaml(&fleet("{createNamespaces: true}")));
    cluster.folder.write("fleet/kustomization.yaml", "{resources: [fleet.yaml], components: [../function-config]}");
    for (name, namespace) in [("blue", "ci"), ("green", "ci"), ("far", "elsewhere")] {
        let runs_on = if name == "green" { "green" } else { "small" };
        let patch = format!("- {{op: add, path: /spec/defaults/runsOn, value: {runs_on}}}");
        let overlay = json!({"resources": ["../fleet"], "transformers": ["../function-config/render"], "namePrefix": format!("{name}-"),
            "namespace": namespace, "patches": [{"target": {"kind": "RunnerFleet"}, "patch": patch}]});
        cluster.folder.write(format!("{name}/kustomization.yaml"), to_yaml(&overlay));
    }
    cluster.tool("apply blue --yes").ok();
    cluster.assert_refuses(|| cluster.tool("apply green --yes"), &["--inventory"]);
    cluster.tool("apply green --yes --inventory ci/green").ok();
    cluster.tool("apply blue --yes").ok().prints(&["up to date"]);
    assert_eq!(cluster.names("autoscalingrunnersets"), ["ci/blue-web-small", "ci/green-web-small"]);
    assert!(!cluster.tool("doctor").stdout.contains("runs-on-clash"));

    cluster.apply(&cluster.folder.run(&["render", "far"]).objects());
    for command in ["status", "status blue", "doctor", "doctor far"] {
        cluster.tool(command).prints(&["runs-on-clash", "ci/blue-web-small and elsewhere/far-web-small"]);
    }
    assert!(!cluster.tool("status green").stdout.contains("runs-on-clash"));
}
