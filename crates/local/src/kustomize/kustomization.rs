//! A kustomization, and the files, folders and plugins that it names.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, Source, Step, kind};
use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::yaml::{self, Dialect, Node};
use runner_fleet_core::{api, arc, documents};

use super::patches;
use crate::files::{self, identity, mentions, name};
use crate::input::Parsed;

const MAX_DEPTH: usize = 128;

pub struct Kustomization {
    pub file: PathBuf,
    pub document: Node,
    /// In the order in which kustomize takes them.
    pub parts: Vec<Part>,
    /// Why we may read it otherwise than kustomize does.
    pub(super) doubts: Vec<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Resource,
    Generator,
    Component,
    Transformer,
    Validator,
}

pub(super) const FIELDS: [(&str, Role); 6] = [
    ("resources", Role::Resource),
    ("bases", Role::Resource),
    ("generators", Role::Generator),
    ("components", Role::Component),
    ("transformers", Role::Transformer),
    ("validators", Role::Validator),
];

impl Role {
    pub fn is_plugin(self) -> bool {
        !matches!(self, Self::Resource | Self::Component)
    }
}

pub struct Part {
    pub role: Role,
    pub entry: Node,
    pub content: Content,
}

pub enum Content {
    Folder(Rc<Kustomization>),
    /// A resource's documents are read only if it mentions a fleet or a set.
    File(PathBuf, Rc<Parsed>),
    Inline(Vec<Node>),
    Remote,
    /// It does not exist, or includes itself. kustomize says which.
    Unreadable,
}

impl Part {
    /// Those of a file, of an inline config, or of all the files below a folder.
    pub fn documents(&self) -> Vec<&Node> {
        match &self.content {
            Content::Folder(folder) => {
                folder.parts_below().filter(|part| !part.role.is_plugin()).flat_map(Self::own_documents).collect()
            }
            _ => self.own_documents().iter().collect(),
        }
    }

    pub fn own_documents(&self) -> &[Node] {
        match &self.content {
            Content::File(_, parsed) => &parsed.documents,
            Content::Inline(documents) => documents,
            _ => &[],
        }
    }
}

/// An object that kustomize printed is in no file, so messages name it under `built`, its kustomization.
pub fn placed_under(built: &Origin, object: Node) -> Node {
    let ObjectId { kind, name, .. } = ObjectId::of(&object);
    object.moved_to(built.child(Step::Key(format!("{kind}/{name}").into()), None))
}

impl Kustomization {
    pub fn folder(&self) -> &Path {
        files::folder_of(&self.file)
    }

    pub fn origin(&self) -> Origin {
        Origin::named(name(&self.file))
    }

    /// Itself and all that it includes, each once and the outermost first.
    pub fn reached(&self) -> Vec<&Self> {
        let (mut reached, mut seen, mut next) = (vec![self], HashSet::new(), 0);
        while let Some(&current) = reached.get(next) {
            next += 1;
            reached.extend(current.folders().filter(|folder| seen.insert(&folder.file)));
        }
        reached
    }

    pub fn folders(&self) -> impl Iterator<Item = &Self> {
        self.parts.iter().filter_map(|part| match &part.content {
            Content::Folder(folder) => Some(folder.as_ref()),
            _ => None,
        })
    }

    /// Its own parts, and those of all that it includes.
    pub fn parts_below(&self) -> impl Iterator<Item = &Part> {
        self.reached().into_iter().flat_map(|kustomization| &kustomization.parts)
    }

    pub fn files_below(&self) -> impl Iterator<Item = (&Path, &Parsed)> {
        self.parts_below().filter_map(|part| match &part.content {
            Content::File(path, parsed) => Some((path.as_path(), parsed.as_ref())),
            _ => None,
        })
    }

    /// Those of the files below that hold a fleet or a team.
    pub fn fleet_files(&self) -> impl Iterator<Item = (&Path, &Parsed)> {
        self.files_below().filter(|(_, parsed)| parsed.has_fleet_or_team())
    }

    /// The configs of its own plugins, and of those of all that it includes.
    pub fn configs(&self) -> impl Iterator<Item = &Node> {
        self.parts_below().filter(|part| part.role.is_plugin()).flat_map(Part::documents)
    }

    pub fn is_component(&self) -> bool {
        self.document.kind().text() == "Component"
    }

    pub fn inflates_charts(&self) -> bool {
        self.document.has("helmCharts")
    }

    pub fn remote_bases(&self) -> impl Iterator<Item = &Node> {
        self.parts.iter().filter(|part| matches!(part.content, Content::Remote)).map(|part| &part.entry)
    }

    /// The files and folders that it names itself: as parts, patches, a generator's input or a chart's values.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        let of_parts = self.parts.iter().filter_map(|part| match &part.content {
            Content::Folder(folder) => Some(folder.folder().to_owned()),
            Content::File(path, _) => Some(path.clone()),
            _ => None,
        });
        let lists = ["configMapGenerator", "secretGenerator", "helmCharts"].map(|field| self.document[field].items());
        let inputs = lists.into_iter().flatten().flat_map(|entry| {
            entry["files"].items().iter().chain(entry["additionalValuesFiles"].items()).chain(entry.get("valuesFile"))
        });
        // A generator's file may be written `key=path`.
        let inputs = inputs.filter_map(|file| Some(self.folder().join(file.text().rsplit('=').next()?)));
        of_parts.chain(inputs).chain(self.patch_files()).collect()
    }

    pub fn patch_files(&self) -> impl Iterator<Item = PathBuf> {
        let configs = self.parts.iter().filter(|part| part.role.is_plugin()).flat_map(Part::own_documents);
        let of_configs = configs.flat_map(|config| config["paths"].items().iter().chain([&config["path"]]));
        patches::of(&self.document).chain(of_configs).filter_map(|patch| patches::file(&self.file, patch))
    }
}

/// Reads each kustomization and each file once.
#[derive(Default)]
pub(super) struct Reader {
    /// `None` while one is being read.
    folders: HashMap<PathBuf, Option<Rc<Kustomization>>>,
    pub files: HashMap<PathBuf, Rc<Parsed>>,
}

impl Reader {
    /// `None` if `folder` has no kustomization.
    pub fn folder(&mut self, folder: &Path, depth: usize) -> Option<Rc<Kustomization>> {
        let id = identity(folder);
        if let Some(known) = self.folders.get(&id) {
            return known.clone();
        }
        let file = files::kustomization_in(folder)?;
        self.folders.insert(id.clone(), None);
        let mut doubts = Diagnostics::default();
        let document = read_strictly(&file, &mut doubts);
        if depth > MAX_DEPTH {
            let message = format!("kustomizations include each other past the depth limit of {MAX_DEPTH}");
            doubts.push(kind::LIMIT.at(&document.origin, message, "flatten them"));
        }
        let mut parts = Vec::new();
        if depth <= MAX_DEPTH {
            for (field, role) in FIELDS {
                for entry in document[field].items() {
                    parts.push(Part {
                        role,
                        entry: entry.clone(),
                        content: self.content(folder, &id, entry.text(), role, depth),
                    });
                }
            }
        }
        let kustomization = Rc::new(Kustomization { file, document, parts, doubts: doubts.into_iter().collect() });
        self.folders.insert(id, Some(kustomization.clone()));
        Some(kustomization)
    }

    fn content(&mut self, folder: &Path, real_folder: &Path, entry: &str, role: Role, depth: usize) -> Content {
        if is_url(entry) || entry.starts_with("git@") || entry.to_lowercase().starts_with("github.com") {
            return Content::Remote;
        }
        // No config can be written without a colon.
        if entry.contains(':') {
            return if role.is_plugin() {
                Content::Inline(documents::unjudged("", entry.as_bytes()))
            } else {
                Content::Remote
            };
        }
        // kustomize takes `..` from the text of the path, even after a link.
        let (real, shown) = (without_dots(&real_folder.join(entry)), without_dots(&folder.join(entry)));
        let path = if identity(&shown) == identity(&real) { shown } else { real };
        if !path.is_file() {
            return self.folder(&path, depth + 1).map_or(Content::Unreadable, Content::Folder);
        }
        let id = identity(&path);
        if let Some(parsed) = self.files.get(&id) {
            return Content::File(path, parsed.clone());
        }
        let Ok(bytes) = files::read(&path) else { return Content::Unreadable };
        if !role.is_plugin()
            && !mentions(&bytes, &[api::KIND, api::TEAM_KIND, api::API_VERSION, arc::SET.name, api::key::FUNCTION])
        {
            return Content::File(path, Rc::default());
        }
        let parsed = self.files.entry(id).or_insert_with(|| Rc::new(Parsed::of(&path, &bytes))).clone();
        Content::File(path, parsed)
    }
}

pub(super) fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| !scheme.contains(['\n', ' ', '{']))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    if plain.as_os_str().is_empty() { ".".into() } else { plain }
}

/// kustomize's parser lets a merged key win, and ends a line at three more characters. Either could hide a plugin from us.
fn read_strictly(file: &Path, doubts: &mut Diagnostics) -> Node {
    let text = doubts.ok(files::read(file).and_then(|bytes| yaml::decode(&name(file), &bytes))).unwrap_or_default();
    let documents =
        yaml::parse(&Source::file(name(file), text.clone()), &text, Dialect::Kustomize, doubts).unwrap_or_default();
    let is_unusual = documents.len() > 1
        || documents.iter().any(|document| document.has_merge_key)
        || text.contains(['\u{85}', '\u{2028}', '\u{2029}']);
    if is_unusual {
        let message =
            "this has a second document, a `<<` key or a Unicode line separator, so what it runs cannot be told";
        doubts.push(kind::UNTRUSTED_BUILD.at(
            &Origin::named(name(file)),
            message,
            "remove that, or add `--enable-exec`",
        ));
    }
    documents.into_iter().next().map(|document| document.root).unwrap_or_default()
}
