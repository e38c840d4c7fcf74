//! `import` against legacy ARC's own CRDs. No legacy controller runs.

use std::path::PathBuf;

use runner_fleet_support::cluster::{Cluster, writes};
use runner_fleet_support::*;

fn crds() -> PathBuf {
    setting("ARC_BINARIES").join("legacy-crds")
}

/// A value of the type that `schema` describes, which is not the field's default.
fn sample(field: &str, schema: &Value) -> Value {
    let container = "[{name: marker, image: 'marker:1'}]";
    yaml(match (field, schema["type"].as_str()) {
        ("containers" | "initContainers" | "sidecarContainers" | "ephemeralContainers", _) => container,
        ("env" | "dockerEnv" | "imagePullSecrets", _) => "[{name: marker}]",
        ("volumeMounts" | "dockerVolumeMounts", _) => "[{name: work, mountPath: /marker}]",
        ("volumes", _) => "[{name: marker, emptyDir: {}}]",
        ("envFrom", _) => "[{secretRef: {name: marker}}]",
        ("resources" | "dockerdContainerResources", _) => "{limits: {cpu: 7}}",
        ("affinity", _) => "{podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: marker}]}}",
        ("dnsConfig", _) => "{searches: [marker]}",
        ("dnsPolicy", _) => "Default",
        ("imagePullPolicy", _) => "Never",
        ("containerMode", _) => "kubernetes",
        ("hostAliases", _) => "[{ip: 10.0.0.2, hostnames: [marker]}]",
        ("securityContext", _) => "{fsGroup: 7}",
        ("tolerations", _) => "[{key: marker}]",
        ("topologySpreadConstraints", _) => "[{maxSkew: 1, topologyKey: marker, whenUnsatisfiable: DoNotSchedule}]",
        ("githubAPICredentialsFrom", _) => "{secretRef: {name: marker}}",
        ("volumeClaimTemplates", _) => {
            "[{metadata: {name: marker}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]"
        }
        ("scheduledOverrides", _) => {
            "[{startTime: '2020-01-01T00:00:00Z', endTime: '2020-01-02T00:00:00Z', recurrenceRule: {frequency: Weekly}, minReplicas: 7}]"
        }
        ("dockerdWithinRunnerContainer", _) => "true",
        ("dockerMTU", _) => "1400",
        (_, Some("boolean")) => "false",
        (_, Some("integer")) => "7",
        (_, Some("string")) => "marker",
        (_, Some("array")) => "[marker]",
        (_, Some("object")) => "{marker: marker}",
        _ => "7Gi",
    })
}

#[test]
fn each_field_of_the_legacy_crds_is_carried_over_or_named_with_its_reason() {
    let mut walked = 0;
    for (kind, file, base, places) in [
        ("Runner", "runners", "{organization: acme}", &[""][..]),
        ("RunnerDeployment", "runnerdeployments", "{template: {spec: {organization: acme}}}", &["", "/template/spec"]),
        ("RunnerSet", "runnersets", "{organization: acme}", &[""]),
        ("HorizontalRunnerAutoscaler", "horizontalrunnerautoscalers", "{scaleTargetRef: {name: build}}", &[""]),
    ] {
        let crd = yaml(&read(crds().join(format!("actions.summerwind.dev_{file}.yaml"))));
        let import = |spec: &Value| {
            let object = |kind: &str, spec: &Value| json!({"apiVersion": "actions.summerwind.dev/v1alpha1", "kind": kind, "metadata": {"name": "build", "namespace": "ci"}, "spec": spec});
            let target = object("RunnerDeployment", &yaml("{template: {spec: {organization: acme}}}"));
            let objects = [Some(object(kind, spec)), kind.ends_with("Autoscaler").then_some(target)];
            run(
                &["import", "--arc-version=0.14.2", "--set=githubConfigSecret=a", "-"],
                Vec::from_iter(objects.iter().flatten().map(to_yaml)).join("---\n"),
            )
            .ok()
        };
        for place in places {
            let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
            let fields = schema
                .pointer(&format!("{}/properties", place.replace('/', "/properties/")))
                .unwrap()
                .as_object()
                .unwrap();
            // Each base has these, or one in their place.
            let is_basic = |field: &str| {
                ["template", "scaleTargetRef", "organization", "repository", "enterprise"].contains(&field)
            };
            for (field, schema) in fields.iter().filter(|(field, _)| !is_basic(field)) {
                let mut spec = yaml(base);
                // It gives the same mode as the default, so it shows only where that is off.
                if field == "dockerdWithinRunnerContainer" {
                    spec.pointer_mut(place).unwrap()["dockerEnabled"] = json!(false);
                }
                let plain = import(&spec).stdout;
                spec.pointer_mut(place).unwrap()[field] = sample(field, schema);
                let imported = import(&spec);
                let is_named = imported.stderr.contains(&format!("`{field}` is left out"));
                assert!(imported.stdout != plain || is_named, "{kind}{place}/{field}: {}", imported.stderr);
                walked += 1;
            }
        }
    }
    assert!(walked > 120, "{walked}");
}

#[test]
fn a_cluster_with_only_legacy_arc_is_imported_and_its_objects_stay_as_they_are() {
    let cluster = Cluster::without_crds();
    cluster.install_crds_from(&crds());
    let objects = documents(
        "{apiVersion: actions.summerwind.dev/v1alpha1, kind: RunnerDeployment, metadata: {name: build, namespace: ci},
          spec: {template: {spec: {organization: acme, labels: [large], sidecarContainers: [{name: db, image: 'db:1', ports: [{containerPort: 80}]}]}}}}
---
{apiVersion: actions.summerwind.dev/v1alpha1, kind: HorizontalRunnerAutoscaler, metadata: {name: build, namespace: ci},
 spec: {scaleTargetRef: {name: build}, minReplicas: 2, maxReplicas: 8}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: legacy, namespace: default}, spec: {selector: {matchLabels: {a: b}},
 template: {metadata: {labels: {a: b}}, spec: {containers: [{name: manager, image: summerwind/actions-runner-controller, args: [--common-runner-labels=all]}]}}}}",
    );
    cluster.kubectl("create namespace ci").ok();
    cluster.send("apply", &objects).ok();
    let from_files =
        run(&["import", "--arc-version=0.14.2", "-"], Vec::from_iter(objects.iter().map(to_yaml)).join("---\n"))
            .ok()
            .stdout;
    let requests = cluster.requests_of(|| {
        for flags in ["", " --namespace ci"] {
            assert_eq!(cluster.tool(&format!("import --live --arc-version=0.14.2{flags}")).ok().stdout, from_files);
        }
    });
    assert_eq!(writes(&requests), [""; 0]);
    cluster.install_crds("0.14.2");
    cluster.tool("doctor").says(&["also has legacy ARC"]);
    let rendered = run(&["render", "-"], from_files.replace("0.15.1", "0.14.2")).objects();
    assert!(items(&find(&rendered, SET, "build")["spec"]["runnerScaleSetLabels"]).contains(&json!("all")));
    let before = cluster.get("runnerdeployments,horizontalrunnerautoscalers -n ci");
    cluster.apply(&rendered);
    cluster.try_out(&rendered).ok();
    assert_eq!(cluster.get("runnerdeployments,horizontalrunnerautoscalers -n ci"), before);
}
