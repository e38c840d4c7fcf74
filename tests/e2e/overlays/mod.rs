//! Overlays under the real kustomize. None of these tests needs a cluster.

mod commands;
mod differential;
mod faults;
mod layouts;
mod model;
mod trust;

use runner_fleet_support::*;

use crate::examples::kustomize;

const BASE: &str = "{resources: [fleet.yaml], components: [../function-config]}";

/// `fleet/` with the fleet of `spec`, `function-config/`, and `top/`, which renders after `overlay`.
fn layout(spec: &str, overlay: &str) -> Folder {
    let folder = Folder::with(&[("fleet/fleet.yaml", &to_yaml(&fleet(spec))), ("fleet/kustomization.yaml", BASE)]);
    folder.copy("function-config");
    write_overlay(&folder, "top", overlay);
    folder
}

fn write_overlay(folder: &Folder, name: &str, overlay: &str) {
    let mut kustomization = yaml("{resources: [../fleet], transformers: [../function-config/render]}");
    merge(&mut kustomization, &yaml(overlay));
    folder.write(format!("{name}/kustomization.yaml"), to_yaml(&kustomization));
}

/// An entry of `patches`, in flow style, that merges `spec` into the fleet.
fn patch(spec: &str) -> Value {
    json!({"patch": to_yaml(&fleet_of(&yaml(spec)))})
}

fn build(folder: &Folder, path: &str) -> Run {
    kustomize("kustomize", &folder.path().join(path))
}
