//! Which files to write and which to remove. A file goes only when no fleet has it and no set needs it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Contents;
use super::file::{Generated, Owner};
use crate::arc::{self, ScaleSetIdentity};
use crate::diagnostic::{Diagnostics, kind};
use crate::kubernetes::{Kind, ObjectId};
use crate::pipeline::Rendered;
use crate::references::Needs;
use crate::render::{self, Object};
use crate::yaml::Node;

#[derive(Default)]
pub struct Changes {
    /// Only the files whose text differs.
    pub written: BTreeMap<String, String>,
    pub removed: Vec<String>,
    /// About the files that stay.
    pub notes: BTreeSet<String>,
}

/// Tells the files of the fleets just rendered from those of others.
struct Ownership<'a> {
    rendered: &'a Rendered,
    /// These fleets, and what they were before they moved to another namespace.
    ours: BTreeSet<Owner>,
    /// Each scale set at GitHub, with its set.
    scale_sets: HashMap<ScaleSetIdentity, &'a Object>,
}

impl<'a> Ownership<'a> {
    fn new(contents: &Contents, rendered: &'a Rendered) -> Self {
        let sets = rendered.objects.iter().filter(|object| object.id.is(arc::SET));
        let scale_sets = sets.map(|set| (ScaleSetIdentity::of(&set.manifest()), set)).collect();
        let mut ownership = Self { rendered, ours: rendered.fleets.iter().map(Owner::of).collect(), scale_sets };
        // One name and one scale set at GitHub make one fleet.
        for stored in contents.generated.values() {
            if let Some(set) = ownership.rival(&stored.manifest) {
                ownership.ours.extend(stored.owners.iter().filter(|owner| owner.name == set.fleet).cloned());
            }
        }
        ownership
    }

    /// The set of ours that has the same scale set at GitHub as `manifest`.
    fn rival(&self, manifest: &Node) -> Option<&'a Object> {
        ObjectId::of(manifest).is(arc::SET).then(|| self.scale_sets.get(&ScaleSetIdentity::of(manifest)).copied())?
    }

    fn others(&self, stored: &Generated) -> BTreeSet<Owner> {
        stored.owners.iter().filter(|owner| !self.ours.contains(owner)).cloned().collect()
    }

    /// The file of `object`, which `stored` may hold already. `Err` has the other fleets that make it differently.
    fn file(&self, object: &Object, stored: Option<&Generated>) -> Result<Generated, BTreeSet<Owner>> {
        let makers = object.makers.iter().filter_map(|position| self.rendered.fleets.get(*position));
        let mut file =
            Generated { owners: makers.map(Owner::of).collect(), lists_owners: true, manifest: object.manifest() };
        let Some(stored) = stored else { return Ok(file) };
        let mut others = self.others(stored);
        // A file that lists no owners may also be from a release that never did, whatever its namespace.
        others.retain(|owner| stored.lists_owners || owner.name != object.fleet || object.id.is(arc::SET));
        if others.is_empty() {
            return Ok(file);
        }
        if object.id.is(arc::SET) || !render::is_same_but_for_fleet(&stored.manifest, &file.manifest) {
            return Err(others);
        }
        // As in one run, the first fleet by name has its label on it.
        if others.first() < file.owners.first() {
            file.manifest = stored.manifest.clone();
        }
        file.owners.extend(others);
        Ok(file)
    }
}

fn listed(owners: &BTreeSet<Owner>) -> String {
    Vec::from_iter(owners.iter().map(|owner| format!("`{}` in {}", owner.name, owner.namespace))).join(", ")
}

impl Changes {
    pub(super) fn between(contents: &Contents, rendered: &Rendered, diagnostics: &mut Diagnostics) -> Self {
        const HELP: &str = "render the fleets in one run, or into separate folders; if the fleet was renamed, delete \
            its old files first. Nothing was changed";
        let ownership = Ownership::new(contents, rendered);
        let (mut changes, mut files, mut stale) = (Self::default(), BTreeMap::new(), Vec::new());
        for object in &rendered.objects {
            let name = object.id.file_name();
            match ownership.file(object, contents.generated.get(&name)) {
                Ok(file) => drop(files.insert(name, file)),
                Err(others) => {
                    let message = format!("the folder has {} already, from the fleet {}", object.id, listed(&others));
                    diagnostics.push(kind::OBJECT_CLASH.at(&object.origin, message, HELP));
                }
            }
        }
        for (name, stored) in
            contents.generated.iter().filter(|(name, _)| !files.contains_key(*name)).collect::<Vec<_>>()
        {
            let owners = ownership.others(stored);
            if owners.is_empty() {
                stale.push((name, ObjectId::of(&stored.manifest), &stored.manifest));
                continue;
            }
            let id = ObjectId::of(&stored.manifest);
            if let Some(set) = ownership.rival(&stored.manifest).filter(|set| set.id != id) {
                let message = format!(
                    "{} would share its scale set at GitHub with {id}, of the fleet {}",
                    set.id,
                    listed(&owners)
                );
                diagnostics.push(kind::OBJECT_CLASH.at(&set.origin, message, HELP));
            }
            changes.notes.insert(format!(
                "the files of the fleet {} stay; if it was renamed or moved, delete them",
                listed(&owners)
            ));
            if owners != stored.owners {
                files.insert(name.clone(), Generated { owners, ..stored.clone() });
            }
        }
        changes.remove_unneeded(&stale, contents, &files);
        let texts = files.into_iter().map(|(name, file)| (file.text(&name), name));
        changes.written = texts
            .filter(|(text, name)| contents.texts.get(name) != Some(text))
            .map(|(text, name)| (name, text))
            .collect();
        changes
    }

    /// Another fleet's set may use an account or a Secret that it does not make itself.
    fn remove_unneeded(
        &mut self,
        stale: &[(&String, ObjectId, &Node)],
        contents: &Contents,
        files: &BTreeMap<String, Generated>,
    ) {
        let is_stale: BTreeSet<_> = stale.iter().map(|(name, ..)| *name).collect();
        let untouched =
            contents.generated.iter().filter(|(name, _)| !is_stale.contains(name) && !files.contains_key(*name));
        let theirs: Vec<_> = untouched.map(|(_, file)| &file.manifest).chain(&contents.others).collect();
        let around = theirs.iter().copied().chain(files.values().map(|file| &file.manifest));
        let mut needs = Needs::of(theirs.iter().copied(), around.chain(stale.iter().map(|(.., manifest)| *manifest)));
        theirs
            .iter()
            .filter(|manifest| ObjectId::of(manifest).is(Kind::BINDING))
            .for_each(|binding| needs.keep(binding));
        for (name, id, _) in stale {
            let lives_there = |manifest: &&&Node| id.is(Kind::NAMESPACE) && ObjectId::of(manifest).namespace == id.name;
            match needs
                .user_of(id)
                .cloned()
                .or_else(|| theirs.iter().find(lives_there).map(|manifest| ObjectId::of(manifest)))
            {
                Some(holder) => drop(self.notes.insert(format!("{name} stays, since {holder} needs it"))),
                None => self.removed.push((*name).clone()),
            }
        }
    }
}
