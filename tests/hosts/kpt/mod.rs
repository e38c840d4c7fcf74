//! kpt: rendering and updating a package, and `kpt live`.

mod live;
mod packages;
mod setters;

use runner_fleet_support::*;

use crate::programs::provided;

/// `line` is split at spaces. A cluster is the one whose kubeconfig is in `folder`.
fn kpt(folder: &Folder, line: &str) -> Run {
    let mut kpt = command(provided("kpt"));
    kpt.args(line.split(' ')).current_dir(folder.path()).env("HOME", folder.path());
    Run::of(kpt.env("KUBECONFIG", folder.path().join("kubeconfig")), "")
}

/// Makes `runners` the example's package, with `fleet` in it.
fn write_package(folder: &Folder, fleet: &Value) {
    folder.write("runners/Kptfile", read("examples/kpt/exec/Kptfile"));
    folder.write("runners/fleet.yaml", local(fleet));
}

fn local(fleet: &Value) -> String {
    let mut fleet = fleet.clone();
    fleet["metadata"]["annotations"] = json!({"config.kubernetes.io/local-config": "true"});
    to_yaml(&fleet)
}

fn render(folder: &Folder) -> Run {
    kpt(folder, "fn render --allow-exec runners")
}
