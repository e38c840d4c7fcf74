//! The ways of deploying ARC whose files cannot be read here. Each is named, so that no release is missed in silence.

use std::path::Path;

use itertools::Itertools;
use runner_fleet_core::diagnostic::{Diagnostics, Origin, kind};
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::yaml::Node;
use runner_fleet_local::files::{self, shell_word};

use super::file::{CHART, File, WORDS, mentions_arc, names_chart};
use super::recipe::{LIVE, Recipe, Unsettled};

/// By a file's extension.
const TOOLS: [(&str, &[&str]); 9] = [
    ("Terraform", &["tf", "tofu", "tftpl", "hcl"]),
    ("Ansible or Jinja", &["j2", "jinja", "jinja2"]),
    ("a template engine", &["gotmpl", "tpl"]),
    ("Jsonnet", &["jsonnet", "libsonnet"]),
    ("CUE", &["cue"]),
    ("Nix", &["nix"]),
    ("Bicep", &["bicep"]),
    (SCRIPT, &["sh", "bash", "ps1"]),
    (PROGRAM, &["ts", "py", "go", "cs"]),
];
const SCRIPT: &str = "a script";
const PROGRAM: &str = "a program";

pub(super) fn extensions() -> impl Iterator<Item = &'static str> {
    TOOLS.into_iter().flat_map(|(_, extensions)| extensions).copied()
}

fn tool_of(path: &Path) -> Option<&'static str> {
    TOOLS.iter().find(|(_, extensions)| files::has_extension(path, extensions)).map(|(tool, _)| *tool)
}

pub(super) fn is_code(path: &Path) -> bool {
    tool_of(path).is_some()
}

/// Reports a file of another tool's that may deploy ARC.
pub(super) fn code(path: &Path, recipe: &mut Recipe, diagnostics: &mut Diagnostics) {
    let (Some(tool), Some(bytes)) = (tool_of(path), diagnostics.ok(files::read(path))) else { return };
    let (code, origin) = (without_comments(&bytes), Origin::named(files::name(path)));
    let installs = || ["helm", "Helm"].iter().any(|word| code.contains(word));
    if !WORDS.iter().any(|word| code.contains(word)) {
        return;
    }
    if ![SCRIPT, PROGRAM].contains(&tool) || code.contains(CHART) && installs() {
        let cause = format!("this mentions ARC, and what is deployed by {tool} cannot be read from files");
        let advice = "name the values files that it gives Helm, with its `--set` and `--release NAME --namespace NAMESPACE \
            --arc-version X.Y.Z --controller NAMESPACE/RELEASE`";
        let cure = if tool == SCRIPT {
            Unsettled::advised(&origin, cause, advice)
        } else {
            Unsettled::only_live(&origin, cause)
        };
        recipe.unsettled.push(cure);
    } else {
        diagnostics.push(kind::IMPORT_NOTE.at(&origin, "this file mentions ARC, and is not read", LIVE));
    }
}

/// Only what starts a line counts as a comment: elsewhere these marks may be part of a URL or a pattern.
fn without_comments(bytes: &[u8]) -> String {
    let (text, mut is_in_block) = (encoding_rs::UTF_8.decode(bytes).0, false);
    let code = |line: &&str| {
        let line = line.trim_start();
        let is_comment = is_in_block || ["#", "//", "/*"].iter().any(|start| line.starts_with(start));
        is_in_block = (is_in_block || line.starts_with("/*")) && !line.contains("*/");
        !is_comment
    };
    text.lines().filter(code).join("\n")
}

/// Whether it is for a tool, such as a task runner, and not for a cluster. No kustomization speaks for such a file.
pub(super) fn is_tools(file: &File) -> bool {
    file.documents.iter().all(|document| !document.has("metadata"))
}

pub(super) fn installs(file: &File) -> bool {
    file.documents.iter().any(|document| installer(document).is_some())
}

/// The refusal of a document that installs ARC's charts, and is neither a HelmRelease nor an Application.
pub(super) fn installer(document: &Node) -> Option<Unsettled> {
    let (kind, origin) = (Kind::of(document), &document.origin);
    let only_names_it = ["HelmRelease", "Application", "Secret", "AppProject", "ConfigMap", "CustomResourceDefinition"]
        .contains(&kind.name)
        || ["source.toolkit.fluxcd.io", "image.toolkit.fluxcd.io"].contains(&kind.group())
        || document.has("packageRules");
    if kind.name == "ApplicationSet" && mentions_arc(document) {
        Some(Unsettled::only_live(origin, "only Argo CD can say which Applications this ApplicationSet makes"))
    } else if mentions_arc(&document["helmCharts"]) {
        let advice = "import what its folder builds: `kustomize build --enable-helm FOLDER | runner-fleet import -`";
        Some(Unsettled::advised(origin, "this has Helm render a chart", advice))
    } else if only_names_it || !names_chart(document) {
        None
    } else if let Some(source) = origin.source()
        && document["releases"].is_list()
    {
        let command = format!("helmfile --file {} template", shell_word(Path::new(&source.name)));
        Some(Unsettled::by(origin, "only helmfile can say what a helmfile makes", command))
    } else {
        Some(Unsettled::only_live(origin, "this names one of ARC's charts, for a tool whose files are not read"))
    }
}
