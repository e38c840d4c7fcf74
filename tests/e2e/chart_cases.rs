//! Values for ARC's charts, each with what Helm renders from them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use runner_fleet_support::*;

/// It holds `set/<case>` and `controller/<case>`. With `ARC_CHARTS`, Helm renders them now; otherwise they are stored.
pub static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| match std::env::var_os("ARC_CHARTS") {
    Some(_) => render_with_helm(&setting("ARC_CHARTS")),
    None => setting("E2E_DATA").join("charts"),
});

/// The cases of `chart`, which is `set` or `controller`.
pub fn of(chart: &str) -> Vec<PathBuf> {
    let cases = folders(&FOLDER.join(chart));
    let fleets = yaml(&read("tests/e2e/charts.yaml"));
    assert_eq!(cases.len(), fleets[chart].as_object().unwrap().len(), "the cases of {chart}");
    cases
}

pub fn name(case: &Path) -> &str {
    case.file_name().unwrap().to_str().unwrap()
}

pub fn helm(case: &Path) -> Vec<Value> {
    documents(&read(case.join("expected.yaml")))
}

fn render_with_helm(charts: &Path) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("chart-cases");
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    let all = yaml(&read("tests/e2e/chart-values.yaml"));
    for (kind, chart, release, namespace) in [
        ("set", "gha-runner-scale-set", "web", "arc-runners"),
        ("controller", "gha-runner-scale-set-controller", "arc", "arc-systems"),
    ] {
        for (name, values) in all[kind].as_object().unwrap() {
            let version = |marker| name.rsplit_once(marker).map(|(_, version)| version).filter(|own| own.contains('.'));
            let (arc, kubernetes) = (version("-arc-").unwrap_or("0.14.2"), version("-kubernetes-").unwrap_or("1.34"));
            let facts =
                json!({"release": release, "namespace": namespace, "arcVersion": arc, "kubernetesVersion": kubernetes});
            let mut helm = command("helm");
            helm.args(["template", release]).arg(charts.join(arc).join(chart));
            helm.args(["--namespace", namespace, "--kube-version", kubernetes, "--values", "-"]);
            let rendered = Run::of(&mut helm, to_yaml(values)).ok().stdout;
            let case = folder.join(kind).join(name);
            fs::create_dir_all(&case).unwrap();
            for (file, text) in [("values", to_yaml(values)), ("case", to_yaml(&facts)), ("expected", rendered)] {
                fs::write(case.join(file).with_extension("yaml"), text).unwrap();
            }
        }
    }
    folder
}
