//! A command touches only what is its fleet's.

use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::*;

/// The fleet `name` in the namespace `n`, with `spec` merged over the usual one.
pub fn named(name: &str, spec: &str) -> Value {
    let mut fleet = fleet(spec);
    fleet["metadata"] = json!({"name": name, "namespace": "n"});
    fleet["spec"]["createNamespaces"] = json!(true);
    fleet
}

fn of_repository(name: &str, repository: &str, spec: &str) -> Value {
    let mut fleet = named(name, spec);
    fleet["spec"]["repositories"] = json!({repository: {"runners": {"build": {}}}});
    fleet
}

const ENVIRONMENTS: &str = "{environments: {production: {}, staging: {defaults: {runsOn: staging}}}}";

#[test]
fn no_command_takes_one_environment_for_another() {
    let cluster = Cluster::start();
    cluster.folder.write("fleet.yaml", to_yaml(&named("ci", ENVIRONMENTS)));
    let production = cluster.folder.run(&["render", "fleet.yaml", "--env", "production"]);
    cluster.folder.write("production.yaml", &production.stdout);
    // First as kubectl applies it, with no inventory.
    cluster.apply(&production.objects());
    for _ in 0..2 {
        for command in
            ["teardown --yes", "teardown", "apply --yes", "restart --yes", "doctor --fix", "status", "plan --live"]
        {
            let run = || cluster.tool(&format!("{command} fleet.yaml --env staging"));
            cluster.assert_refuses(
                run,
                &["the cluster has the environment `production`, and this is the environment `staging`"],
            );
        }
        cluster.tool("apply fleet.yaml --env production --yes").ok();
    }
    cluster
        .shell("runner-fleet apply - --inventory n/ci-inventory --yes < production.yaml")
        .ok()
        .prints(&["up to date"]);
    cluster.shell("runner-fleet status - < production.yaml").ok().prints(&["n/web-small"]);
    let staging =
        "runner-fleet render fleet.yaml --env staging | runner-fleet apply - --inventory n/ci-inventory --yes";
    cluster.assert_refuses(|| cluster.shell(staging), &["keeps none of the recorded sets"]);
    cluster.tool("teardown fleet.yaml --env production --yes").ok();
    assert_eq!(cluster.names("autoscalingrunnersets,configmaps"), [""; 0]);
}

#[test]
fn a_teardown_must_know_the_environment_of_a_set_that_records_none() {
    let cluster = Cluster::start();
    cluster.folder.write("fleet.yaml", to_yaml(&named("ci", ENVIRONMENTS)));
    cluster.apply(&cluster.folder.run(&["render", "fleet.yaml", "--env", "production"]).objects());
    cluster.kubectl("annotate autoscalingrunnerset web-small -n n runnerfleet.dev/environment-").ok();
    cluster.assert_refuses(|| cluster.tool("teardown fleet.yaml --env staging --yes"), &["records no environment"]);
    cluster.tool("teardown fleet.yaml --env production --yes").ok();
}

#[test]
fn two_environments_share_a_cluster_as_the_refusal_advises() {
    let cluster = Cluster::start();
    let fleet = named("ci", &ENVIRONMENTS.replace("runsOn: staging", "runsOn: staging, name: staging"));
    cluster.tool_apply(&fleet, "--env production --yes").ok();
    let advice = "--inventory n/inventory-ci-staging";
    cluster.assert_refuses(|| cluster.tool_apply(&fleet, "--env staging --yes"), &[advice]);
    cluster.tool_apply(&fleet, &format!("--env staging --yes {advice}")).ok();
    cluster.tool("status fleet.yaml --env staging").ok().prints(&["n/staging"]);
    cluster.assert_refuses(|| cluster.tool("teardown fleet.yaml --env staging --yes"), &[advice]);
    cluster.tool(&format!("teardown fleet.yaml --env staging --yes {advice}")).ok().prints(&["kept Role n/ci-manager"]);
    cluster.tool_apply(&fleet, "--env production --yes").ok().prints(&["up to date"]);
    assert_eq!(cluster.names("autoscalingrunnersets,configmaps"), ["n/web-small", "n/ci-inventory"]);
}

#[test]
fn what_another_fleet_has_is_refused() {
    let cluster = Cluster::start();
    let account = "{serviceAccounts: {deployer: {}}, defaults: {serviceAccountName: deployer}}";
    let controller = "{controller: {install: true}, lifecycle: {guard: false}}";
    let mut one = of_repository("one", "acme/app", account);
    merge(&mut one["spec"], &yaml(controller));
    cluster.tool_apply(&one, "--yes").ok();
    for (repository, spec, object) in [
        ("other/app", "", "AutoscalingRunnerSet n/app-build"),
        ("other/site", account, "ServiceAccount n/deployer"),
        ("other/site", controller, "arc-gha-rs-controller"),
    ] {
        let flags = "--yes --adopt --allow-replace --inventory n/two-inventory";
        let run = || cluster.tool_apply(&of_repository("two", repository, spec), flags);
        cluster.assert_refuses(run, &[object, "belongs to the fleet `one`, whose inventory is n/one-inventory"]);
    }
    cluster.folder.write("two.yaml", to_yaml(&of_repository("two", "other/app", account)));
    cluster.assert_refuses(|| cluster.tool("restart two.yaml --yes").prints(&["belongs to the fleet `one`"]), &[]);
    cluster
        .tool("teardown two.yaml --yes --inventory n/two-inventory")
        .ok()
        .prints(&["kept AutoscalingRunnerSet n/app-build: it belongs to"]);
    let tenant = of_repository("two", "other/site", &account.replace("deployer: {}", "deployer: {create: false}"));
    cluster.tool_apply(&tenant, "--yes").ok().prints(&["Namespace n is left as it is"]);
    cluster.tool_apply(&one, "--yes").ok().prints(&["up to date"]);

    // A set moves to another fleet, and keeps running.
    let uid = || cluster.get("autoscalingrunnerset site-build -n n")["metadata"]["uid"].clone();
    let before = uid();
    one["spec"]["repositories"]["other/site"] = json!({"runners": {"build": {}}});
    cluster.assert_refuses(|| cluster.tool_apply(&one, "--yes"), &["`--adopt` moves a set"]);
    cluster.tool_apply(&one, "--yes --adopt").ok();
    cluster
        .tool_apply(&of_repository("two", "other/docs", ""), "--yes")
        .ok()
        .prints(&["kept AutoscalingRunnerSet n/site-build"]);
    assert_eq!(uid(), before);
}

#[test]
fn what_another_tool_has_is_taken_only_when_asked() {
    let cluster = Cluster::start();
    cluster.tool_apply(&named("ci", ""), "--yes").ok();
    let quota = "{defaults: {objects: {a: {apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {pods: '9'}}}}}}";
    for manager in ["Terraform", "argocd-controller"] {
        cluster.kubectl(&format!("create quota q -n n --hard=services=1 --field-manager={manager}")).ok();
        cluster.assert_refuses(|| cluster.tool_apply(&named("ci", quota), "--yes"), &[manager, "--adopt"]);
        cluster.tool_apply(&named("ci", ""), "--yes").ok().prints(&["up to date"]);
        cluster.tool_apply(&named("ci", quota), "--yes --adopt").ok().prints(&["spec.hard.services"]);
        cluster.tool_apply(&named("ci", ""), "--yes").ok().says(&["deleted ResourceQuota n/q"]);
    }

    cluster.tool_apply(&named("ci", quota), "--yes").ok();
    cluster.kubectl("delete quota q -n n").ok();
    cluster.kubectl("create quota q -n n --hard=services=1").ok();
    cluster.tool_apply(&named("ci", ""), "--yes").ok().prints(&["kept ResourceQuota n/q: someone else has made"]);

    cluster.serve(&[("kustomize.toolkit.fluxcd.io", "Kustomization")]);
    let flux =
        yaml("{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: ci, namespace: n}}");
    cluster.send("create", &[flux]).ok();
    let set = "autoscalingrunnerset web-small -n n";
    cluster
        .kubectl(&format!("label {set} kustomize.toolkit.fluxcd.io/name=ci kustomize.toolkit.fluxcd.io/namespace=n"))
        .ok();
    cluster.kubectl("annotate role ci-manager -n n argocd.argoproj.io/tracking-id=ci").ok();
    cluster.assert_refuses(|| cluster.tool("teardown fleet.yaml --yes"), &["Flux manages", "Argo CD manages"]);
    cluster.patch("kustomization ci -n n", &json!({"spec": {"suspend": true}}));
    cluster.kubectl("annotate role ci-manager -n n argocd.argoproj.io/tracking-id-").ok();
    cluster.tool("teardown fleet.yaml --yes").ok().prints(&["The fleet is gone"]);
}

#[test]
fn a_runner_whose_name_is_also_a_folder_is_restarted_alone() {
    let cluster = Cluster::start();
    let objects =
        cluster.apply_fleet("ci/fleet.yaml", &fleet("{controller: {install: true}, defaults: {runners: {web: {}}}}"));
    let team = json!({"apiVersion": "runnerfleet.dev/v1alpha1", "kind": "RunnerTeam", "metadata": {"name": "web"}, "spec": {"repositories": {}}});
    cluster.folder.write("web/team.yaml", to_yaml(&team));
    cluster.folder.write(
        "ci/fleet.yaml",
        to_yaml(&fleet("{teams: {web: {repositories: [acme/api]}}, defaults: {runners: {web: {}}}}")),
    );
    crate::arc::reconcile(&cluster, &objects);
    cluster.apply(&[cluster::secret("arc-runners", "github-app")]);
    let ready = r#"{"status":{"replicas":1,"readyReplicas":1}}"#;
    cluster
        .kubectl(&format!(
            "patch deployment arc-gha-rs-controller -n arc-systems --subresource=status --type=merge -p {ready}"
        ))
        .ok();
    assert!(!cluster.tool("restart ci web").ok().prints(&["web-web-listener"]).stdout.contains("web-small"));
    cluster.tool("restart ci ./web").ok().prints(&["web-web-listener", "web-small-listener"]);
}
