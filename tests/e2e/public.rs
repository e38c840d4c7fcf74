//! `import` on configurations from public repositories, which are not part of this one.

use std::path::{Path, PathBuf};

use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::*;

use crate::arc;
use crate::chart_cases::{helm, name};
use crate::charts::{assert_imports, import, import_rendered_and_live};

/// The public configurations that get an error, with the file and the words that say why.
const REFUSED: [(&str, &[&str], &str); 14] = [
    // The URL is a placeholder, and the work volume's size is mis-indented.
    ("kube-misindented-storage", &["values.yaml"], "it is a placeholder"),
    // A placeholder for `runAsUser`, and another for the set's name.
    ("proxy-tls-placeholders", &["values.yaml"], "securityContext.runAsUser"),
    ("helmfile-gotmpl", &["input.yaml"], "`helmfile --file input.yaml template | runner-fleet import -"),
    ("umbrella-dind-tcp", &["input.yaml"], "`helm template RELEASE CHART"),
    ("flux-wrapper-37-sets", &["input.yaml"], "`helm get manifest"),
    ("argo-dind-first-container", &["input.yaml"], "`argocd app manifests"),
    ("argo-dind-mtu-override", &["input.yaml"], "`argocd app manifests"),
    ("argo-dind-proxy-ca", &["input.yaml"], "`argocd app manifests"),
    ("argo-four-sets-layered", &["input.yaml"], "`argocd app manifests"),
    ("argo-parameters-umbrella", &["input.yaml"], "`argocd app manifests"),
    ("ctl-argo-single-namespace", &["input.yaml"], "`argocd app manifests"),
    ("ctl-kustomize-inline", &["input.yaml"], "kustomize build --enable-helm"),
    ("kustomize-valuesfile", &["input.yaml"], "kustomize build --enable-helm"),
    ("kustomize-valuesinline", &["input.yaml"], "kustomize build --enable-helm"),
];

fn cases() -> Vec<PathBuf> {
    let cases = folders(&setting("E2E_DATA").join("wild"));
    assert!(cases.len() >= 31, "there are {} cases", cases.len());
    cases
}

fn refusal(case: &Path, file: &str) -> Option<&'static str> {
    REFUSED.iter().find(|(refused, files, _)| *refused == name(case) && files.contains(&file)).map(|(.., why)| *why)
}

#[test]
fn import_then_render_is_the_same_as_the_chart() {
    for case in cases() {
        for file in ["values.yaml", "input.yaml"].into_iter().filter(|file| case.join(file).exists()) {
            match refusal(&case, file) {
                Some(reason) => drop(import("", &case, file).refused(&[reason])),
                None => assert_imports("", &case, file),
            }
        }
    }
}

#[test]
fn importing_helms_output_rendered_or_live_gives_the_same_objects() {
    let is_importable = |case: &PathBuf| case.join("expected.yaml").exists() && refusal(case, "values.yaml").is_none();
    let live_cases = import_rendered_and_live(cases().into_iter().filter(is_importable).collect());
    assert!(live_cases > 20, "{live_cases}");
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
