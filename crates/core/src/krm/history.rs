//! The annotations in which kustomize keeps an item's earlier names. No other file knows them.
//!
//! They are undocumented, though unchanged from 5.0 to 5.8. Nothing else says that two items are one object, or lets a
//! user's RoleBinding follow an account of ours. `tests/e2e/overlays` fails if they change.

use crate::kubernetes::{Kind, ObjectId};
use crate::references;
use crate::resolve::{Affixes, Renamed, Target};
use crate::yaml::Node;

const NAMES: &str = "internal.config.kubernetes.io/previousNames";
const NAMESPACES: &str = "internal.config.kubernetes.io/previousNamespaces";
const KINDS: &str = "internal.config.kubernetes.io/previousKinds";
const PREFIXES: &str = "internal.config.kubernetes.io/prefixes";
const SUFFIXES: &str = "internal.config.kubernetes.io/suffixes";
const GENERATED: &str = "internal.config.kubernetes.io/generatorBehavior";
const NEEDS_HASH: &str = "internal.config.kubernetes.io/needsHashSuffix";
/// kustomize gives this to each item that it passes to a transformer.
const ID: &str = "kustomize.config.k8s.io/id";

/// The values of an annotation, oldest first.
fn listed<'a>(item: &'a Node, key: &str) -> impl DoubleEndedIterator<Item = &'a str> + use<'a> {
    item.metadata().annotation(key).split(',').filter(|value| !value.is_empty())
}

pub(super) fn is_from_kustomize(item: &Node) -> bool {
    item.metadata().annotations().has(ID)
}

pub(super) fn is_generated(item: &Node) -> bool {
    item.metadata().annotations().has(GENERATED)
}

/// The item's id in its file. The namespace `default` counts as none, as it does for kustomize.
pub(super) fn original_id(item: &Node) -> ObjectId {
    let now = ObjectId::of(item);
    let namespace = listed(item, NAMESPACES).next().unwrap_or(&now.namespace);
    let name = listed(item, NAMES).next().unwrap_or(&now.name);
    Kind::of(item).id(if namespace == "default" { "" } else { namespace }, name)
}

pub(super) fn affixes(item: &Node) -> Affixes {
    Affixes { prefix: listed(item, PREFIXES).rev().collect(), suffix: listed(item, SUFFIXES).collect() }
}

/// Those of `items` that kustomize has renamed or generated.
pub(super) fn renamed<'a>(items: impl Iterator<Item = &'a Node>) -> Renamed {
    let mut renamed = Renamed::default();
    for item in items {
        let name = item.metadata().name().text();
        if !is_generated(item) && listed(item, NAMES).all(|earlier| earlier == name) {
            continue;
        }
        for id in references::secret_named_after(item).into_iter().chain([ObjectId::of(item)]) {
            let generated = is_generated(item).then(|| item.clone());
            let is_hashed = item.metadata().annotations().has(NEEDS_HASH);
            renamed.add(listed(item, NAMES).chain([name]), Target { id, affixes: affixes(item), generated, is_hashed });
        }
    }
    renamed
}

/// Makes `manifest` look as if it had been `name` in `namespace`, and had then gone through the overlays of `fleet`.
pub(super) fn give(manifest: &mut Node, namespace: &str, name: &str, fleet: &Node) {
    let kind = manifest.kind().clone();
    let namespace = if namespace.is_empty() { "_non_namespaceable_" } else { namespace };
    for (key, value) in [(NAMES, name.into()), (NAMESPACES, namespace.into()), (KINDS, kind)] {
        manifest.set(&["metadata", "annotations", key], value);
    }
    for key in [PREFIXES, SUFFIXES] {
        manifest.set(&["metadata", "annotations", key], &fleet.metadata().annotations()[key]);
    }
}
