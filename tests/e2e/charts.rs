//! Our output against what Helm renders from ARC's charts.

use std::path::{Path, PathBuf};

use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::sameness::{differences, lost_by_import};
use runner_fleet_support::*;

use crate::arc;
use crate::chart_cases::{self, helm, name};

fn written_for(chart: &str, case: &Path) -> Vec<Value> {
    let (facts, mut spec) =
        (yaml(&read(case.join("case.yaml"))), yaml(&read("tests/e2e/charts.yaml"))[chart][name(case)].clone());
    let fields = spec.as_object_mut().unwrap_or_else(|| panic!("charts.yaml has no fleet for {}", name(case)));
    let scope = fields.remove("scope").unwrap_or(json!(["repositories", "acme/web"]));
    if let Some(web) = fields.remove("web") {
        spec[text(&scope[0])] =
            json!({text(&scope[1]): {"name": "web", "githubConfigSecret": "github-app", "runners": {"web": web}}});
    }
    merge(&mut spec, &json!({"arcVersion": facts["arcVersion"], "kubernetesVersion": facts["kubernetesVersion"]}));
    run(&["render", "-"], fleet_of(&spec).to_string()).objects()
}

pub fn import(chart: &str, case: &Path, file: &str) -> Run {
    let facts = yaml(&read(case.join("case.yaml")));
    let mut import = command(binary());
    import.current_dir(case).args([
        "import",
        file,
        "--with-secrets",
        "--chart",
        facts["chart"].as_str().unwrap_or(chart),
    ]);
    for (flag, fact) in [
        ("--release", "release"),
        ("--namespace", "namespace"),
        ("--arc-version", "arcVersion"),
        ("--kubernetes-version", "kubernetesVersion"),
    ] {
        import.args([flag, text(&facts[fact])]);
    }
    // The cases' values name the controller where it is another, since Helm rendered them with no cluster to ask.
    let is_controller = facts["chart"].as_str().unwrap_or(chart) == "controller";
    import.args((!is_controller).then_some("--controller=arc-systems/arc"));
    Run::of(import.args(case.join("base.yaml").exists().then_some("--base=base.yaml")), "")
}

#[test]
fn a_short_fleet_is_the_same_as_each_chart_case() {
    for chart in ["set", "controller"] {
        for case in chart_cases::of(chart) {
            assert_eq!(differences(&helm(&case), &written_for(chart, &case)), [""; 0], "{}", name(&case));
        }
    }
}

#[test]
fn the_comparison_notices_a_change() {
    for (chart, case, from, to) in [
        ("set", "dind", "docker:dind", "docker:28"),
        ("set", "dind", "\"emptyDir\":{}", "\"hostPath\":{}"),
        ("set", "custom-pod", "warm", "other"),
        ("set", "kubernetes", "pods/exec", "pods/attach"),
        ("set", "kubernetes", "\"serviceAccountName\":\"ci-kube-mode\"", "\"serviceAccountName\":\"default\""),
        ("set", "minimal", "arc-gha-rs-controller", "other"),
        ("set", "own-account", "existing", "other"),
        ("set", "metadata", "on-listenerrole\"", "other\""),
        ("controller", "default", "--log-level=debug", "--log-level=info"),
        ("controller", "everything", "leases", "configmaps"),
    ] {
        let case = chart_cases::FOLDER.join(chart).join(case);
        let changed: Vec<Value> =
            serde_json::from_str(&json!(written_for(chart, &case)).to_string().replace(from, to)).unwrap();
        assert!(!differences(&helm(&case), &changed).is_empty(), "{from} in {}", name(&case));
    }
}

/// `file` of `case` imports to a fleet that is the same as what Helm renders.
pub fn assert_imports(chart: &str, case: &Path, file: &str) {
    let imported = import(chart, case, file);
    assert_eq!(imported.code, 0, "{}/{file}: {}", name(case), imported.stderr);
    let ours = run(&["render", "-"], imported.stdout).objects();
    assert_eq!(lost_by_import(&helm(case), &ours), [""; 0], "{}/{file}", name(case));
}

#[test]
fn import_then_render_is_the_same_as_the_chart() {
    for chart in ["set", "controller"] {
        for case in chart_cases::of(chart) {
            assert_imports(chart, &case, "values.yaml");
        }
    }
}

#[test]
fn importing_helms_output_rendered_or_live_gives_the_same_objects() {
    let live_cases = import_rendered_and_live([chart_cases::of("set"), chart_cases::of("controller")].concat());
    assert!(live_cases > 35, "{live_cases}");
}

/// Imports Helm's output for each case, from a file and from a cluster. It returns how many the cluster took.
pub fn import_rendered_and_live(cases: Vec<PathBuf>) -> usize {
    let cluster = Cluster::start();
    let (mut failures, mut live_cases) = (Vec::new(), 0);
    let all: Vec<_> = cases.into_iter().map(|case| (helm(&case), case)).collect();
    cluster.prepare(&Vec::from_iter(all.iter().flat_map(|(rendered, _)| rendered.clone())));
    for (rendered, case) in all {
        let facts = yaml(&read(case.join("case.yaml")));
        let flags = format!("--with-secrets --kubernetes-version {}", text(&facts["kubernetesVersion"]));
        let mut compare = |how: &str, imported: Run, theirs: &[Value], stored: &dyn Fn(Vec<Value>) -> Vec<Value>| {
            let found = match imported.code {
                0 => lost_by_import(theirs, &stored(run(&["render", "-"], imported.stdout).objects())),
                _ => vec![imported.stderr],
            };
            failures.extend(found.iter().map(|difference| format!("{} {how}: {difference}", name(&case))));
        };
        let from_file = run(&Vec::from_iter(format!("import - {flags}").split(' ')), read(case.join("expected.yaml")));
        compare("rendered", from_file, &rendered, &|ours| ours);

        let mut applied = rendered.clone();
        for object in &mut applied {
            drop(object["metadata"].as_object_mut().unwrap().remove("finalizers"));
        }
        if cluster.send("create", &applied).code == 0 {
            live_cases += 1;
            // Both sides get the server's defaults.
            let stored = |objects: Vec<Value>| -> Vec<Value> {
                let (workloads, others): (Vec<_>, Vec<_>) =
                    objects.into_iter().partition(|object| object["kind"] == SET || object["kind"] == "Deployment");
                let stored = |object: &Value| {
                    yaml(&cluster.send("replace --dry-run=server -o json", std::slice::from_ref(object)).ok().stdout)
                };
                workloads.iter().map(stored).chain(others).collect()
            };
            compare("live", cluster.tool(&format!("import --live {flags}")), &stored(rendered), &stored);
        }
        cluster.send("delete --ignore-not-found --wait=false", &applied);
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    live_cases
}

#[test]
fn each_version_passes_its_own_crd_and_makes_valid_pods() {
    let cluster = Cluster::without_crds();
    let everything = yaml(&read("tests/cases/everything/fleet.yaml"));
    let vault = "/spec/enterprises/acme/runners/jobs-with-a-name-too-long-to-keep";
    for (version, lacks) in [
        ("0.9.3", &["keyVault", "listenerMetrics", "scaleSetLabels"][..]),
        ("0.13.1", &["scaleSetLabels"]),
        ("0.14.2", &[]),
    ] {
        cluster.install_crds(version);
        let mut fleet = everything.clone();
        for layer in ["/spec/enterprises/acme", vault] {
            fleet
                .pointer_mut(layer)
                .unwrap()
                .as_object_mut()
                .unwrap()
                .retain(|field, _| !lacks.contains(&field.as_str()));
        }
        merge(
            &mut fleet["spec"],
            &json!({"arcVersion": version, "controller": {"install": true, "metrics": {"enabled": true}}}),
        );
        if !lacks.is_empty() {
            // The CRD does judge: it refuses what a later version would get.
            let newest = run(&["render", "-"], everything.to_string()).objects();
            cluster.prepare(&newest);
            cluster::eventually("the CRD is in force", || {
                cluster.try_out(&newest).stderr.contains("field not declared in schema")
            });
        }
        let objects = run(&["render", "-"], fleet.to_string()).objects();
        cluster::eventually("the CRD takes the fleet", || cluster.try_out(&objects).code == 0);
        cluster.apply(&objects);
        cluster.try_out(&arc::pods(&objects)).ok();
    }
    let existing = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "existing", "namespace": "arc-runners"}});
    let objects: Vec<_> =
        chart_cases::of("set").iter().flat_map(|case| written_for("set", case)).chain([existing]).collect();
    cluster.apply(&objects);
    cluster.try_out(&arc::pods(&objects)).ok();
}
