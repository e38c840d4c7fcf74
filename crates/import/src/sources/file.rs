//! One file of the input, and whether it has to do with ARC.

use std::path::{Path, PathBuf};

use runner_fleet_core::arc::{self, legacy};
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, Source, kind};
use runner_fleet_core::documents;
use runner_fleet_core::yaml::{self, Dialect, Node};
use runner_fleet_local::files;

use crate::release::{Chart, layered};

pub(super) const CHART: &str = "gha-runner-scale-set";
pub(super) const CHART_MANIFEST: &str = "Chart.yaml";
/// A file with none of these has nothing of ARC's.
pub(super) const WORDS: [&str; 4] = [CHART, "githubConfig", arc::API_VERSION, legacy::GROUP];

#[derive(Clone)]
pub(super) struct File {
    pub path: PathBuf,
    pub identity: PathBuf,
    pub documents: Vec<Node>,
    /// Its documents as one, without the heading that `helm get values` prints.
    pub values: Node,
}

impl File {
    /// A folder may hold anything, so a file there that is not YAML is an error only if it mentions ARC.
    pub fn read(path: &Path, is_named: bool, diagnostics: &mut Diagnostics) -> Option<Self> {
        let (bytes, mut found) = (diagnostics.ok(files::read(path))?, Diagnostics::default());
        let documents = yaml::parse_file(&files::name(path), &bytes, Dialect::Helm, &mut found);
        let documents = documents.filter(|_| !found.has_errors());
        if is_named || files::mentions(&bytes, &WORDS) {
            match template(path, &bytes).filter(|_| documents.is_none()) {
                Some(template) => diagnostics.push(template),
                None => diagnostics.extend(found),
            }
        }
        let documents = documents::flatten(documents?);
        let mut values = layered(documents.iter().filter(|document| !document.has("apiVersion")));
        values.remove(&["USER-SUPPLIED VALUES"]);
        values.remove(&["COMPUTED VALUES"]);
        Some(Self { path: path.to_owned(), identity: files::identity(path), documents, values })
    }

    pub fn origin(&self) -> Origin {
        Origin::named(files::name(&self.path))
    }

    /// Whether it holds a chart's values, and no objects.
    pub fn is_values(&self) -> bool {
        let is_values = |document: &Node| {
            document.is_map() && !document.has("apiVersion") && !document.has("helmCharts") && !names_chart(document)
        };
        self.documents.iter().all(is_values)
    }
}

/// Values that stand as text in another document.
pub(super) fn embedded(text: &Node, diagnostics: &mut Diagnostics) -> Node {
    let name = text.origin.to_string();
    let source = if text.origin.is_secret() { Source::secret(name) } else { Source::named(name) };
    let documents = yaml::parse(&source, text.text(), Dialect::Helm, diagnostics).unwrap_or_default();
    layered(documents.iter().map(|document| &document.root))
}

/// Whether `node` or anything within it passes `test`, which also gets the key that it stands under.
pub(super) fn has<'a>(key: &str, node: &'a Node, test: &impl Fn(&str, &'a Node) -> bool) -> bool {
    test(key, node)
        || node.entries().any(|(key, child)| has(key, child, test))
        || node.items().iter().any(|item| has(key, item, test))
}

pub(super) fn mentions_arc(node: &Node) -> bool {
    has("", node, &|key, own| key == "githubConfigUrl" || WORDS.iter().any(|word| own.text().contains(word)))
}

/// The error for a file that is no YAML because it is a template.
fn template(path: &Path, bytes: &[u8]) -> Option<Diagnostic> {
    let help = "import what its tool renders, with `helm template` or `helmfile template` piped to `runner-fleet import -`; \
        or `runner-fleet import --live`";
    let message = "this is a template, which only its own tool can fill in";
    files::mentions(bytes, &["{{", "{%", "{#", "%{"])
        .then(|| kind::NOT_IMPORTED.at(&Origin::named(files::name(path)), message, help))
}

/// Whether a document asks for one of ARC's charts, under a key such as `chart` or in a command.
pub(super) fn names_chart(document: &Node) -> bool {
    has("", document, &|key, value| {
        let text = value.text();
        text.contains(CHART)
            && (text.contains("helm ")
                || text.contains("-charts/")
                || key.to_lowercase().contains("chart") && Chart::named(text).is_some())
            || key.to_lowercase().contains("chart") && Chart::named(value["name"].text()).is_some()
    })
}

/// What `file` names by a `path` from the root of its repository. Without git, that root is at most the working folder.
pub(super) fn in_repository(path: &str, file: &Path) -> Option<PathBuf> {
    let here = files::identity(Path::new("."));
    let root = files::repository_root(file).unwrap_or(&here);
    let starts = file.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    let found = starts.filter_map(|start| start.join(path.trim_start_matches('/')).canonicalize().ok()).last()?;
    let shown =
        found.strip_prefix(&here).map_or(found.as_path(), |name| if found == here { Path::new(".") } else { name });
    (!path.is_empty() && found.starts_with(root)).then(|| shown.to_owned())
}
