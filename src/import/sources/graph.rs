//! Which files a repository deploys, and through which kustomizations.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::workspace::File;
use crate::input::files::{identity, is_kustomization};
use crate::input::patches;
use crate::yaml::Node;

/// What brings a file into a build: a kustomization, a Flux Kustomization or an Argo CD Application.
#[derive(Clone, Copy)]
pub(super) struct User<'a> {
    pub file: &'a File,
    pub document: &'a Node,
    /// Where it has the fields of a kustomization, such as `patches`.
    pub settings: &'a Node,
    /// The one that it builds, where its paths start.
    pub folder: &'a Path,
}

impl<'a> User<'a> {
    pub fn kustomization(file: &'a File, document: &'a Node) -> Self {
        Self { file, document, settings: document, folder: file.directory() }
    }

    pub fn is_kustomization(&self) -> bool {
        is_kustomization(&self.file.path)
    }
}

/// The files that deploy each file. A file is identified by its position in the workspace.
pub(super) struct Graph<'a> {
    positions: HashMap<&'a Path, usize>,
    users: HashMap<usize, Vec<(usize, User<'a>)>>,
    reached: HashSet<usize>,
    patches: HashSet<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(files: &'a [File]) -> Self {
        let positions: HashMap<_, _> =
            files.iter().enumerate().map(|(at, file)| (file.identity.as_path(), at)).collect();
        let mut graph = Self { positions, users: HashMap::new(), reached: HashSet::new(), patches: HashSet::new() };
        let folders = Folders::of(files);
        // A file with no kustomization above it is deployed in some way that the repository does not show.
        let mut pending: Vec<_> =
            (0..files.len()).filter(|at| files[*at].is_named || !folders.is_governed(&files[*at])).collect();
        while let Some(at) = pending.pop() {
            if !graph.reached.insert(at) {
                continue;
            }
            for document in &files[at].documents {
                for (used, user) in graph.used_by(&files[at], document, &folders) {
                    graph.users.entry(used).or_default().push((at, user));
                    pending.push(used);
                }
            }
        }
        for file in files.iter().filter(|file| is_kustomization(&file.path)) {
            let listed = file
                .documents
                .iter()
                .flat_map(|document| patches::of(document).filter_map(|patch| patches::file(&file.path, patch)));
            graph
                .patches
                .extend(Vec::from_iter(listed.filter_map(|path| graph.positions.get(path.as_path()).copied())));
        }
        graph
    }

    fn used_by(&self, file: &'a File, document: &'a Node, folders: &Folders<'a>) -> Vec<(usize, User<'a>)> {
        if is_kustomization(&file.path) {
            let listed = ["resources", "bases", "components"].into_iter().flat_map(|field| document[field].items());
            let paths = listed.map(|path| identity(&file.directory().join(path.text())));
            return paths
                .filter_map(|path| {
                    self.positions.get(path.as_path()).or(folders.kustomizations.get(path.as_path())).copied()
                })
                .map(|used| (used, User::kustomization(file, document)))
                .collect();
        }
        let spec = &document["spec"];
        let is_fluxs = document["apiVersion"].text().starts_with("kustomize.toolkit.fluxcd.io/");
        let builds = match document["kind"].text() {
            "Kustomization" if is_fluxs => vec![(&spec["path"], spec)],
            "Application" => {
                let sources = spec["sources"].items().iter().chain([&spec["source"]]);
                sources.map(|source| (&source["path"], &source["kustomize"])).collect()
            }
            _ => Vec::new(),
        };
        let users = builds.into_iter().filter_map(|(path, settings)| {
            Some(User { file, document, settings, folder: folders.find(path.as_str()?, file)? })
        });
        users.flat_map(|user| folders.contents(user.folder).into_iter().map(move |used| (used, user))).collect()
    }

    fn position(&self, file: &File) -> Option<usize> {
        self.positions.get(file.identity.as_path()).copied()
    }

    pub fn is_patch(&self, file: &File) -> bool {
        self.position(file).is_some_and(|at| self.patches.contains(&at))
    }

    pub fn is_reached(&self, file: &File) -> bool {
        self.position(file).is_some_and(|at| self.reached.contains(&at))
    }

    /// Each way by which `file` is deployed, innermost user first. One ends at the tool that applies the build.
    pub fn routes(&self, file: &File) -> Vec<Vec<User<'a>>> {
        const MOST: usize = 64;
        let (mut routes, mut pending) = (Vec::new(), Vec::from_iter(self.position(file).map(|at| (at, Vec::new()))));
        // The limits stop a circle of kustomizations, and routes that double at each level.
        for _ in 0..MOST * MOST {
            let Some((at, route)): Option<(usize, Vec<User<'a>>)> = pending.pop() else { break };
            let is_applied = route.last().is_some_and(|user| !user.is_kustomization());
            match self.users.get(&at) {
                Some(users) if !is_applied && route.len() < MOST => {
                    pending.extend(users.iter().map(|(at, user)| (*at, [&route[..], &[*user]].concat())));
                }
                _ => routes.push(route),
            }
        }
        routes
    }
}

struct Folders<'a> {
    kustomizations: HashMap<&'a Path, usize>,
    /// The files in each folder, and the folders in it.
    files: HashMap<&'a Path, Vec<usize>>,
    children: HashMap<&'a Path, HashSet<&'a Path>>,
}

impl<'a> Folders<'a> {
    fn of(files: &'a [File]) -> Self {
        let mut folders = Self { kustomizations: HashMap::new(), files: HashMap::new(), children: HashMap::new() };
        for (at, file, folder) in
            files.iter().enumerate().filter_map(|(at, file)| Some((at, file, file.identity.parent()?)))
        {
            folders.kustomizations.extend(is_kustomization(&file.path).then_some((folder, at)));
            folders.files.entry(folder).or_default().push(at);
            for (child, parent) in folder.ancestors().zip(folder.ancestors().skip(1)) {
                folders.children.entry(parent).or_default().insert(child);
            }
        }
        folders
    }

    fn is_governed(&self, file: &File) -> bool {
        file.identity
            .ancestors()
            .skip(1 + usize::from(is_kustomization(&file.path)))
            .any(|folder| self.kustomizations.contains_key(folder))
    }

    /// A path from the repository's root, which is some folder above `from`.
    fn find(&self, path: &str, from: &File) -> Option<&'a Path> {
        let known = |folder: PathBuf| {
            self.files
                .get_key_value(folder.as_path())
                .map(|(own, _)| *own)
                .or(self.children.get_key_value(folder.as_path()).map(|(own, _)| *own))
        };
        from.identity
            .ancestors()
            .skip(1)
            .find_map(|root| known(root.join(path.trim_start_matches('/')).components().collect()))
    }

    /// What a tool takes from a folder: its kustomization, or else all that is in and below it.
    fn contents(&self, folder: &Path) -> Vec<usize> {
        if let Some(kustomization) = self.kustomizations.get(folder) {
            return vec![*kustomization];
        }
        let below = self.children.get(folder).into_iter().flatten().flat_map(|child| self.contents(child));
        self.files.get(folder).into_iter().flatten().copied().chain(below).collect()
    }
}
