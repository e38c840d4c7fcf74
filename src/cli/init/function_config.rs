//! The copy of the project's folder `function-config`.

use runner_fleet_core::api::key as ours;

use crate::cli::schema::Schema;

pub(super) const FOLDER: &str = "function-config";

const FILES: [(&str, &str); 6] = [
    ("kustomization.yaml", include_str!("../../../function-config/kustomization.yaml")),
    ("field-specs.yaml", include_str!("../../../function-config/field-specs.yaml")),
    ("name-references.yaml", include_str!("../../../function-config/name-references.yaml")),
    ("prepare.yaml", include_str!("../../../function-config/prepare.yaml")),
    ("render/kustomization.yaml", include_str!("../../../function-config/render/kustomization.yaml")),
    ("render/render.yaml", include_str!("../../../function-config/render/render.yaml")),
];

/// Each file's path and text. kustomize takes a config with no function annotation for a legacy plugin's.
pub(super) fn files(is_for_plugin: bool) -> impl Iterator<Item = (String, String)> {
    let text = move |text: &str| {
        text.split_inclusive('\n').filter(|line| !(is_for_plugin && line.contains(ours::FUNCTION))).collect()
    };
    let files = FILES.map(|(name, stored)| (name, text(stored))).into_iter();
    files.chain([("runnerfleet.schema.json", Schema.run().text)]).map(|(name, text)| (format!("{FOLDER}/{name}"), text))
}
