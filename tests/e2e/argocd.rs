//! What we tell Argo CD's users to do, on the API server.

use runner_fleet_support::argocd::sync;
use runner_fleet_support::cluster::{Cluster, eventually};
use runner_fleet_support::*;

use crate::arc;

/// As Argo CD's manual installs it: with a client-side apply.
fn install(cluster: &Cluster, deployment: &str, container: &str) {
    let objects = documents(&format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: argocd-cm, namespace: argocd}},
           data: {{url: kept, kustomize.buildOptions: --enable-helm}}}}\n---\n\
         {{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {deployment}, namespace: argocd}},
           spec: {{selector: {{matchLabels: {{a: b}}}}, template: {{metadata: {{labels: {{a: b}}}}, spec: {{
             containers: [{{name: {container}, image: argocd, env: [{{name: KEPT}}]}}],
             initContainers: [{{name: copyutil, image: argocd}}], volumes: [{{name: var-files}}, {{name: plugins}}]}}}}}}}}"
    ));
    cluster.prepare(&objects);
    cluster.kubectl("delete configmaps,deployments -n argocd --all").ok();
    cluster.send("apply", &objects).ok();
}

#[test]
fn the_manuals_commands_keep_all_that_an_installation_has() {
    let cluster = Cluster::start();
    let page = read("docs/gitops.md");
    let scripts: Vec<_> =
        code_blocks(&page).into_iter().filter(|(_, script)| script.contains("--patch-file")).collect();
    assert_eq!(scripts.len(), 3);
    for (deployment, container, flag) in [
        ("argocd-repo-server", "argocd-repo-server", ""),
        ("cd-argocd-repo-server", "repo-server", " --helm-release cd"),
    ] {
        install(&cluster, deployment, container);
        let follow = |(_, script): &(&str, &str)| {
            let script = script
                .replace("argocd plugin", &format!("argocd plugin{flag}"))
                .replace("argocd-repo-server", deployment);
            cluster.shell(&script).ok();
        };
        [&scripts[1], &scripts[2]].into_iter().for_each(follow);
        let settings = cluster.get("configmap argocd-cm -n argocd")["data"].clone();
        assert_eq!((settings.as_object().unwrap().len(), &settings["url"]), (8, &json!("kept")));
        assert_eq!(settings["kustomize.buildOptions"], "--enable-helm --enable-alpha-plugins");
        let pod = || cluster.get(&format!("deployment {deployment} -n argocd"))["spec"]["template"]["spec"].clone();
        let sorted = |list: &Value| Vec::from_iter(std::collections::BTreeSet::from_iter(names(list))).join(" ");
        assert_eq!(sorted(&pod()["initContainers"]), "copyutil runner-fleet");
        assert_eq!(sorted(&named(&pod()["containers"], container)["env"]), "KEPT KUSTOMIZE_PLUGIN_HOME");

        install(&cluster, deployment, container);
        follow(&scripts[0]);
        assert_eq!(sorted(&pod()["containers"]), format!("{container} runner-fleet"));
    }
}

#[test]
fn no_output_can_be_piped_to_kubectl_so_that_settings_are_lost() {
    let cluster = Cluster::start();
    install(&cluster, "argocd-repo-server", "argocd-repo-server");
    let state = || {
        ["configmap argocd-cm", "deployment argocd-repo-server"].map(|what| cluster.get(&format!("{what} -n argocd")))
    };
    let before = state();
    let legacy = "plugin --legacy-plugin";
    for output in ["config", "plugin", "plugin --only deployment", &format!("{legacy} --build-options=")] {
        for verb in ["apply", "apply --validate=false", "apply --server-side --force-conflicts", "replace"] {
            assert_ne!(
                cluster.shell(&format!("runner-fleet argocd {output} | kubectl {verb} -f -")).code,
                0,
                "{output} | {verb}"
            );
        }
    }
    let patch = "kubectl patch configmap argocd-cm -n argocd --patch-file /dev/stdin";
    cluster.shell(&format!("runner-fleet argocd {legacy} --only configmap | {patch}")).says(&["add `--build-options`"]);
    assert_eq!(state(), before);
}

#[test]
fn a_patch_with_a_target_suits_kustomize_too() {
    let settings =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd}, data: {url: kept}}";
    let folder = Folder::with(&[
        ("settings.yaml", settings),
        ("health.yaml", &run(&["argocd", "config"], "").ok().stdout),
        (
            "kustomization.yaml",
            "{resources: [settings.yaml], patches: [{path: health.yaml, target: {name: argocd-cm}}]}",
        ),
    ]);
    folder.exec("kustomize", &["build", "."]).ok().prints(&[
        "apiVersion: v1",
        "url: kept",
        "resource.customizations.health",
    ]);
}

#[test]
fn a_renamed_secret_account_or_role_does_not_stop_a_sync() {
    let cluster = Cluster::start();
    let kubectl = |line: &str, objects: &[Value]| cluster.send(line, objects);
    let rendered = |suffix: &str, spec: &str| {
        let mut fleet = fleet(&format!(
            "{{secrets: {{gh-{suffix}: {{stringData: {{github_token: t}}}}}}, serviceAccounts: {{sa-{suffix}: {{}}}},
              overrides: {{githubConfigSecret: gh-{suffix}, serviceAccountName: sa-{suffix}}}, {spec}}}"
        ));
        fleet["metadata"]["name"] = json!(format!("fleet-{suffix}"));
        let objects = run(&["render", "-"], fleet.to_string()).objects();
        cluster.prepare(&objects);
        objects
    };
    let platform =
        |suffix| rendered(suffix, &format!("controller: {{install: true, serviceAccount: {{name: arc-{suffix}}}}}"));
    let tenant = |suffix| rendered(suffix, "defaults: {namespace: tenant, runsOn: tenant}");
    let stale = |old: &[Value], new: &[Value]| {
        let is_stale = |object: &&Value| new.iter().all(|other| arc::address(other) != arc::address(object));
        old.iter().filter(is_stale).filter(|object| cluster.has(&arc::address(object))).count()
    };
    for (old, new, flags) in [(platform("a"), platform("b"), &[][..]), (tenant("c"), tenant("d"), &["--tenant"])] {
        let application =
            run(&[&["argocd", "application", "--repo=r", "--path=p"], flags].concat(), "").objects().remove(0);
        sync(&application, &[], &old, &kubectl).unwrap();
        let secret = arc::address(of_kind(&old, "Secret").next().unwrap());
        eventually("the guard acts", || cluster.guards(&secret));

        // Without the option, the prune comes first and no retry gets past it.
        let plain =
            |value: Value| serde_json::from_str::<Value>(&value.to_string().replace("PruneLast=true", "A=b")).unwrap();
        let refusal = sync(&plain(application.clone()), items(&plain(json!(old))), &new, &kubectl).unwrap_err();
        assert!(refusal.contains("still needs this"), "{refusal}");

        eventually("the sync succeeds", || sync(&application, &old, &new, &kubectl).is_ok());
        assert_eq!(stale(&old, &new), 0);
    }
}
