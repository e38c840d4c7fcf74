//! Which files to write and which to remove. A file goes only when no fleet has it and no set needs it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use runner_fleet_core::arc::{self, ScaleSetIdentity};
use runner_fleet_core::diagnostic::{Diagnostics, Message, kind};
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::pipeline::Rendered;
use runner_fleet_core::references::Needs;
use runner_fleet_core::render::{self, Object};
use runner_fleet_core::yaml::Node;

use super::contents::Contents;
use super::file::{Generated, Owner};
use super::safety;

#[derive(Clone, Copy)]
pub struct Options {
    pub allows_replace: bool,
    pub writes_secrets: bool,
    /// Whether the fleets were found in a folder, so that one which is not among them has gone from there.
    pub is_whole_folder: bool,
}

#[derive(Default)]
pub struct Changes {
    /// Only the files whose text differs.
    pub written: BTreeMap<String, String>,
    /// Those of them that hold a credential.
    pub(super) private: HashSet<String>,
    pub removed: Vec<String>,
    /// The files of a fleet that was rendered together with these, and is no longer in their folder.
    pub orphaned: Vec<String>,
    /// About the files that stay.
    pub notes: BTreeSet<Message>,
}

/// Tells the files of the fleets just rendered from those of others.
struct Ownership<'a> {
    rendered: &'a Rendered,
    /// These fleets, and what they were before they moved to another namespace.
    ours: BTreeSet<Owner>,
    /// Each scale set at GitHub, with its set.
    scale_sets: HashMap<ScaleSetIdentity, &'a Object>,
    /// That of [`Generated::group`].
    group: Option<String>,
}

impl<'a> Ownership<'a> {
    fn new(contents: &Contents, rendered: &'a Rendered) -> Self {
        let sets = rendered.objects.iter().filter(|object| object.id.is(arc::SET));
        let scale_sets = sets.map(|set| (ScaleSetIdentity::of(&set.manifest()), set)).collect();
        let mut ownership =
            Self { rendered, ours: rendered.fleets.iter().map(Owner::of).collect(), scale_sets, group: None };
        // One name and one scale set at GitHub make one fleet.
        for stored in contents.generated.values() {
            if let Some(set) = ownership.set_with_same_scale_set(&stored.manifest) {
                ownership.ours.extend(stored.owners.iter().filter(|owner| owner.name == set.fleet).cloned());
            }
        }
        let mut ours = contents.generated.values().filter(|stored| ownership.others(stored).is_empty());
        let new = rendered.fleets.get(1).and(ownership.ours.first()).map(Owner::to_string);
        ownership.group = ours.find_map(|stored| stored.group.clone()).or(new);
        ownership
    }

    /// The set of ours that has the same scale set at GitHub as `manifest`.
    fn set_with_same_scale_set(&self, manifest: &Node) -> Option<&'a Object> {
        ObjectId::of(manifest).is(arc::SET).then(|| self.scale_sets.get(&ScaleSetIdentity::of(manifest)).copied())?
    }

    fn others(&self, stored: &Generated) -> BTreeSet<Owner> {
        stored.owners.iter().filter(|owner| !self.ours.contains(owner)).cloned().collect()
    }

    /// The file of `object`, which `stored` may hold already. `Err` has the other fleets that make it differently.
    fn file(&self, object: &Object, stored: Option<&Generated>) -> Result<Generated, BTreeSet<Owner>> {
        let makers = object.makers.iter().filter_map(|position| self.rendered.fleets.get(*position));
        let mut file = Generated {
            owners: makers.map(Owner::of).collect(),
            lists_owners: true,
            group: self.group.clone(),
            manifest: object.manifest(),
        };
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
            (file.manifest, file.group) = (stored.manifest.clone(), stored.group.clone());
        }
        file.owners.extend(others);
        Ok(file)
    }
}

fn listed(owners: &BTreeSet<Owner>) -> String {
    owners.iter().map(|owner| format!("`{}` in {}", owner.name, owner.namespace)).join(", ")
}

impl Changes {
    pub(super) fn between(
        directory: &Path,
        contents: &Contents,
        rendered: &Rendered,
        options: Options,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        const HELP: &str = "render the fleets in one run, or into separate folders; if the fleet was renamed, delete \
            its old files first. Nothing was changed";
        let ownership = Ownership::new(contents, rendered);
        let (mut changes, mut files, mut stale) = (Self::default(), BTreeMap::new(), Vec::new());
        for (object, name) in rendered.objects.iter().zip(contents.names_of(rendered)) {
            diagnostics.extend(contents.obstacle(directory, &name));
            match ownership.file(object, contents.generated.get(&name)) {
                Ok(file) => {
                    if safety::holds_credential(&file.manifest) {
                        changes.private.insert(name.clone());
                        if !options.writes_secrets {
                            diagnostics.push(safety::credential(object));
                        }
                    }
                    files.insert(name, file);
                }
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
            let is_orphan = options.is_whole_folder && stored.group.is_some() && stored.group == ownership.group;
            if owners.is_empty() || is_orphan && options.allows_replace {
                stale.push((name, ObjectId::of(&stored.manifest), &stored.manifest));
                continue;
            }
            let id = ObjectId::of(&stored.manifest);
            if let Some(set) = ownership.set_with_same_scale_set(&stored.manifest).filter(|set| set.id != id) {
                let message = format!(
                    "{} would share its scale set at GitHub with {id}, of the fleet {}",
                    set.id,
                    listed(&owners)
                );
                diagnostics.push(kind::OBJECT_CLASH.at(&set.origin, message, HELP));
            }
            changes.notes.insert(Message::note(format!(
                "the files of the fleet {} stay; if it was renamed or moved, delete them",
                listed(&owners)
            )));
            if is_orphan {
                changes.orphaned.push(name.clone());
            }
            if owners != stored.owners {
                files.insert(name.clone(), Generated { owners, ..stored.clone() });
            }
        }
        if !options.allows_replace {
            let ours = contents.generated.values().filter(|stored| ownership.others(stored).is_empty());
            let sets: Vec<_> =
                ours.map(|stored| &stored.manifest).filter(|manifest| Kind::of(manifest) == arc::SET).collect();
            safety::unsafe_changes(&sets, rendered, diagnostics);
        }
        safety::unlisted(directory, files.keys().map(String::as_str), diagnostics);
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
        for binding in theirs.iter().filter(|manifest| ObjectId::of(manifest).is(Kind::BINDING)) {
            needs.keep(binding);
        }
        for (name, id, _) in stale {
            let lives_there = |manifest: &&&Node| id.is(Kind::NAMESPACE) && ObjectId::of(manifest).namespace == id.name;
            let holder = || theirs.iter().find(lives_there).map(|manifest| ObjectId::of(manifest));
            if let Some(holder) = needs.user_of(id).cloned().or_else(holder) {
                self.notes.insert(Message::note(format!("{name} stays, since {holder} needs it")));
            } else {
                self.removed.push((*name).clone());
            }
        }
    }
}
