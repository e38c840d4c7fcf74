//! The files that were given, and those that they name.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use crate::diagnostic::{Diagnostics, Origin, Source, kind};
use crate::import::release::layered;
use crate::input;
use crate::input::files::{self, Links, identity};
use crate::yaml::{self, Dialect, Node};

pub(super) const HELMFILE_HELP: &str =
    "get plain values with `helmfile write-values`, or `helm get values RELEASE -n NAMESPACE`, and import those";
const TEMPLATES: [&str; 2] = ["gotmpl", "tpl"];

pub(super) struct File {
    pub path: PathBuf,
    pub documents: Vec<Node>,
    /// On the command line, rather than found in a folder.
    pub is_named: bool,
}

impl File {
    pub fn directory(&self) -> &Path {
        self.path.parent().filter(|parent| *parent != Path::new("")).unwrap_or(Path::new("."))
    }
}

#[derive(Default)]
pub(super) struct Workspace {
    files: Vec<File>,
    folders: Vec<PathBuf>,
    /// Files that are part of some release's values.
    claimed: RefCell<HashSet<PathBuf>>,
}

/// The documents of a values file as one, without the heading that `helm get values` prints.
pub(super) fn values_of(documents: &[Node]) -> Node {
    let mut values = layered(documents);
    values.remove(&["USER-SUPPLIED VALUES"]);
    values.remove(&["COMPUTED VALUES"]);
    values
}

/// Values that stand as text in another document.
pub(super) fn embedded(text: &Node, diagnostics: &mut Diagnostics) -> Node {
    let name = text.origin.to_string();
    let source = if text.origin.is_secret() { Source::secret(name) } else { Source::named(name) };
    let documents = yaml::parse(&source, text.text(), Dialect::Helm, diagnostics).unwrap_or_default();
    layered(documents.iter().map(|document| &document.root))
}

impl Workspace {
    pub fn load(paths: &[PathBuf], diagnostics: &mut Diagnostics) -> Self {
        let mut workspace =
            Self { folders: paths.iter().filter(|path| path.is_dir()).cloned().collect(), ..Self::default() };
        let named = paths.iter().filter(|path| !path.is_dir()).map(|path| (path.clone(), true));
        let extensions = [files::YAML, &TEMPLATES].concat();
        let found = workspace
            .folders
            .iter()
            .flat_map(|folder| files::files_in(folder, &extensions, Links::PassOver, diagnostics));
        let mut seen = HashSet::new();
        for (path, is_named) in named.chain(found.map(|path| (path, false))).collect::<Vec<_>>() {
            if seen.insert(identity(&path)) {
                let documents = read(&path, is_named, diagnostics);
                workspace.files.extend(documents.map(|documents| File { path, documents, is_named }));
            }
        }
        workspace
    }

    pub fn documents(&self) -> impl Iterator<Item = (&File, &Node)> {
        self.files.iter().flat_map(|file| file.documents.iter().map(move |document| (file, document)))
    }

    pub fn unclaimed(&self) -> Vec<&File> {
        self.files.iter().filter(|file| !self.claimed.borrow().contains(&identity(&file.path))).collect()
    }

    /// A Kubernetes object among the files, the one nearest to `from` if there are several.
    pub fn object(&self, kind: &str, name: &str, from: &File) -> Option<&Node> {
        let objects = self
            .documents()
            .filter(|(_, object)| object["kind"].text() == kind && object["metadata"]["name"].text() == name);
        objects.max_by_key(|(file, _)| shared_prefix(&file.path, &from.path)).map(|(_, object)| object)
    }

    /// The kustomizations in `file`'s folder and above it, nearest first.
    pub fn kustomizations_over(&self, file: &File) -> Vec<(&File, &Node)> {
        let is_over = |other: &File| {
            files::is_kustomization(&other.path) && identity(&file.path).starts_with(identity(other.directory()))
        };
        let mut over: Vec<_> = self.documents().filter(|(other, _)| is_over(other)).collect();
        over.sort_by_key(|(other, _)| std::cmp::Reverse(identity(&other.path).components().count()));
        over
    }

    pub fn values_file(&self, path: &Path, diagnostics: &mut Diagnostics) -> Option<Node> {
        self.claimed.borrow_mut().insert(identity(path));
        read(path, true, diagnostics).map(|documents| values_of(&documents))
    }

    /// The dependencies of the chart in `directory`, if that is one.
    pub fn dependencies(&self, directory: &Path, diagnostics: &mut Diagnostics) -> Node {
        let path = directory.join("Chart.yaml");
        let chart = path.is_file().then(|| self.values_file(&path, diagnostics)).flatten();
        chart.map(|chart| chart["dependencies"].clone()).unwrap_or_default()
    }

    /// The values in the file that `reference` names. `path` is relative to `from`'s folder, or to one above it.
    pub fn referenced(
        &self,
        reference: &Node,
        path: &Path,
        from: &File,
        diagnostics: &mut Diagnostics,
    ) -> Option<Node> {
        if let Some(exact) = locate(path, from).filter(|exact| exact.is_file()) {
            return self.values_file(&exact, diagnostics);
        }
        let Some(guess) = self.guess(path, from) else {
            let message =
                format!("the values file `{}` could not be read, so the fleet lacks what it says", reference.text());
            diagnostics.push(kind::VALUE_LEFT_OUT.at(
                &reference.origin,
                message,
                "import from a checkout that has it, or pass it as `--base`",
            ));
            return None;
        };
        let message =
            format!("`{}` is not at that path, so `{}` is taken for it", reference.text(), files::name(&guess));
        diagnostics.push(kind::IMPORT_NOTE.at(&reference.origin, message, "check that this is the right file"));
        self.values_file(&guess, diagnostics)
    }

    /// The one file at hand whose path ends most like `path`.
    fn guess(&self, path: &Path, from: &File) -> Option<PathBuf> {
        let nearby = files::files_in(from.directory(), files::YAML, Links::PassOver, &mut Diagnostics::default());
        let given = self.files.iter().map(|file| (file.path.clone(), file.is_named));
        let score = |(candidate, is_named): (PathBuf, bool)| {
            let full = identity(&candidate);
            let shared =
                full.components().rev().zip(path.components().rev()).take_while(|(one, other)| one == other).count();
            (shared > 0 && full != identity(&from.path))
                .then(|| ((shared, is_named, full.components().count()), candidate))
        };
        let scored: Vec<_> = given.chain(nearby.into_iter().map(|path| (path, false))).filter_map(score).collect();
        let (best, guess) = scored.iter().max_by_key(|(score, _)| *score)?;
        let is_same = |other: &PathBuf| files::read(other).ok() == files::read(guess).ok();
        scored.iter().all(|(score, other)| score != best || is_same(other)).then(|| guess.clone())
    }
}

/// `path` below `from`'s folder or the nearest one above it, no higher than the root of the git repository.
pub(super) fn locate(path: &Path, from: &File) -> Option<PathBuf> {
    let mut relative = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir if relative.file_name().is_some() => relative = relative.parent()?.to_owned(),
            Component::Normal(_) | Component::ParentDir => relative.push(component),
            Component::CurDir | Component::RootDir | Component::Prefix(_) => {}
        }
    }
    let beside = Some(from.directory().join(&relative)).filter(|candidate| candidate.exists());
    let start = identity(from.directory());
    let height = start.ancestors().position(|folder| folder.join(".git").exists()).map_or(usize::MAX, |at| at + 1);
    // A bare file name found far above would be a coincidence.
    let height = if relative.components().count() > 1 || height < usize::MAX { height } else { 1 };
    beside.or_else(|| {
        start.ancestors().take(height).map(|folder| folder.join(&relative)).find(|candidate| candidate.exists())
    })
}

fn shared_prefix(one: &Path, other: &Path) -> usize {
    one.components().zip(other.components()).take_while(|(one, other)| one == other).count()
}

/// A folder may hold anything, so a file there that is not YAML is an error only if it is about ARC.
fn read(path: &Path, is_named: bool, diagnostics: &mut Diagnostics) -> Option<Vec<Node>> {
    let (name, bytes) = (files::name(path), diagnostics.ok(files::read(path))?);
    let is_relevant = is_named || files::mentions(&bytes, &["gha-runner-scale-set", "githubConfig"]);
    let mut found = Diagnostics::default();
    let documents = yaml::parse_file(&name, &bytes, Dialect::Helm, &mut found).filter(|_| !found.has_errors());
    let is_template = path.extension().is_some_and(|extension| TEMPLATES.iter().any(|template| extension == *template));
    let origin = Origin::named(&name);
    if is_relevant && (is_template || documents.is_none()) && files::mentions(&bytes, &["{{"]) {
        diagnostics.push(kind::NOT_IMPORTED.at(
            &origin,
            "this is a template, which only its own tool can fill in",
            HELMFILE_HELP,
        ));
        diagnostics.extend(found);
        return None;
    } else if is_relevant {
        diagnostics.extend(found);
    } else if documents.is_none() && !is_template {
        diagnostics.push(kind::IMPORT_NOTE.at(
            &origin,
            "this file could not be read as YAML",
            "it does not mention ARC, so it is passed over",
        ));
    }
    documents.map(input::flatten)
}
