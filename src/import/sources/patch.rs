//! Which fields of which objects a kustomization's patch or replacement sets.

use std::path::Path;

use crate::diagnostic::Diagnostics;
use crate::input::{files, patches};
use crate::yaml::{self, Dialect, Node, node};

/// The fields of Flux's and Argo CD's objects that say how a release is delivered, and not what it holds.
const DELIVERY: &[&str] = &[
    "metadata.annotations",
    "metadata.finalizers",
    "metadata.labels",
    "spec.chart.spec.interval",
    "spec.chart.spec.reconcileStrategy",
    "spec.chart.spec.sourceRef",
    "spec.chart.spec.verify",
    "spec.decryption",
    "spec.deletionPolicy",
    "spec.dependsOn",
    "spec.destination.name",
    "spec.destination.server",
    "spec.driftDetection",
    "spec.ignoreDifferences",
    "spec.info",
    "spec.install",
    "spec.interval",
    "spec.layerSelector",
    "spec.maxHistory",
    "spec.project",
    "spec.provider",
    "spec.prune",
    "spec.retryInterval",
    "spec.revisionHistoryLimit",
    "spec.rollback",
    "spec.secretRef",
    "spec.serviceAccountName",
    "spec.suspend",
    "spec.syncPolicy",
    "spec.test",
    "spec.timeout",
    "spec.uninstall",
    "spec.upgrade",
    "spec.wait",
];

pub(super) struct Edit {
    /// As kustomize selects objects. What it does not state matches anything.
    target: Node,
    /// With dots. Empty if it is not known.
    field: String,
}

impl Edit {
    pub fn may_reach(&self, kind: &str, name: &str) -> bool {
        may_match(&self.target["kind"], kind) && may_match(&self.target["name"], name)
    }

    pub fn is_about_delivery(&self) -> bool {
        let mut rests = DELIVERY.iter().filter_map(|start| self.field.strip_prefix(start));
        rests.any(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

/// kustomize reads `pattern` as a regular expression. Only plain words and choices of them are ruled out here.
fn may_match(pattern: &Node, text: &str) -> bool {
    let mut choices = pattern.text().trim_matches(['^', '(', ')', '$']).split('|');
    choices.any(|choice| {
        choice.is_empty() || choice == text || choice.contains(|c: char| !c.is_alphanumeric() && c != '-')
    })
}

/// `patch` stands in the file `owner`. One that cannot be read may set anything in its target.
pub(super) fn edits(owner: &Path, patch: &Node) -> Vec<Edit> {
    match documents(owner, patch) {
        Some(documents) => documents.iter().flat_map(|document| edits_in(document, patch)).collect(),
        None => vec![Edit { target: patch["target"].clone(), field: String::new() }],
    }
}

fn documents(owner: &Path, patch: &Node) -> Option<Vec<Node>> {
    let written = patch.get("patch").unwrap_or(patch);
    let bytes = match patches::file(owner, patch) {
        Some(file) => files::read(&file).ok()?,
        None if written.is_map() || written.is_list() => return Some(vec![written.clone()]),
        None => written.text().into(),
    };
    let mut found = Diagnostics::default();
    yaml::parse_file("", &bytes, Dialect::Helm, &mut found).filter(|_| !found.has_errors())
}

fn edits_in(document: &Node, patch: &Node) -> Vec<Edit> {
    let aimed = |target: &Node, fields: Vec<String>| -> Vec<Edit> {
        fields.into_iter().map(|field| Edit { target: target.clone(), field }).collect()
    };
    if document.is_list() {
        document.items().iter().flat_map(|item| edits_in(item, patch)).collect()
    } else if document.has("op") {
        aimed(&patch["target"], operation_fields(document))
    } else if document.has("targets") {
        let targets = document["targets"].items().iter();
        targets.flat_map(|target| aimed(&target["select"], replaced_fields(target))).collect()
    } else {
        let own = node!({"kind": (&document["kind"]), "name": (&document["metadata"]["name"])});
        aimed(patch.get("target").unwrap_or(&own), merged_fields(document, patch.has("options")))
    }
}

fn operation_fields(operation: &Node) -> Vec<String> {
    let pointers: &[&str] = match operation["op"].text() {
        "test" => &[],
        "move" => &["from", "path"],
        _ => &["path"],
    };
    pointers.iter().map(|pointer| operation[pointer].text().trim_start_matches('/').replace('/', ".")).collect()
}

fn replaced_fields(target: &Node) -> Vec<String> {
    match target["fieldPaths"].items() {
        [] => vec!["metadata.name".to_owned()],
        paths => paths.iter().map(|path| path.text().to_owned()).collect(),
    }
}

/// A merge patch's kind and name only say what it is for, unless it `may_rename`.
fn merged_fields(patch: &Node, may_rename: bool) -> Vec<String> {
    const IDENTITY: [&str; 4] = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];
    let mut fields = leaves(patch);
    fields.retain(|field| may_rename || !IDENTITY.contains(&field.as_str()));
    fields
}

fn leaves(map: &Node) -> Vec<String> {
    let below = |key: &str, child: &Node| {
        if child.is_map() {
            leaves(child).iter().map(|rest| format!("{key}.{rest}")).collect()
        } else {
            vec![key.to_owned()]
        }
    };
    map.entries().flat_map(|(key, child)| below(key, child)).collect()
}
