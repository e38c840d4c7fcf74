//! Patches and `images` that kustomize passes over in silence, since what they are aimed at is not there at that point.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use runner_fleet_core::api::{self, Step, key as ours};
use runner_fleet_core::diagnostic::{Diagnostics, kind};
use runner_fleet_core::kubernetes::{Image, Kind};
use runner_fleet_core::resolve::{Fleet, IMAGE_VARIABLES, JOB_TEMPLATE, each_listed_image};
use runner_fleet_core::view::Contents;
use runner_fleet_core::yaml::Node;
use runner_fleet_core::{arc, references};

use super::kustomization::{Content, Kustomization, Part, Role};
use super::patches;
use super::plugin::{self, Plugin};

pub(super) struct Built<'a> {
    pub fleets: &'a [Fleet],
    /// What the function made, and what the build ended with.
    pub made: &'a [Node],
    pub manifests: &'a [&'a Node],
}

/// What a kustomization has before it, at one point.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Stage {
    has_fleet: bool,
    /// Whether some fleet has not been through the first pass.
    lacks_first_pass: bool,
    has_sets: bool,
}

pub(super) fn check(top: &Kustomization, built: &Built<'_>, diagnostics: &mut Diagnostics) {
    Walk { built, diagnostics, known: HashMap::new() }.kustomization(top, Stage::default());
}

struct Walk<'a> {
    built: &'a Built<'a>,
    diagnostics: &'a mut Diagnostics,
    known: HashMap<(&'a Path, Stage), Stage>,
}

impl<'a> Walk<'a> {
    /// A component starts with what its parent has.
    fn kustomization(&mut self, one: &'a Kustomization, before: Stage) -> Stage {
        if let Some(after) = self.known.get(&(one.file.as_path(), before)) {
            return *after;
        }
        let (early, late): (Vec<_>, Vec<_>) =
            one.parts.iter().partition(|part| !matches!(part.role, Role::Transformer | Role::Validator));
        let stage = early.into_iter().fold(before, |stage, part| self.part(part, stage));
        for patch in patches::of(&one.document) {
            self.patch(patch, stage);
        }
        for image in one.document["images"].items().iter().chain(one.document["imageTags"].items()) {
            self.image(&image["name"], stage);
        }
        let after = late.into_iter().fold(stage, |stage, part| self.part(part, stage));
        self.known.insert((&one.file, before), after);
        after
    }

    fn part(&mut self, part: &'a Part, mut stage: Stage) -> Stage {
        let inner = match &part.content {
            Content::Folder(folder) if part.role == Role::Component => return self.kustomization(folder, stage),
            Content::Folder(folder) => self.kustomization(folder, Stage::default()),
            // It may hold anything.
            Content::Remote => Stage { has_fleet: true, lacks_first_pass: false, has_sets: true },
            _ => {
                let has_fleet = part
                    .own_documents()
                    .iter()
                    .any(|document| api::is_fleet_or_team(document) && !api::is_team(document));
                Stage {
                    has_fleet,
                    lacks_first_pass: has_fleet,
                    has_sets: part.own_documents().iter().any(|document| Kind::of(document) == arc::SET),
                }
            }
        };
        if !part.role.is_plugin() {
            return Stage {
                has_fleet: stage.has_fleet || inner.has_fleet,
                lacks_first_pass: stage.lacks_first_pass || inner.lacks_first_pass,
                has_sets: stage.has_sets || inner.has_sets,
            };
        }
        for config in part.documents() {
            if Plugin::of(config) == Plugin::BuiltIn {
                self.patch(config, stage);
                self.image(&config["imageTag"]["name"], stage);
            } else if api::step_of(config) == Some(Step::Prepare) {
                stage.lacks_first_pass = false;
            } else if plugin::renders(config) {
                stage = if part.role == Role::Generator {
                    Stage { has_sets: true, ..stage }
                } else {
                    Stage { has_sets: true, ..Stage::default() }
                };
            }
        }
        stage
    }

    /// One with no target fails the build by itself if it finds nothing.
    fn patch(&mut self, patch: &Node, stage: Stage) {
        let selections = patch["targets"].items().iter().map(|target| &target["select"]);
        for target in selections.chain(patch.get("target")) {
            let is_ours = [api::KIND, api::TEAM_KIND].contains(&target["kind"].text())
                || ours::PREFIX.strip_suffix('/') == target["group"].as_str();
            let (message, help) = if is_ours && !stage.has_fleet && stage.has_sets {
                (
                    "this is aimed at a fleet that has been rendered already, so it changes nothing",
                    "move it to the kustomization that lists `function-config/render`, or below; the fleet must be under `resources`",
                )
            } else if is_ours && stage.has_fleet && self.names_no_fleet(target) {
                ("no fleet or team has this name, so this changes nothing", "correct the name, or leave it out")
            } else if stage.has_fleet && !stage.has_sets && !is_ours && self.is_made(target) {
                (
                    "this is aimed at an object that has not been rendered yet, so it changes nothing",
                    "patch the RunnerFleet instead; or move this to a kustomization above the one that lists `render`",
                )
            } else {
                continue;
            };
            self.diagnostics.push(kind::OVERLAY.at(&target.origin, message, help));
        }
    }

    /// A name may be a pattern, or have a part of the fleet's prefix.
    fn names_no_fleet(&self, target: &Node) -> bool {
        let is_plain = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        let Some(name) = target["name"].as_str().filter(is_plain) else { return false };
        !self.built.fleets.iter().any(|fleet| {
            let mut own = fleet.written().teams().keys().chain([fleet.name.as_str()]);
            // Without the first pass, a prefix becomes part of the fleet's name.
            own.any(|known| known.contains(name) || name.contains(known) && fleet.final_name(known).contains(name))
        })
    }

    fn is_made(&self, target: &Node) -> bool {
        let (kind, name) = (target["kind"].as_str(), target["name"].as_str());
        let is_named = |made: &Node| {
            let own = made.metadata().name().text();
            let plain = self.built.fleets.iter().filter_map(|fleet| fleet.kustomized.affixes.strip(own));
            kind.is_none_or(|kind| kind == made.kind().text())
                && plain.chain([own]).any(|candidate| Some(candidate) == name)
        };
        let is_fleets_name = self.built.fleets.iter().any(|fleet| kind.is_none() && Some(fleet.name.as_str()) == name);
        kind == Some(arc::SET.name)
            || target["group"].text() == arc::GROUP
            || !is_fleets_name && self.built.made.iter().any(is_named)
    }

    fn image(&mut self, name: &Node, stage: Stage) {
        let Some(wanted) = name.as_str().map(|name| Image::new(name).name) else { return };
        let (message, help) = if stage.has_fleet {
            let uses = |fleet: &&Fleet| {
                let mirrored = fleet.images.mirrored(wanted);
                let pods = fleet.runners.iter().flat_map(|runner| runner.pods()).chain(fleet.own_pods());
                let mut images = pods.flat_map(|pod| pod.all_containers()).filter_map(|container| container.image());
                images.any(|image| Image::new(image).name == mirrored.as_deref().unwrap_or(wanted))
            };
            let mut users = self.built.fleets.iter().filter(uses);
            if stage.lacks_first_pass && users.clone().next().is_some() {
                ("this does not reach the fleet, which has not been through the first pass", api::ADD_COMPONENT)
            } else if users.any(|fleet| !fleet.images.changes.reaches(wanted)) {
                (
                    "this does not reach the fleet, since the image comes from a patch or a file above the component `function-config`",
                    "write the final image there, and remove this",
                )
            } else {
                return;
            }
        } else if stage.has_sets && self.images_in_text().contains(wanted) {
            (
                "this misses the image in a job template or a variable, which is text to kustomize",
                "use `spec.registries`; or move this to the kustomization that lists `function-config/render`, or below",
            )
        } else {
            return;
        };
        self.diagnostics.push(kind::OVERLAY.at(&name.origin, message, help));
    }

    /// The names of the images that the build has in job templates and in variables.
    fn images_in_text(&self) -> BTreeSet<String> {
        let mut images = Vec::new();
        for manifest in self.built.manifests.iter().filter(|manifest| api::has_our_label(manifest)) {
            manifest.walk(&mut |node| {
                if IMAGE_VARIABLES.contains(&node["name"].text()) {
                    images.push(node["value"].text().to_owned());
                }
            });
            for mut template in references::documents(&Contents(manifest).data()[JOB_TEMPLATE.1]) {
                each_listed_image(&mut template, &mut |image| images.push(image.text().to_owned()));
            }
        }
        images.iter().map(|image| Image::new(image).name.to_owned()).collect()
    }
}
