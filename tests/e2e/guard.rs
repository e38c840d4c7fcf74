//! The admission policies, on the API server.

use runner_fleet_support::cluster::{Cluster, eventually};
use runner_fleet_support::*;

use crate::arc::{self, CONTROLLER};

const CONTROLLERS: [&str; 8] = [
    "deployment arc-gha-rs-controller -n arc-systems",
    "serviceaccount arc-gha-rs-controller -n arc-systems",
    "clusterrole arc-gha-rs-controller",
    "clusterrolebinding arc-gha-rs-controller",
    "role arc-gha-rs-controller-listener -n arc-systems",
    "rolebinding arc-gha-rs-controller-listener -n arc-systems",
    "role arc-gha-rs-controller-leader-election -n arc-systems",
    "namespace arc-systems",
];
const OWN: [&str; 5] =
    ["role ci-manager", "rolebinding ci-manager", "secret github-app", "secret proxy", "configmap corp-ca"];
const TENANTS: [&str; 3] =
    ["role tenant-manager -n tenant", "rolebinding tenant-manager -n tenant", "secret github-app -n tenant"];

#[track_caller]
fn assert_refused(cluster: &Cluster, objects: &[impl AsRef<str>], expected: bool) {
    for what in objects.iter().map(AsRef::as_ref) {
        eventually(&format!("refusing {what} is {expected}"), || cluster.guards(what) == expected);
    }
}

#[test]
fn it_follows_a_name_prefix() {
    let cluster = Cluster::start();
    cluster.folder.copy_example("examples/name-prefix");
    cluster.folder.copy("function-config");
    let file = "examples/name-prefix/fleet.yaml";
    cluster
        .folder
        .write(file, cluster.folder.read(file).replace("\nspec:\n", "\nspec:\n  controller: {install: true}\n"));
    cluster
        .apply(&crate::examples::kustomize("kustomize", &cluster.folder.path().join("examples/name-prefix")).objects());
    for guarded in ["deployment blue-arc-gha-rs-controller -n arc-systems", "role blue-ci-manager -n arc-runners"] {
        eventually("the guard acts", || cluster.guards(guarded));
    }
}

#[test]
fn it_refuses_what_a_set_needs_and_then_lets_go() {
    let cluster = Cluster::start();
    let own = OWN.map(|what| format!("{what} -n arc-runners"));
    let platform = cluster.apply_fleet("platform.yaml", &fleet(
        "{controller: {install: true, replicas: 2}, defaults: {proxy: {https: {url: 'http://p', credentialSecretRef: \
            proxy}},
          githubServerTLS: {certificateFrom: {configMapKeyRef: {name: corp-ca, key: ca}}}}}",
    ));
    let tenant = cluster.apply_fleet("tenant.yaml", &arc::tenant());
    assert!(tenant.iter().all(|object| object["metadata"]["namespace"] == "tenant"));
    cluster.apply(&[
        arc::secret("arc-runners", "github-app"),
        arc::secret("arc-runners", "proxy"),
        arc::secret("arc-runners", "unused"),
        arc::secret("tenant", "github-app"),
    ]);
    cluster.kubectl("create configmap corp-ca -n arc-runners").ok();
    let (platform_set, tenant_set) = (find(&platform, SET, "web-small"), find(&tenant, SET, "web-small"));
    arc::reconcile(&cluster, &platform);
    assert_refused(&cluster, &[&own[..], &CONTROLLERS.map(str::to_owned), &TENANTS.map(str::to_owned)].concat(), true);
    cluster
        .kubectl("delete --raw /apis/rbac.authorization.k8s.io/v1/namespaces/tenant/roles")
        .exits(1)
        .says(&["tenant/web-small still needs this"]);

    // Neither what no set needs, nor the controller's own deletes, nor an object that says so.
    cluster.kubectl("create role old-manager -n arc-runners --verb=get --resource=pods").ok();
    cluster.kubectl("label role old-manager -n arc-runners app.kubernetes.io/component=shared-manager-role").ok();
    let as_controller = format!("secret github-app -n arc-runners --as={CONTROLLER}");
    assert_refused(
        &cluster,
        &[
            "secret unused -n arc-runners",
            "serviceaccount ci-runner -n arc-runners",
            "role old-manager -n arc-runners",
            "role web-small-listener -n arc-runners",
            &as_controller,
        ],
        false,
    );
    cluster.kubectl("annotate secret proxy -n arc-runners runnerfleet.dev/allow-delete=true").ok();
    assert_refused(&cluster, &["secret proxy -n arc-runners"], false);
    cluster.kubectl("annotate secret proxy -n arc-runners runnerfleet.dev/allow-delete-").ok();

    // A terminating set, whose listener has already gone.
    cluster.kubectl("delete autoscalingrunnerset web-small -n arc-runners --wait=false").ok();
    cluster.kubectl("delete autoscalinglistener web-small-listener -n arc-systems --wait=false").ok();
    arc::release(&cluster, &arc::children(platform_set)[0]);
    assert_refused(&cluster, &[&own[..], &CONTROLLERS.map(str::to_owned)].concat(), true);
    arc::finalize(&cluster, platform_set);
    assert_refused(&cluster, &own, false);

    // Only the tenant is left, in a namespace that the platform has never heard of.
    arc::reconcile(&cluster, &tenant);
    assert_refused(&cluster, &CONTROLLERS, true);
    cluster.kubectl("delete autoscalingrunnerset web-small -n tenant --wait=false").ok();
    assert_refused(&cluster, &[&TENANTS[..], &CONTROLLERS].concat(), true);

    // Runners that drain keep their Secret, even once the set names it no more.
    arc::release(&cluster, tenant_set);
    assert_refused(&cluster, &TENANTS[..2], false);
    assert_refused(&cluster, &TENANTS[2..], true);
    cluster.apply_fleet("tenant.yaml", &arc::tenant());
    cluster.kubectl("delete autoscalingrunnerset web-small -n tenant").ok();
    arc::finalize(&cluster, tenant_set);
    assert_refused(&cluster, &[&TENANTS[..], &CONTROLLERS].concat(), false);
}

#[test]
fn it_lets_go_when_the_crds_are_gone() {
    let cluster = Cluster::start();
    cluster.apply_fleet("fleet.yaml", &fleet("{controller: {install: true}}"));
    assert_refused(&cluster, &CONTROLLERS[..1], true);
    cluster.kubectl("delete crd --all").ok();
    assert_refused(&cluster, &CONTROLLERS[..1], false);
}

#[test]
fn what_a_draining_runners_pod_uses_is_kept_until_it_has_gone() {
    let cluster = Cluster::start();
    let objects = cluster.apply_fleet(
        "fleet.yaml",
        &fleet(
            "{checks: {unmounted-file: ignore}, lifecycle: {guard: true}, defaults: {containers: {runner: {envFrom: [{secretRef: {name: npm}}]}},
          volumes: {tools: {projected: {sources: [{configMap: {name: tools}}]}}},
          keyVault: {type: azure_key_vault, proxy: {https: {url: 'http://p', credentialSecretRef: vault-proxy}},
            azureKeyVault: {url: 'https://v', tenantId: t, clientId: c, certificatePath: /c}}}}",
        ),
    );
    cluster.apply(&["npm", "vault-proxy"].map(|name| arc::secret("arc-runners", name)));
    cluster.kubectl("create configmap tools -n arc-runners").ok();
    arc::reconcile(&cluster, &objects);
    let used =
        ["secret npm", "configmap tools", "serviceaccount ci-runner"].map(|what| format!("{what} -n arc-runners"));
    assert_refused(&cluster, &["secret vault-proxy -n arc-runners"], true);
    assert_refused(&cluster, &used, false);
    cluster.kubectl("delete ephemeralrunnerset web-small-abcde -n arc-runners --wait=false").ok();
    assert_refused(&cluster, &used, true);
    assert_refused(&cluster, &["serviceaccount default -n arc-runners"], false);
    arc::release(&cluster, &arc::children(find(&objects, SET, "web-small"))[1]);
    assert_refused(&cluster, &used, false);
}

#[test]
fn what_a_host_prunes_right_after_changing_the_set_is_kept_while_any_runner_uses_it() {
    let cluster = Cluster::start();
    let objects = cluster.apply_fleet("fleet.yaml", &fleet("{lifecycle: {guard: true}}"));
    arc::reconcile(&cluster, &objects);
    let account = ["serviceaccount ci-runner -n arc-runners"];
    let set_runners = |count| set_runners(&cluster, "web-small", count);
    for mark in [
        "annotate {} config.k8s.io/owning-inventory=id",
        "label {} kustomize.toolkit.fluxcd.io/name=runners",
        "label {} app=runners --field-manager=argocd-controller",
    ] {
        cluster.kubectl(&format!("delete {}", account[0])).ok();
        cluster.apply(&objects);
        set_runners(1);
        assert_refused(&cluster, &account, false);
        cluster.kubectl(&mark.replace("{}", account[0])).ok();
        assert_refused(&cluster, &account, true);
        set_runners(0);
        assert_refused(&cluster, &account, false);
    }
}

/// 0.14's CRDs serve here, for a fleet with no set of its own.
#[test]
fn from_0_15_a_secret_is_kept_while_a_runner_names_it() {
    let cluster = Cluster::start();
    cluster.apply_fleet(
        "fleet.yaml",
        &fleet("{arcVersion: 0.15.1, controller: {install: true}, defaults: {enabled: false}}"),
    );
    let runner = arc::children(&set(
        "{defaults: {githubConfigSecret: old, serviceAccountName: default}, serviceAccounts: {default: {}}}",
    ))
    .remove(2);
    cluster.apply(&[arc::secret("arc-runners", "old"), runner.clone()]);
    let used = ["secret old -n arc-runners", "serviceaccount default -n arc-runners"];
    assert_refused(&cluster, &used[..1], true);
    assert_refused(&cluster, &used[1..], false);
    cluster.patch(&format!("{} --subresource=status", arc::address(&runner)), &json!({"status": {"jobId": "j"}}));
    assert_refused(&cluster, &used, true);
}

fn set_runners(cluster: &Cluster, set: &str, count: u8) {
    cluster.patch(
        &format!("ephemeralrunnerset {set}-abcde -n arc-runners --subresource=status"),
        &json!({"status": {"currentReplicas": count}}),
    );
}

#[test]
fn by_default_each_fleet_guards_its_own_namespaces_under_names_of_its_own() {
    let cluster = Cluster::start();
    let [a, b, _] = [("a", true), ("b", true), ("c", false)].map(|(namespace, guard)| {
        let guard = if guard { "" } else { "lifecycle: {guard: false}" };
        cluster.apply_fleet(
            "fleet.yaml",
            &fleet(&format!("{{defaults: {{namespace: {namespace}, runsOn: {namespace}}}, {guard}}}")),
        )
    });
    assert!(a.iter().all(|one| b.iter().all(|other| arc::address(one) != arc::address(other))));
    assert_refused(&cluster, &["role ci-manager -n a", "role ci-manager -n b"], true);
    assert_refused(&cluster, &["role ci-manager -n c"], false);
    cluster
        .send("delete", &Vec::from_iter(a.into_iter().filter(|object| object["metadata"]["namespace"].is_null())))
        .ok();
    assert_refused(&cluster, &["role ci-manager -n a"], false);
    assert_refused(&cluster, &["role ci-manager -n b"], true);
}

#[test]
fn the_rights_of_the_hooks_are_kept_while_a_runner_has_them() {
    let cluster = Cluster::start();
    let objects = cluster.apply_fleet(
        "fleet.yaml",
        &fleet("defaults: {containerMode: kubernetes, runners: {plain: {containerMode: none}}}"),
    );
    arc::reconcile(&cluster, &objects);
    let rights = ["role", "rolebinding"].map(|kind| format!("{kind} ci-kube-mode -n arc-runners"));
    set_runners(&cluster, "web-plain", 1);
    set_runners(&cluster, "web-small", 1);
    assert_refused(&cluster, &rights, true);
    set_runners(&cluster, "web-small", 0);
    assert_refused(&cluster, &rights, false);
}

#[test]
fn a_change_that_strands_a_scale_set_is_refused() {
    let cluster = Cluster::start();
    let spec = "{organizations: {acme: {runnerGroup: one, scaleSetLabels: [a, b], runners: {a: {}, new: {}}}}}";
    let objects = cluster.apply_fleet("fleet.yaml", &fleet(spec));
    arc::reconcile(&cluster, &[find(&objects, SET, "acme-a").clone()]);
    let passes = |set: &str, patch: &Value| {
        let patched = cluster.kubectl(&format!(
            "patch autoscalingrunnerset {set} -n arc-runners --dry-run=server --type=merge -p {patch}"
        ));
        assert!(patched.code == 0 || patched.stderr.contains("ci-guard-scale-sets"), "{}", patched.stderr);
        patched.code == 0
    };
    for change in [
        json!({"githubConfigUrl": "https://github.com/newco"}),
        json!({"runnerGroup": null}),
        json!({"runnerScaleSetLabels": ["a"]}),
    ] {
        eventually("the change is refused", || !passes("acme-a", &json!({"spec": change})));
        assert!(passes("acme-new", &json!({"spec": change})));
        assert!(passes("acme-a", &json!({"spec": change, "metadata": {"annotations": {"runner-scale-set-id": null}}})));
    }
    let harmless = json!({"githubConfigUrl": "https://github.com/ACME/", "runnerGroup": "Default", "runnerScaleSetLabels": ["B", "a"]});
    assert!(passes("acme-a", &json!({"spec": harmless})));
}

#[test]
fn a_namespace_with_many_sets_loses_no_protection() {
    for install in [false, true] {
        let cluster = Cluster::start();
        let apply = |secret: &str, sets: usize| {
            let mut fleet = fleet(&format!(
                "{{controller: {{install: {install}}}, defaults: {{githubConfigSecret: {secret}, containerMode: kubernetes}}}}"
            ));
            fleet["spec"]["defaults"]["runners"] = (1..sets).map(|number| (format!("r{number}"), json!({}))).collect();
            cluster.apply_fleet("fleet.yaml", &fleet)
        };
        let set = find(&apply("old", 13), SET, "web-small").clone();
        assert!(set["metadata"]["labels"]["runnerfleet.dev/listed"].is_string());
        cluster.apply(&["old", "new", "other"].map(|name| arc::secret("arc-runners", name)));
        arc::reconcile(&cluster, std::slice::from_ref(&set));
        set_runners(&cluster, "web-small", 1);
        let used = |secret: &str| {
            [&format!("secret {secret}"), "role ci-manager", "role ci-kube-mode"]
                .map(|what| format!("{what} -n arc-runners"))
        };
        assert_refused(&cluster, &used("old"), true);
        assert_refused(&cluster, &["secret other -n arc-runners"], false);
        cluster
            .kubectl("delete --raw /api/v1/namespaces/arc-runners/secrets?fieldSelector=metadata.name=old")
            .exits(1)
            .says(&["still needs this"]);
        // Only the old runners name the old Secret now. Then the namespace is crowded no more.
        for sets in [13, 1] {
            apply("new", sets);
            assert_refused(&cluster, &used("new"), true);
            assert_refused(&cluster, &used("old"), true);
        }
        cluster.kubectl("delete ephemeralrunnerset web-small-abcde -n arc-runners --wait=false").ok();
        arc::release(&cluster, &arc::children(&set)[1]);
        assert_refused(&cluster, &["secret old -n arc-runners"], false);
    }
}
