//! The way from documents to objects, which every command and host shares.

use crate::diagnostic::{Diagnostics, Reported};
use crate::render::{self, Object};
use crate::resolve::{self, Fleet};
use crate::rules;
use crate::yaml::{self, Node, Style};

/// Fleets that passed every check, and their objects.
pub struct Rendered {
    pub fleets: Vec<Fleet>,
    pub objects: Vec<Object>,
}

/// Which form of its fleets a run is about.
#[derive(Clone, Debug, Default)]
pub struct Selection {}

/// Resolves RunnerFleets and checks them together. They are sound only if there is no error.
pub fn check(
    documents: &[Node],
    _selection: &Selection,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Fleet>, Reported> {
    let mut failure = Ok(());
    let mut fleets = Vec::new();
    for document in documents {
        match resolve::resolve(document, diagnostics) {
            Ok(fleet) => fleets.push(fleet),
            Err(reported) => failure = Err(reported),
        }
    }
    // The first fleet by name owns what several make, whatever order the host passes them in.
    fleets.sort_by(|one, other| one.name.cmp(&other.name));
    rules::check(&fleets, diagnostics);
    failure.map(|()| fleets)
}

/// Renders RunnerFleets together. It fails after any error, earlier ones included.
pub fn run(documents: &[Node], selection: &Selection, diagnostics: &mut Diagnostics) -> Result<Rendered, Reported> {
    let fleets = check(documents, selection, diagnostics)?;
    diagnostics.all_clear()?;
    let objects = render::objects(&fleets, diagnostics);
    diagnostics.all_clear()?;
    Ok(Rendered { fleets, objects })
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
