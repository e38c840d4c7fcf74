//! Kustomizations that change a fleet before it is rendered, or its names afterwards.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::files::{self, identity, mentions};
use super::patches;
use crate::api;
use crate::diagnostic::{Diagnostic, Origin, kind};
use crate::yaml::Node;

pub struct Kustomization {
    file: PathBuf,
    pub document: Node,
}

impl Kustomization {
    pub fn new(file: &Path, document: Node) -> Self {
        Self { file: file.to_owned(), document }
    }

    fn folder(&self) -> &Path {
        files::folder_of(&self.file)
    }

    pub fn patch_files(&self) -> impl Iterator<Item = PathBuf> {
        patches::of(&self.document).filter_map(|patch| patches::file(&self.file, patch))
    }

    /// The first patch or replacement that changes a fleet or a team.
    fn patch_of_fleet(&self) -> Option<&Node> {
        const OURS: [&str; 3] = [api::KIND, api::TEAM_KIND, "runnerfleet.dev"];
        let is_aimed = |target: &Node| OURS.contains(&target["kind"].text()) || OURS.contains(&target["group"].text());
        let holds_fleet = |text: &[u8]| mentions(text, &OURS[..2]);
        // Without a kind, a target is whatever it finds; a fleet is known here by its fields.
        let has_fleets_field = |text: &[u8]| {
            mentions(
                text,
                &["/spec/defaults", "/spec/overrides", "/spec/repositories", "/spec/organizations", "/spec/arcVersion"],
            )
        };
        patches::of(&self.document).find(|patch| {
            let file = patches::file(&self.file, patch).and_then(|file| files::read(&file).ok());
            let text = file.unwrap_or_else(|| patch.get("patch").unwrap_or(patch).text().into());
            is_aimed(&patch["target"])
                || patch["targets"].items().iter().any(|target| is_aimed(&target["select"]))
                || !patch["target"].has("kind") && (holds_fleet(&text) || has_fleets_field(&text))
        })
    }

    /// The paths of what it builds on.
    pub fn used(&self) -> impl Iterator<Item = &str> {
        let fields = ["generators", "transformers", "components", "resources"].into_iter();
        fields.flat_map(|field| self.document[field].items()).map(Node::text)
    }

    /// The identity of each file or folder that it builds on.
    fn used_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.used().map(|path| identity(&self.file.with_file_name(path)))
    }

    fn may_run_function(&self) -> bool {
        ["generators", "transformers", "components"].iter().any(|field| self.document.has(field))
    }
}

/// A `namePrefix` or `nameSuffix` among `all` that may apply to a fleet's output.
pub fn affix(all: &[Kustomization]) -> Option<&Node> {
    let running = all.iter().filter(|own| own.may_run_function());
    let running: HashSet<_> = running.map(|own| identity(own.folder())).collect();
    all.iter().find_map(|own| {
        let mut affixes = ["namePrefix", "nameSuffix"].into_iter().map(|field| &own.document[field]);
        let reaches_fleet = || own.may_run_function() || own.used_paths().any(|path| running.contains(&path));
        affixes.find(|affix| !affix.text().is_empty() && reaches_fleet())
    })
}

/// An error for each of `all` that patches a fleet. `command` is what to pipe the build to.
pub fn patched_fleets<'a>(all: &'a [Kustomization], command: &'a str) -> impl Iterator<Item = Diagnostic> + 'a {
    let users: HashMap<_, _> =
        all.iter().rev().flat_map(|user| user.used_paths().map(move |path| (path, user))).collect();
    all.iter().filter_map(move |own| {
        let origin: &Origin = &own.patch_of_fleet()?.origin;
        // One that only patches gives the fleet to a kustomization that renders it, usually the one above.
        let built = match users.get(&identity(own.folder())) {
            _ if own.may_run_function() && own.document["kind"].text() != "Component" => own.folder().to_owned(),
            Some(user) => user.folder().to_owned(),
            None => own.folder().join(".."),
        };
        let help = format!(
            "judge what kustomize builds:\n\
            kustomize build --enable-alpha-plugins --enable-exec {} | runner-fleet {command}",
            files::shell_word(&built)
        );
        Some(kind::OVERLAY.at(origin, "this changes a fleet, and only kustomize can apply it", help))
    })
}

/// A warning for each team's file that none of `all` lists, if one of them lists a fleet with that team.
pub fn unlisted_teams(all: &[Kustomization], documents: &[Node]) -> Vec<Diagnostic> {
    let listed: HashSet<_> = all.iter().flat_map(Kustomization::used_paths).collect();
    let is_listed = |document: &Node| {
        document.origin.source().is_some_and(|file| listed.contains(&identity(Path::new(&file.name))))
    };
    let fleets = documents.iter().filter(|document| !api::is_team(document) && is_listed(document));
    let declared: HashSet<_> = fleets.flat_map(|fleet| fleet["spec"]["teams"].keys()).collect();
    let names =
        documents.iter().filter(|team| api::is_team(team) && !is_listed(team)).map(|team| &team["metadata"]["name"]);
    let unlisted = |name: &Node| {
        let message = "no kustomization here lists this team's file, so `kustomize build` would fail";
        kind::UNLISTED_TEAM.at(
            &name.origin,
            message,
            "add the file to `resources`, in the kustomization that lists the fleet",
        )
    };
    names.filter(|name| declared.contains(name.text())).map(unlisted).collect()
}
