//! The way from documents to objects, which every command and host shares.

use crate::diagnostic::Diagnostics;
use crate::render::{self, Object};
use crate::resolve::{self, Fleet};
use crate::rules;
use crate::yaml::{self, Node, Style};

/// Fleets that passed every check, and their objects.
pub struct Rendered {
    pub fleets: Vec<Fleet>,
    pub objects: Vec<Object>,
}

/// Resolves RunnerFleets and checks them together. They are sound only if there is no error.
pub fn check(documents: &[Node], diagnostics: &mut Diagnostics) -> Vec<Fleet> {
    let mut fleets: Vec<_> = documents.iter().filter_map(|document| resolve::resolve(document, diagnostics)).collect();
    // The first fleet by name owns what several make, whatever order the host passes them in.
    fleets.sort_by(|one, other| one.name.cmp(&other.name));
    rules::check(&fleets, diagnostics);
    fleets
}

/// Renders RunnerFleets together. Nothing if there is any error, earlier ones included.
pub fn run(documents: &[Node], diagnostics: &mut Diagnostics) -> Option<Rendered> {
    let fleets = check(documents, diagnostics);
    if diagnostics.has_errors() {
        return None;
    }
    let objects = render::objects(&fleets, diagnostics);
    (!diagnostics.has_errors()).then_some(Rendered { fleets, objects })
}

/// A stream of YAML documents.
pub fn manifests(objects: &[Object]) -> String {
    let mut text = String::new();
    for object in objects {
        text += "---\n";
        text += &yaml::to_yaml(&object.manifest, Style::Manifest);
    }
    text
}
