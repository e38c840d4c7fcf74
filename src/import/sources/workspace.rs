//! The files that were given, and those that they name.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::unread;
use crate::api::has_placeholder;
use crate::arc::{Version, legacy};
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Source, kind};
use crate::import::release::{Chart, layered};
use crate::input;
use crate::input::files::{self, Links, identity};
use crate::yaml::{self, Dialect, Node};

const TEMPLATES: [&str; 2] = ["gotmpl", "tpl"];

pub(super) struct File {
    pub path: PathBuf,
    pub identity: PathBuf,
    pub documents: Vec<Node>,
    /// On the command line, rather than found in a folder.
    pub is_named: bool,
}

impl File {
    pub fn directory(&self) -> &Path {
        files::folder_of(&self.path)
    }
}

#[derive(Default)]
pub(super) struct Workspace {
    pub files: Vec<File>,
    /// The values beneath every release.
    pub base: Node,
    /// About files that may deploy ARC, and are in a language that is not read.
    pub unread: Vec<Diagnostic>,
    /// Where each object is, by kind and name: its file, and its place in that.
    objects: HashMap<(String, String), Vec<(usize, usize)>>,
    /// By folder.
    kustomizations: HashMap<PathBuf, usize>,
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
    pub fn load(paths: &[PathBuf], bases: &[PathBuf], diagnostics: &mut Diagnostics) -> Self {
        let mut workspace = Self::default();
        let (folders, named): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| path.is_dir());
        let mut seen = HashSet::new();
        for path in named.into_iter() {
            workspace.load_file(path, true, &mut seen, diagnostics);
        }
        for folder in folders.iter() {
            workspace.load_folder(folder, &mut seen, diagnostics);
        }
        workspace.follow_flux(&mut seen, diagnostics);
        workspace.base =
            layered(&Vec::from_iter(bases.iter().filter_map(|base| workspace.values_file(base, diagnostics))));
        workspace
    }

    fn load_folder(&mut self, folder: &Path, seen: &mut HashSet<PathBuf>, diagnostics: &mut Diagnostics) {
        if seen.insert(identity(folder)) {
            let extensions: Vec<_> = files::YAML.iter().copied().chain(TEMPLATES).chain(unread::extensions()).collect();
            let found = files::files_in(folder, &extensions, Links::PassOver, diagnostics);
            found
                .into_iter()
                .filter(|path| !is_in_download(path))
                .for_each(|path| self.load_file(path, false, seen, diagnostics));
        }
    }

    fn load_file(&mut self, path: PathBuf, is_named: bool, seen: &mut HashSet<PathBuf>, diagnostics: &mut Diagnostics) {
        if !seen.insert(identity(&path)) {
            return;
        }
        if let Some(tool) = unread::tool_of(&path) {
            let bytes = diagnostics.ok(files::read(&path)).unwrap_or_default();
            self.unread.extend(unread::finding(tool, &path, &bytes));
        } else if let Some(documents) = read(&path, is_named, diagnostics) {
            self.add(path, documents, is_named);
        }
    }

    /// Adds what Flux Kustomizations build from elsewhere in the repository, and what that builds on in turn.
    fn follow_flux(&mut self, seen: &mut HashSet<PathBuf>, diagnostics: &mut Diagnostics) {
        let (given, mut next) = (self.files.len(), 0);
        while let Some(file) = self.files.get(next) {
            let is_fluxs = |document: &&Node| document["apiVersion"].text().starts_with("kustomize.toolkit.fluxcd.io/");
            let built = file
                .documents
                .iter()
                .filter(is_fluxs)
                .filter_map(|own| in_repository(own["spec"]["path"].as_str()?, file));
            let lists = file.documents.iter().filter(|_| next >= given && files::is_kustomization(&file.path));
            let listed =
                lists.flat_map(|own| ["resources", "bases", "components"].map(|field| own[field].items())).flatten();
            for path in Vec::from_iter(built.chain(listed.map(|path| file.directory().join(path.text())))) {
                if path.is_dir() && !identity(&path).ancestors().any(|folder| seen.contains(folder)) {
                    self.load_folder(&path, seen, diagnostics);
                } else if path.is_file() {
                    self.load_file(path, false, seen, diagnostics);
                }
            }
            next += 1;
        }
    }

    pub fn add(&mut self, path: PathBuf, documents: Vec<Node>, is_named: bool) {
        let (at, identity) = (self.files.len(), identity(&path));
        for (place, object) in documents.iter().enumerate().filter(|(_, object)| object.has("kind")) {
            let key = (object["kind"].text().to_owned(), object["metadata"]["name"].text().to_owned());
            self.objects.entry(key).or_default().push((at, place));
        }
        if files::is_kustomization(&path) {
            self.kustomizations.extend(identity.parent().map(|folder| (folder.to_owned(), at)));
        }
        self.files.push(File { path, identity, documents, is_named });
    }

    /// Whether `--base` has a value at the dotted path `target`, or any at all if that is null.
    pub fn base_has(&self, target: &Node) -> bool {
        !self.base.dig(&Vec::from_iter(target.text().split_terminator('.'))).is_empty()
    }

    pub fn documents(&self) -> impl Iterator<Item = (&File, &Node)> {
        self.files.iter().flat_map(|file| file.documents.iter().map(move |document| (file, document)))
    }

    pub fn unclaimed(&self) -> Vec<&File> {
        self.files.iter().filter(|file| !self.claimed.borrow().contains(&file.identity)).collect()
    }

    /// The object that `reference` names. The reference is in the object `holder`, in the file `from`.
    ///
    /// It is the nearest object that can end up in the right namespace. If two are equally near and differ, there is
    /// none.
    pub fn object(&self, reference: &Node, holder: &Node, from: &File) -> Option<&Node> {
        let places = self.objects.get(&(reference["kind"].text().to_owned(), reference["name"].text().to_owned()))?;
        let wanted = reference["namespace"].as_str().unwrap_or(holder["metadata"]["namespace"].text());
        let ranked = places.iter().filter_map(|(file, place)| {
            let (file, object) = (&self.files[*file], self.files[*file].documents.get(*place)?);
            let stated = object["metadata"]["namespace"].text();
            let is_placed = self.kustomizations_over(file).iter().any(|(_, own)| own["namespace"].text() == wanted);
            // Whatever moves the holder to another namespace moves its neighbours too.
            let has_moved = from
                .documents
                .iter()
                .any(|own| own.origin.is(&holder.origin) && own["metadata"]["namespace"].text() == stated);
            let is_certain = stated == wanted || is_placed || has_moved;
            let may_be = is_certain || wanted.is_empty() || stated.is_empty() || has_placeholder(stated);
            may_be.then(|| ((is_certain, shared_prefix(&file.path, &from.path)), object))
        });
        let ranked = Vec::from_iter(ranked);
        let (best, object) = ranked.iter().max_by_key(|(rank, _)| *rank)?;
        let is_alike = |other: &Node| ["data", "stringData", "spec"].iter().all(|field| other[field] == object[field]);
        ranked.iter().all(|(rank, other)| rank != best || is_alike(other)).then_some(*object)
    }

    pub fn kustomization_in(&self, folder: &Path) -> Option<(&File, &Node)> {
        let file = &self.files[*self.kustomizations.get(&identity(folder))?];
        Some((file, file.documents.first()?))
    }

    /// The kustomizations in `file`'s folder and above it, nearest first.
    pub fn kustomizations_over(&self, file: &File) -> Vec<(&File, &Node)> {
        file.identity.ancestors().skip(1).filter_map(|folder| self.kustomization_in(folder)).collect()
    }

    /// Marks a file as part of some release's values, so that it is not taken for a release of its own.
    pub fn claim(&self, path: &Path) {
        self.claimed.borrow_mut().insert(identity(path));
    }

    pub fn values_file(&self, path: &Path, diagnostics: &mut Diagnostics) -> Option<Node> {
        self.claim(path);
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
            let help = "import from a checkout that has it, pass it as `--base`, or use `runner-fleet import --live`";
            diagnostics.extend(self.base.is_empty().then(|| kind::NOT_IMPORTED.at(&reference.origin, message, help)));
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

/// A folder that `from` names from the root of its git repository; without one, from the working folder or one within it.
fn in_repository(path: &str, from: &File) -> Option<PathBuf> {
    let here = identity(Path::new("."));
    let root = files::repository_root(&from.identity).unwrap_or(&here);
    let starts = from.identity.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    let found = starts
        .map(|start| identity(&start.join(path.trim_start_matches('/'))))
        .filter(|folder| folder.is_dir())
        .last()?;
    // A folder around this file is some other repository's root, or holds the other clusters too.
    (found.starts_with(root) && !from.identity.starts_with(&found))
        .then(|| found.strip_prefix(&here).unwrap_or(&found).to_owned())
}

/// `kustomize build --enable-helm` leaves each chart that it pulls in `charts/NAME-VERSION/NAME`.
fn is_in_download(path: &Path) -> bool {
    let names: Vec<_> = path.iter().map(|name| name.to_str().unwrap_or_default()).collect();
    names.array_windows().any(|[home, pulled, chart]| {
        let version = pulled.strip_prefix(chart).and_then(|rest| Version::parse(rest.strip_prefix('-')?));
        *home == "charts" && Chart::named(chart).is_some() && version.is_some()
    })
}

fn shared_prefix(one: &Path, other: &Path) -> usize {
    one.components().zip(other.components()).take_while(|(one, other)| one == other).count()
}

/// A folder may hold anything, so a file there that is not YAML is an error only if it is about ARC.
fn read(path: &Path, is_named: bool, diagnostics: &mut Diagnostics) -> Option<Vec<Node>> {
    let (name, bytes) = (files::name(path), diagnostics.ok(files::read(path))?);
    // A chart's own templates matter only if they make releases or sets, which its values then do not show.
    let makes_runners = || {
        files::mentions(
            &bytes,
            &[
                "kind: AutoscalingRunnerSet",
                "kind: Application",
                "kind: HelmRelease",
                "apiVersion: actions.summerwind.dev",
            ],
        )
    };
    if files::is_chart_template(path) && !is_named && !makes_runners() {
        return None;
    }
    let is_relevant = is_named || files::mentions(&bytes, &["gha-runner-scale-set", "githubConfig", legacy::GROUP]);
    let mut found = Diagnostics::default();
    let documents = yaml::parse_file(&name, &bytes, Dialect::Helm, &mut found);
    let documents = if found.has_errors() { None } else { documents };
    let is_template = path.extension().is_some_and(|extension| TEMPLATES.iter().any(|template| extension == *template));
    match unread::template(&name, &bytes) {
        _ if documents.is_none() && !is_relevant && files::is_kustomization(path) => {
            let message = "this kustomization cannot be read, so it is assumed to change no release";
            diagnostics.push(kind::IMPORT_NOTE.at(&Origin::named(name), message, unread::LIVE));
        }
        _ if !is_relevant => {}
        Some(template) if is_template || documents.is_none() => {
            diagnostics.push(template);
            return None;
        }
        _ => diagnostics.extend(found),
    }
    documents.map(input::flatten)
}
