//! Gives a patched fleet its files and lines back. kustomize passes on values, and not where they were written.

use std::collections::HashMap;
use std::rc::Rc;

use runner_fleet_core::diagnostic::{Origin, Source, Step};
use runner_fleet_core::yaml::{Map, Node, Value};
use runner_fleet_core::{api, documents};

use super::kustomization::{Kustomization, Part};
use super::patches;
use crate::files;

/// The fleets, teams and patches of one build, as their files have them.
pub(super) struct Written {
    /// By whether it is a team, and its name.
    documents: HashMap<(bool, String), Vec<Node>>,
    /// The outermost first. Those that are written in a kustomization have no lines of their own.
    patches: Vec<(Node, Option<Origin>)>,
    /// What a value is put down to that no file holds.
    top: Rc<Source>,
}

fn key_of(document: &Node) -> (bool, String) {
    (api::is_team(document), document.metadata().name().text().to_owned())
}

impl Written {
    pub fn of(top: &Kustomization) -> Self {
        let mut documents: HashMap<_, Vec<_>> = HashMap::new();
        for document in
            top.parts_below().flat_map(Part::own_documents).filter(|document| api::is_fleet_or_team(document))
        {
            documents.entry(key_of(document)).or_default().push(document.clone());
        }
        let mut patches = Vec::new();
        for one in top.reached() {
            for patch in patches::of(&one.document) {
                let file = one.file.with_file_name(patch.get("path").unwrap_or(patch).text());
                match patches::file(&one.file, patch)
                    .filter(|file| file.is_file())
                    .and_then(|file| files::read(&file).ok())
                {
                    Some(bytes) => patches.extend(
                        documents::unjudged(&files::name(&file), &bytes).into_iter().map(|document| (document, None)),
                    ),
                    None => {
                        let text = patch.get("patch").unwrap_or(patch);
                        patches.extend(
                            documents::unjudged("", text.text().as_bytes())
                                .into_iter()
                                .map(|document| (document, Some(text.origin.clone()))),
                        );
                    }
                }
            }
        }
        patches.retain(|(patch, _)| api::has_our_api_group(patch));
        Self { documents, patches, top: Source::named(files::name(&top.file)) }
    }

    /// The file's form of `patched`. Of several with one name, it is the one that has most in common with it.
    pub fn source_of(&self, patched: &Node) -> Option<&Node> {
        let named = self.documents.get(&key_of(patched))?;
        if named.len() == 1 {
            named.first()
        } else {
            named.iter().max_by_key(|written| shared_values(written, patched))
        }
    }

    pub fn placed(&self, patched: &Node) -> Node {
        let source = self.source_of(patched);
        let root = source.map_or_else(|| Origin::root(&self.top, None), |source| source.origin.as_root());
        let patches = self.patches.iter().filter(|(patch, _)| api::is_team(patch) == api::is_team(patched));
        let holders: Vec<_> = source
            .map(|source| (source, None))
            .into_iter()
            .chain(patches.map(|(patch, at)| (patch, at.as_ref())))
            .collect();
        self.place(patched, root, &holders)
    }

    /// `holders` are what the files have in the place of `node`.
    fn place(&self, node: &Node, origin: Origin, holders: &[(&Node, Option<&Origin>)]) -> Node {
        let child = |step: Step, child: &Node| {
            let inner = holders.iter().filter_map(|(holder, at)| Some((counterpart(holder, &step, child)?, *at)));
            let inner: Vec<_> = inner.collect();
            let holds = |(holder, _): &&(&Node, _)| {
                child.is_map() && holder.is_map() || child.is_list() && holder.is_list() || *holder == child
            };
            let written = inner.iter().find(holds).map(|(holder, at)| at.unwrap_or(&holder.origin));
            let source = written.and_then(Origin::source).unwrap_or(&self.top);
            self.place(child, origin.child_in(step, source, written.and_then(Origin::span)), &inner)
        };
        let value = match &node.value {
            Value::List(items) => {
                Value::List(Rc::new(items.iter().enumerate().map(|(at, item)| child(Step::Index(at), item)).collect()))
            }
            Value::Map(_) => {
                let entries = node.entries().map(|(key, value)| (key.clone(), child(Step::Key(key.clone()), value)));
                Value::Map(Rc::new(entries.collect::<Map>()))
            }
            scalar => scalar.clone(),
        };
        Node { value, origin }
    }
}

/// What `holder` has at `step`. A patch has a map where the fleet has a list of named items.
fn counterpart<'a>(holder: &'a Node, step: &Step, child: &Node) -> Option<&'a Node> {
    match step {
        Step::Key(key) => holder.get(key),
        Step::Index(at) => holder.items().get(*at).or_else(|| holder.get(child["name"].text())),
    }
}

fn shared_values(one: &Node, other: &Node) -> usize {
    if one.is_map() {
        one.entries().map(|(key, value)| shared_values(value, &other[key])).sum()
    } else {
        usize::from(one == other)
    }
}
