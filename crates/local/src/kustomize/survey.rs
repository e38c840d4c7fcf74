//! Which kustomizations of a folder have to be built, and which files are left to be read as they are.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use runner_fleet_core::api::{self, Step};
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, kind};
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::view::Contents;
use runner_fleet_core::yaml::Node;
use runner_fleet_core::{arc, documents};

use super::kustomization::{Content, FIELDS, Kustomization, Part, Reader, Role};
use super::plugin::{self, Plugin};
use crate::files::{self, Links, identity};
use crate::input::Parsed;

/// With nothing to rename or label, `configurations` changes nothing.
const INERT: [&str; 5] = ["apiVersion", "kind", "metadata", "configurations", "sortOptions"];

#[derive(Default)]
pub struct Surveyor(Reader);

pub struct Survey {
    pub folder: PathBuf,
    /// Every kustomization in the folder.
    pub all: Vec<Rc<Kustomization>>,
    /// The folder's own, if it has one.
    own: Option<Rc<Kustomization>>,
    /// Those that lead to runners, and that no other includes.
    tops: Vec<Rc<Kustomization>>,
}

impl Surveyor {
    /// The folder's own kustomization stands for all of it if it has to be built, unless `is_whole_tree`.
    pub fn survey(&mut self, folder: &Path, is_whole_tree: bool) -> Survey {
        let own = self.0.folder(folder, 0);
        if let Some(own) = own.as_ref().filter(|kustomization| !is_whole_tree && needs_building(kustomization, true)) {
            return Survey {
                folder: folder.to_owned(),
                all: vec![own.clone()],
                own: Some(own.clone()),
                tops: vec![own.clone()],
            };
        }
        // What cannot be listed is reported when the files are read.
        let found = files::files_in(folder, &["yaml", "yml", ""], Links::FollowIfThere, &mut Diagnostics::default());
        let found = found.iter().filter(|file| files::KUSTOMIZATIONS.iter().any(|name| file.ends_with(name)));
        let mut seen = HashSet::new();
        let all: Vec<_> = found
            .filter_map(|file| self.0.folder(files::folder_of(file), 0))
            .filter(|one| seen.insert(one.file.clone()))
            .collect();
        let included: HashSet<_> =
            all.iter().flat_map(|one| one.reached().into_iter().skip(1)).map(|one| &one.file).collect();
        let is_top = |one: &&Rc<Kustomization>| {
            let is_own = own.as_ref().is_some_and(|kustomization| kustomization.file == one.file);
            !included.contains(&one.file) && leads_to_runners(one, is_own)
        };
        let tops = all.iter().filter(is_top).cloned().collect();
        let mut survey = Survey { folder: folder.to_owned(), all, own, tops };
        if let Some(own) = survey
            .own
            .clone()
            .filter(|kustomization| !is_whole_tree && renders(kustomization) && survey.needs_kustomize())
        {
            (survey.all, survey.tops) = (vec![own.clone()], vec![own]);
        }
        survey
    }

    /// The kustomization that `file` is, or is a patch of, if it has to be built.
    pub fn beside(&mut self, file: &Path) -> Option<Rc<Kustomization>> {
        let beside = self.0.folder(files::folder_of(file), 0)?;
        let is_its =
            identity(&beside.file) == identity(file) || beside.patch_files().any(|patch| patch == identity(file));
        (is_its && needs_building(&beside, false)).then_some(beside)
    }

    /// The files that have been parsed, by their identity.
    pub fn into_parsed(self) -> HashMap<PathBuf, Rc<Parsed>> {
        self.0.files
    }
}

impl Survey {
    fn is_own(&self, top: &Kustomization) -> bool {
        self.own.as_ref().is_some_and(|kustomization| kustomization.file == top.file)
    }

    /// Whether reading the files would not give what kustomize builds.
    pub fn needs_kustomize(&self) -> bool {
        let mut rendered = HashSet::new();
        let mut fleets = self
            .tops
            .iter()
            .filter(|top| renders(top))
            .flat_map(|top| top.fleet_files().map(|(path, _)| identity(path)).collect::<HashSet<_>>());
        self.tops.iter().any(|top| needs_building(top, self.is_own(top))) || fleets.any(|file| !rendered.insert(file))
    }

    /// What to build once kustomize is needed: a plain overlay must then be told from its neighbours too.
    pub fn to_build(&self) -> impl Iterator<Item = &Rc<Kustomization>> {
        self.tops.iter().filter(|top| renders(top) || needs_building(top, self.is_own(top)))
    }

    pub fn has_own_to_build(&self) -> bool {
        self.to_build().any(|top| self.is_own(top))
    }

    /// The fleets and teams that a plain kustomization names, which may be outside the folder.
    pub fn named_files(&self) -> impl Iterator<Item = &Path> {
        self.tops.iter().flat_map(|top| top.fleet_files()).map(|(path, _)| path)
    }

    /// A warning for each of `documents` that was found beside a kustomization's fleet, and that none lists.
    pub fn unlisted(&self, documents: &[Node]) -> Vec<Diagnostic> {
        let file_of = |document: &Node| document.origin.source().map(|file| identity(Path::new(&file.name)));
        let listed: HashSet<_> = self.named_files().map(identity).collect();
        if listed.is_empty() {
            return Vec::new();
        }
        let (known, unknown): (Vec<_>, Vec<_>) =
            documents.iter().partition(|document| file_of(document).is_some_and(|file| listed.contains(&file)));
        let declared: HashSet<_> = known.iter().flat_map(|fleet| fleet["spec"]["teams"].keys()).collect();
        let names = unknown.into_iter().filter(|team| api::is_team(team)).map(|team| team.metadata().name());
        let unlisted = |name: &Node| {
            let message = "no kustomization here lists this team's file, so `kustomize build` would fail";
            let help = "add the file to `resources`, in the kustomization that lists the fleet";
            kind::UNLISTED_TEAM.at(&name.origin, message, help)
        };
        names.filter(|name| declared.contains(name.text())).map(unlisted).collect()
    }
}

fn renders(top: &Kustomization) -> bool {
    top.configs().any(plugin::renders)
}

/// What cannot be read may hold runners. So may a remote base, though in a tree that is usually the CRDs.
fn leads_to_runners(top: &Kustomization, is_named: bool) -> bool {
    let is_set = |document: &Node| Kind::of(document) == arc::SET;
    let is_unknown = |one: &Kustomization| {
        let is_other_key = |key: &str| FIELDS.iter().any(|(field, _)| *field != key && field.eq_ignore_ascii_case(key));
        !one.doubts.is_empty() || one.document.keys().any(is_other_key)
    };
    let mentions_us =
        || files::read(&top.file).is_ok_and(|bytes| files::mentions(&bytes, &["fleet", "function-config"]));
    renders(top)
        || top.files_below().any(|(_, parsed)| parsed.has_fleet_or_team() || parsed.documents.iter().any(is_set))
        || top.reached().into_iter().any(is_unknown) && (is_named || mentions_us())
        || is_named && top.parts_below().any(|part| matches!(part.content, Content::Remote))
}

/// Whether it does more than name fleets and the function, or rendered manifests.
fn needs_building(top: &Kustomization, is_named: bool) -> bool {
    let has_fleet = top.fleet_files().next().is_some();
    let has_step = |step| top.configs().any(|config| api::step_of(config) == Some(step));
    let has_resources = top.reached().iter().any(|one| is_resource_of(top, one));
    let has_own_fleet = top.parts.iter().flat_map(Part::own_documents).any(api::is_fleet_or_team);
    // kustomize fails on each of these, and says why.
    let is_miswired = has_step(Step::Render) && !(has_step(Step::Prepare) && has_fleet)
        || has_resources && top.parts_below().any(|part| part.role == Role::Generator)
        || has_fleet && !has_own_fleet && !renders(top);
    leads_to_runners(top, is_named) && (is_miswired || !top.reached().into_iter().all(|one| is_plain(one, has_fleet)))
}

/// Whether `one` lists a fleet or a team as a resource, and is no plugin's folder.
fn is_resource_of(top: &Kustomization, one: &Kustomization) -> bool {
    let is_one = |part: &Part| matches!(&part.content, Content::Folder(folder) if folder.file == one.file);
    let resources = one.parts.iter().filter(|part| part.role == Role::Resource);
    resources.flat_map(Part::own_documents).any(api::is_fleet_or_team)
        && !top.parts_below().any(|part| part.role.is_plugin() && is_one(part))
}

fn is_plain(one: &Kustomization, has_fleet: bool) -> bool {
    let is_plain_field = |(key, value): (&smol_str::SmolStr, &Node)| {
        let names_parts = FIELDS.iter().any(|(field, _)| field == key) && (value.is_list() || value.is_null());
        names_parts || INERT.contains(&key.as_str()) || key == "patches" && value.items().iter().all(changes_nothing)
    };
    let is_ours = |document: &Node| api::has_our_api_group(document) || Plugin::of(document).is_ours();
    let is_plain_config = |config: &Node| match Plugin::of(config) {
        Plugin::BuiltIn => one.document.kind().text() == "Component" && changes_nothing(config),
        plugin => plugin.is_ours() && Contents(config).data().is_empty(),
    };
    let is_plain_part = |part: &Part| match &part.content {
        Content::Remote | Content::Unreadable => false,
        Content::Inline(configs) => {
            !configs.is_empty()
                && configs.iter().all(|config| is_plain_config(config) && !api::is_fleet_or_team(config))
        }
        // A fleet that does not parse gets its error when it is read.
        Content::File(_, parsed) if parsed.is_broken_fleet() => true,
        _ if part.role.is_plugin() => !part.documents().is_empty() && part.documents().into_iter().all(is_plain_config),
        Content::File(_, parsed) => !has_fleet || !parsed.documents.is_empty() && parsed.documents.iter().all(is_ours),
        Content::Folder(_) => true,
    };
    one.doubts.is_empty() && one.document.entries().all(is_plain_field) && one.parts.iter().all(is_plain_part)
}

/// A patch that only names an object. Under `generators` one makes the build fail if the function is skipped.
fn changes_nothing(patch: &Node) -> bool {
    let only = |node: &Node, keys: &[&str]| node.keys().all(|key| keys.contains(&key));
    let objects = documents::unjudged("", patch["patch"].text().as_bytes());
    let names_only = |object: &Node| {
        object.is_map()
            && only(object, &["apiVersion", "kind", "metadata"])
            && only(&object["metadata"], &["name", "namespace"])
    };
    only(patch, &["apiVersion", "kind", "metadata", "patch"]) && !objects.is_empty() && objects.iter().all(names_only)
}
