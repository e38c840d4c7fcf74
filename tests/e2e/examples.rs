//! The examples, built by kustomize and judged by the API server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use runner_fleet_support::cluster::{Cluster, eventually};
use runner_fleet_support::*;

use crate::arc;

pub fn kustomize(program: impl AsRef<std::ffi::OsStr>, folder: &Path) -> Run {
    Run::of(command(program).args(["build", "--enable-alpha-plugins", "--enable-exec"]).arg(folder), "")
}

/// Those that run the function through its annotation.
pub fn examples() -> Vec<PathBuf> {
    let is_buildable = |file: &PathBuf| {
        file.ends_with("kustomization.yaml")
            && read(file).contains("function-config/render]")
            && !file.starts_with(root().join("examples/argocd"))
    };
    let examples: Vec<_> = files(&root().join("examples"))
        .into_iter()
        .filter(is_buildable)
        .map(|file| file.parent().unwrap().to_owned())
        .collect();
    assert!(examples.len() >= 13);
    examples
}

pub fn example(name: &str) -> Vec<Value> {
    kustomize("kustomize", &root().join("examples").join(name)).objects()
}

#[test]
fn every_example_is_accepted_and_so_are_its_pods() {
    let cluster = Cluster::start();
    cluster.serve(&[("external-secrets.io", "ExternalSecret"), ("monitoring.coreos.com", "PrometheusRule")]);
    let mut all = Vec::new();
    for example in examples() {
        let mut objects = kustomize("kustomize", &example).objects();
        // This cluster has the CRDs of 0.14.
        objects
            .iter_mut()
            .filter_map(|object| object.get_mut("spec")?.as_object_mut())
            .for_each(|spec| drop(spec.remove("listenerConfig")));
        assert!(
            of_kind(&objects, SET).count() > 0 && of_kind(&objects, "RunnerFleet").count() == 0,
            "{}",
            example.display()
        );
        all.extend(objects);
    }
    cluster.apply(&all);
    // kubectl reads the whole schema for each object that it validates, so it gets one of each kind.
    let kinds: BTreeMap<_, _> = all.iter().map(|object| (text(&object["kind"]), object.clone())).collect();
    cluster.send("apply --server-side --validate=strict", &Vec::from_iter(kinds.into_values())).ok();
    let mut misspelt = arc::pods(&all).swap_remove(0);
    misspelt["spec"]["nodeSelectors"] = json!({});
    cluster.try_out(&[misspelt]).exits(1).says(&["field not declared in schema"]);
    cluster.try_out(&arc::pods(&all)).ok();
}

#[test]
fn each_account_may_do_its_own_work_and_no_more() {
    let cluster = Cluster::start();
    cluster.apply(&example("many-repositories"));
    for (account, action, expected) in [
        ("arc-runners:deployer", "patch deployments -n arc-runners", "yes"),
        ("arc-runners:deployer", "delete deployments -n arc-runners", "no"),
        ("arc-runners:deployer", "patch deployments -n arc-jobs", "no"),
        ("arc-runners:deployer", "get secrets -n arc-runners", "no"),
        ("arc-runners:ci-runner", "get secrets -n arc-runners", "no"),
        ("arc-runners:ci-runner", "create pods -n arc-runners", "no"),
        ("arc-jobs:ci-kube-mode", "create pods -n arc-jobs", "yes"),
        ("arc-jobs:ci-kube-mode", "create pods --subresource=exec -n arc-jobs", "yes"),
        ("arc-jobs:ci-kube-mode", "create jobs -n arc-jobs", "yes"),
        ("arc-jobs:ci-kube-mode", "get secrets -n arc-runners", "no"),
        ("arc-systems:arc-gha-rs-controller", "create secrets -n arc-runners", "yes"),
        ("arc-systems:arc-gha-rs-controller", "get configmaps -n arc-jobs", "yes"),
        ("arc-systems:arc-gha-rs-controller", "get secrets -n default", "no"),
    ] {
        assert_eq!(
            cluster.kubectl(&format!("auth can-i {action} --as=system:serviceaccount:{account}")).stdout.trim(),
            expected,
            "{account}: {action}"
        );
    }
}

#[test]
fn every_container_of_every_pod_passes_a_policy_on_limits_and_labels() {
    let cluster = Cluster::start();
    let (compliant, careless) = (example("limits"), example("minimal"));
    cluster.apply(&compliant);
    cluster.apply(&documents(
        r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: limits}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations:
    - expression: "'team' in object.metadata.?labels.orValue({})"
    - expression: "(object.spec.containers + object.spec.?initContainers.orValue([])).all(c, ['cpu', \
        'memory'].all(r, r in c.resources.?limits.orValue({})))"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: limits}
spec: {policyName: limits, validationActions: [Deny]}
"#,
    ));
    eventually("the policy acts", || {
        cluster.send("create --dry-run=server", &arc::pods(&careless)).stderr.contains("denied request")
    });
    // Four runners with their listeners, a job pod and the controller.
    assert_eq!(cluster.send("create --dry-run=server", &arc::pods(&compliant)).ok().stdout.lines().count(), 10);
}

#[test]
fn the_restricted_example_passes_pod_security() {
    let cluster = Cluster::start();
    let objects = example("restricted");
    cluster.apply(&objects);
    cluster
        .kubectl("label namespace arc-systems arc-runners arc-jobs pod-security.kubernetes.io/enforce=restricted")
        .ok();
    cluster.send("create --dry-run=server", &arc::pods(&example("minimal"))).exits(1).says(&["violates PodSecurity"]);
    assert_eq!(cluster.send("create --dry-run=server", &arc::pods(&objects)).ok().stdout.lines().count(), 6);
}
