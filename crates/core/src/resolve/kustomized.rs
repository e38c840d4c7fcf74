//! What kustomize has done to a fleet beyond patching it, and to the objects beside it.

use std::collections::HashMap;
use std::rc::Rc;

use smol_str::SmolStr;

use super::images::ImageChanges;
use crate::kubernetes::{Kind, ObjectId};
use crate::yaml::Node;

/// The default is for a fleet that kustomize has not touched.
#[derive(Clone, Default)]
pub struct Kustomized {
    pub affixes: Affixes,
    /// The kustomization's `namespace`; null if it has none.
    pub namespace: Node,
    /// The labels that are meant for selectors too.
    pub selector: Node,
    pub images: Rc<ImageChanges>,
    pub beside: Rc<Renamed>,
}

/// Each `namePrefix` and `nameSuffix`, joined.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Affixes {
    pub prefix: String,
    pub suffix: String,
}

impl Affixes {
    pub fn is_empty(&self) -> bool {
        self.prefix.is_empty() && self.suffix.is_empty()
    }

    pub fn around(&self, name: &str) -> String {
        [&self.prefix, name, &self.suffix].concat()
    }

    pub fn strip<'a>(&self, name: &'a str) -> Option<&'a str> {
        name.strip_prefix(&self.prefix)?.strip_suffix(&self.suffix)
    }
}

/// An object that kustomize has renamed or generated, or that a fleet makes under a prefix.
#[derive(Clone)]
pub struct Target {
    pub id: ObjectId,
    pub affixes: Affixes,
    /// The whole object, if it comes from a generator.
    pub generated: Option<Node>,
    /// Whether its name still gets a hash, when the whole build ends.
    pub is_hashed: bool,
}

/// Such objects, by their kind and each name that they have had.
#[derive(Clone, Default)]
pub struct Renamed(HashMap<(SmolStr, SmolStr), Vec<Rc<Target>>>);

impl Renamed {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add<'a>(&mut self, names: impl IntoIterator<Item = &'a str>, target: Target) {
        let target = Rc::new(target);
        for name in names {
            let known = self.0.entry((target.id.kind.clone(), name.into())).or_default();
            if !known.last().is_some_and(|last| Rc::ptr_eq(last, &target)) {
                known.push(target.clone());
            }
        }
    }

    /// Those that have had `name`, in any namespace.
    pub fn all(&self, kind: Kind<'_>, name: &str) -> impl Iterator<Item = &Target> {
        let known = self.0.get(&(kind.name.into(), name.into())).into_iter().flatten();
        known.map(Rc::as_ref).filter(move |target| target.id.is(kind))
    }

    /// What a fleet with `affixes` means by a name. Of several, it is the one that shares most of its overlays.
    pub fn find(&self, kind: Kind<'_>, namespace: &str, name: &str, affixes: &Affixes) -> Option<&Target> {
        let is_in_reach = |target: &&Target| kind.is_cluster_wide() || target.id.namespace == namespace;
        self.all(kind, name).filter(is_in_reach).max_by_key(|target| {
            let Affixes { prefix, suffix } = &target.affixes;
            let is_from_above = affixes.prefix.starts_with(prefix) && affixes.suffix.ends_with(suffix);
            (is_from_above, prefix.len() + suffix.len())
        })
    }
}
