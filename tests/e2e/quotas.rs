//! `own-quota` against the API server's own admission.

use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::*;

use crate::arc;

const RANGES: [&str; 10] = [
    "[]",
    "[{type: Container, max: {cpu: 1500m}}]",
    "[{type: Container, min: {cpu: 500m}}]",
    "[{type: Container, default: {cpu: 1}}]",
    "[{type: Container, defaultRequest: {cpu: 100m}}]",
    "[{type: Container, default: {cpu: 1}, defaultRequest: {cpu: 100m}, maxLimitRequestRatio: {cpu: 10}}]",
    "[{type: Container, maxLimitRequestRatio: {cpu: 2}}]",
    "[{type: Pod, max: {cpu: 3}}]",
    "[{type: Pod, min: {cpu: 1}}]",
    "[{type: Pod, max: {cpu: 2}}, {type: Container, default: {cpu: 1}}]",
];
const QUOTAS: [&str; 4] = ["{}", "{limits.cpu: 3}", "{cpu: 1}", "{requests.ephemeral-storage: 1Gi, pods: 1}"];
const RUNNERS: [&str; 6] = [
    "{}",
    "{containers: {runner: {resources: {limits: {cpu: 2}}}}}",
    "{containers: {runner: {resources: {requests: {cpu: 1200m}}}}}",
    "{containers: {runner: {resources: {requests: {cpu: 50m}, limits: {cpu: 1}}}}}",
    "{containerMode: dind, containers: {runner: {resources: {limits: {cpu: 1}}}}}",
    "{containerMode: dind, containerDefaults: {resources: {requests: {cpu: 500m}, limits: {cpu: 2}}}}",
];

#[test]
fn we_refuse_just_the_pods_that_the_fleets_own_objects_would() {
    let (cluster, mut cases) = (Cluster::start(), Vec::new());
    let (mut bounds, mut pods) = (Vec::new(), Vec::new());
    for (number, (range, quota)) in RANGES.iter().flat_map(|range| QUOTAS.map(|quota| (range, quota))).enumerate() {
        let head = format!("apiVersion: v1, metadata: {{name: own, namespace: n{number}}}");
        let range = yaml(&format!("{{{head}, kind: LimitRange, spec: {{limits: {range}}}}}"));
        let mut quota = yaml(&format!("{{{head}, kind: ResourceQuota, spec: {{hard: {quota}}}}}"));
        for runner in RUNNERS {
            let objects = json!({"range": range, "quota": quota});
            let mut fleet = fleet(&json!({"defaults": yaml(runner), "overrides": {"namespace": format!("n{number}"), "objects": objects}}).to_string());
            let passes = runner_fleet::render(fleet.to_string().as_bytes()).is_success;
            fleet["spec"]["checks"] = json!({"own-quota": "ignore"});
            let mut pod = arc::pods(&documents(&runner_fleet::render(fleet.to_string().as_bytes()).output)).remove(0);
            pod["metadata"]["name"] = json!(format!("case-{}", pods.len()));
            pod["spec"]["serviceAccountName"] = json!("default");
            cases.push((passes, format!("{runner} under {objects}")));
            pods.push(pod);
        }
        // No controller runs here to count what is used.
        let nothing: Value =
            quota["spec"]["hard"].as_object().unwrap().keys().map(|name| (name.clone(), json!(0))).collect();
        quota["status"] = json!({"hard": quota["spec"]["hard"], "used": nothing});
        bounds.extend([range, quota]);
    }
    cluster.apply(&bounds);
    let quotas = Vec::from_iter(of_kind(&bounds, "ResourceQuota").cloned());
    cluster.send("apply --server-side --subresource=status", &quotas).ok();

    let answer = cluster.send("create --dry-run=server -o name", &pods);
    let accepted = |number: usize| answer.stdout.lines().any(|line| line == format!("pod/case-{number}"));
    assert!((40..200).contains(&answer.stdout.lines().count()), "{}", answer.stderr);
    let wrong = cases.iter().enumerate().filter(|(number, (passes, _))| *passes != accepted(*number));
    let wrong = Vec::from_iter(wrong.map(|(_, (passes, case))| format!("we pass: {passes}, for {case}")));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
