//! Makes sure that a build runs no program but this one, and fetches nothing. A pull request may have written its files.

use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind};
use runner_fleet_core::yaml::Node;

use super::kustomization::{Content, Kustomization, Part, is_url};
use super::plugin::Plugin;
use super::program::Kustomize;

/// kustomize takes its keys in any letter case, and a later version may have new ones. Only these are known to be safe.
const KEYS: [&str; 31] = [
    "apiVersion",
    "bases",
    "buildMetadata",
    "commonAnnotations",
    "commonLabels",
    "components",
    "configMapGenerator",
    "configurations",
    "crds",
    "generatorOptions",
    "generators",
    "imageTags",
    "images",
    "kind",
    "labels",
    "metadata",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "openapi",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "replicas",
    "resources",
    "secretGenerator",
    "sortOptions",
    "transformers",
    "validators",
    "vars",
];
/// Where kustomize takes a file's name, and so a URL too.
const FILE_KEYS: [&str; 9] =
    ["configurations", "crds", "env", "envs", "files", "patchesStrategicMerge", "path", "paths", "targetFilePath"];
/// These act when a build ends, which a folder of plugin configs never does. What we saw of it would not be what runs.
const LATE_KEYS: [&str; 3] = ["configurations", "crds", "vars"];

fn refusal(origin: &Origin, message: impl AsRef<str>) -> Diagnostic {
    kind::UNTRUSTED_BUILD.at(origin, message, "if you trust these files, add `--enable-exec`; otherwise remove this")
}

/// The plugins that a build of `top` runs. It fails if one is neither kustomize's nor this program.
pub(super) fn vet(
    top: &Kustomization,
    kustomize: &mut Kustomize,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Plugin>, Reported> {
    let mut found = Diagnostics::default();
    for one in top.reached() {
        vet_file(one, &mut found);
    }
    // Only now is it safe to let kustomize read the configs.
    let mut plugins = Vec::new();
    let parts: Vec<_> = top.parts_below().filter(|part| part.role.is_plugin() && !found.has_errors()).collect();
    for part in parts {
        for config in kustomize.configs(part, &mut found).iter().flatten() {
            let plugin = Plugin::of(config);
            if matches!(plugin, Plugin::Container | Plugin::Other) {
                found.push(refusal(&part.entry.origin, "this names another program than runner-fleet from the PATH"));
            } else if plugin == Plugin::BuiltIn && url_in(config).is_some() {
                found.push(refusal(&part.entry.origin, "this names a remote file"));
            }
            plugins.push(plugin);
        }
    }
    let vetted = found.all_clear();
    diagnostics.extend(found);
    vetted.map(|()| plugins)
}

fn vet_file(one: &Kustomization, found: &mut Diagnostics) {
    found.extend(one.doubts.iter().cloned());
    for (key, value) in one.document.entries().filter(|(key, _)| !KEYS.contains(&key.as_str())) {
        found.push(refusal(&value.origin, format!("`{key}` is not a field that is known to run no program")));
    }
    found.extend(url_in(&one.document).map(|url| refusal(&url.origin, "this names a remote file")));
    for Part { role, entry, content } in &one.parts {
        match content {
            Content::Remote => found.push(refusal(&entry.origin, "this names a remote base")),
            Content::Unreadable => {
                let message = format!("`{}` is no file, and no folder with a kustomization of its own", entry.text());
                found.push(kind::IO.at(
                    &entry.origin,
                    message,
                    "correct the path; a kustomization cannot include itself",
                ));
            }
            Content::Folder(folder) if role.is_plugin() => {
                let late = folder.reached().into_iter().flat_map(|inner| LATE_KEYS.map(|key| &inner.document[key]));
                found.extend(
                    late.filter(|value| value.is_present())
                        .map(|value| refusal(&value.origin, "this could hide which program a plugin runs")),
                );
            }
            _ => {}
        }
    }
}

fn url_in(node: &Node) -> Option<&Node> {
    // A generator's file may be written `key=path`.
    let is_remote = |file: &&Node| file.text().splitn(2, '=').any(is_url);
    let named = node.entries().filter(|(key, _)| FILE_KEYS.iter().any(|file| file.eq_ignore_ascii_case(key)));
    let own = named.flat_map(|(_, value)| value.items().iter().chain([value])).find(is_remote);
    own.or_else(|| node.children().find_map(url_in))
}
