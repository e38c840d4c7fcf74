//! Our output against what Helm renders from ARC's charts.

use std::path::{Path, PathBuf};

use crate::arc;
use crate::cluster::Cluster;
use crate::support::sameness::differences;
use crate::support::*;

/// The public configurations that get an error, with the file and the words that say why.
const REFUSED: [(&str, &[&str], &str); 4] = [
    // The URL is a placeholder, and the work volume's size is mis-indented.
    ("kube-misindented-storage", &["values.yaml"], "it is a placeholder"),
    // A placeholder for `runAsUser`, and another for the set's name.
    ("proxy-tls-placeholders", &["values.yaml"], "securityContext.runAsUser"),
    ("flux-wrapper-37-sets", &["input.yaml"], "home-made wrapper chart"),
    ("helmfile-gotmpl", &["input.yaml"], "a helmfile holds templates"),
];

pub fn cases(folder: &str, count: usize) -> Vec<PathBuf> {
    let cases = folders(&setting("E2E_DATA").join(folder));
    assert!(cases.len() >= count, "{folder} has {} cases", cases.len());
    cases
}

fn name(case: &Path) -> &str {
    case.file_name().unwrap().to_str().unwrap()
}

pub fn helm(case: &Path) -> Vec<Value> {
    documents(&read(case.join("expected.yaml")))
}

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
    let mut import = command(BINARY);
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
    Run::of(import.args(case.join("base.yaml").exists().then_some("--base=base.yaml")), "")
}

#[test]
fn a_short_fleet_is_the_same_as_each_chart_case() {
    for (chart, count) in [("set", 26), ("controller", 14)] {
        for case in cases(&format!("charts/{chart}"), count) {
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
        let case = setting("E2E_DATA").join("charts").join(chart).join(case);
        let changed: Vec<Value> =
            serde_json::from_str(&json!(written_for(chart, &case)).to_string().replace(from, to)).unwrap();
        assert!(!differences(&helm(&case), &changed).is_empty(), "{from} in {}", name(&case));
    }
}

#[test]
fn import_then_render_is_the_same_as_the_chart() {
    for (chart, folder, count) in [("set", "charts/set", 26), ("controller", "charts/controller", 14), ("", "wild", 31)]
    {
        for case in cases(folder, count) {
            for file in ["values.yaml", "input.yaml"].into_iter().filter(|file| case.join(file).exists()) {
                let imported = import(chart, &case, file);
                if let Some((.., reason)) =
                    REFUSED.iter().find(|(refused, files, _)| *refused == name(&case) && files.contains(&file))
                {
                    imported.refused(&[reason]);
                    continue;
                }
                assert_eq!(imported.code, 0, "{}/{file}: {}", name(&case), imported.stderr);
                let ours = run(&["render", "-"], imported.stdout).objects();
                assert_eq!(differences(&helm(&case), &ours), [""; 0], "{}/{file}", name(&case));
            }
        }
    }
}

#[test]
fn importing_helms_output_rendered_or_live_gives_the_same_objects() {
    let cluster = Cluster::start();
    let (mut failures, mut live_cases) = (Vec::new(), 0);
    let is_importable = |case: &PathBuf| {
        case.join("expected.yaml").exists()
            && !REFUSED.iter().any(|(refused, files, _)| *refused == name(case) && files.contains(&"values.yaml"))
    };
    let all = [cases("charts/set", 26), cases("charts/controller", 14), cases("wild", 31)].concat();
    let all: Vec<_> = all.into_iter().filter(is_importable).map(|case| (helm(&case), case)).collect();
    cluster.prepare(&Vec::from_iter(all.iter().flat_map(|(rendered, _)| rendered.clone())));
    for (rendered, case) in all {
        let facts = yaml(&read(case.join("case.yaml")));
        let flags = format!("--with-secrets --kubernetes-version {}", text(&facts["kubernetesVersion"]));
        let mut compare = |how: &str, imported: Run, theirs: &[Value], stored: &dyn Fn(Vec<Value>) -> Vec<Value>| {
            let found = match imported.code {
                0 => differences(theirs, &stored(run(&["render", "-"], imported.stdout).objects())),
                _ => vec![imported.stderr],
            };
            failures.extend(found.iter().map(|difference| format!("{} {how}: {difference}", name(&case))));
        };
        let from_file = run(&Vec::from_iter(format!("import - {flags}").split(' ')), read(case.join("expected.yaml")));
        compare("rendered", from_file, &rendered, &|ours| ours);

        let mut applied = rendered.clone();
        applied.iter_mut().for_each(|object| drop(object["metadata"].as_object_mut().unwrap().remove("finalizers")));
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
    assert!(failures.is_empty() && live_cases > 55, "{live_cases} live cases\n{}", failures.join("\n"));
}

#[test]
fn kubernetes_refuses_the_values_that_import_does() {
    let cluster = Cluster::start();
    for (case, _, reason) in REFUSED.iter().filter(|(_, files, _)| files.contains(&"values.yaml")) {
        let folder = setting("E2E_DATA").join("wild").join(case);
        import("", &folder, "values.yaml").refused(&[reason]);
        let helm = helm(&folder);
        cluster.prepare(&helm);
        let applied = cluster.send("apply", &helm);
        let refusal =
            if applied.code == 0 { cluster.send("create --dry-run=server", &arc::pods(&helm)) } else { applied };
        assert!(refusal.code == 1 && !refusal.stderr.contains("not found"), "{case}: {refusal:?}");
    }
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
            crate::cluster::eventually("the CRD is in force", || {
                cluster.try_out(&newest).stderr.contains("field not declared in schema")
            });
        }
        let objects = run(&["render", "-"], fleet.to_string()).objects();
        crate::cluster::eventually("the CRD takes the fleet", || cluster.try_out(&objects).code == 0);
        cluster.apply(&objects);
        cluster.try_out(&arc::pods(&objects)).ok();
    }
    let existing = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "existing", "namespace": "arc-runners"}});
    let objects: Vec<_> =
        cases("charts/set", 26).iter().flat_map(|case| written_for("set", case)).chain([existing]).collect();
    cluster.apply(&objects);
    cluster.try_out(&arc::pods(&objects)).ok();
}
