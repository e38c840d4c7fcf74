//! kpt's `selectors` and `exclude`, which show a function only a part of the package.
//!
//! kpt keeps the rest, and adds whatever is new in the function's output. So an object of an earlier run that the function
//! is not shown is added once more at each run.

use std::collections::HashSet;

use super::request::Request;
use crate::diagnostic::{Diagnostic, kind};
use crate::kubernetes::ObjectId;
use crate::pipeline::Rendered;
use crate::yaml::Node;

/// kpt gives this to the items only if it has filtered them.
const RESOURCE_ID: &str = "internal.config.k8s.io/kpt-resource-id";

/// An error for the first object that looks new, unless the Kptfile shows that its filter would have let it through.
pub(super) fn hidden_output(request: &Request, rendered: &Rendered) -> Option<Diagnostic> {
    let items: Vec<_> = request.items.iter().map(|item| &item.node).collect();
    if !items.iter().any(|item| item.metadata().annotations().has(RESOURCE_ID)) {
        return None;
    }
    let kptfiles = items.iter().filter(|item| item.kind().text() == "Kptfile");
    let mutators = kptfiles.flat_map(|kptfile| kptfile["pipeline"]["mutators"].items());
    // Nothing says which of them is running, so each one counts that would have shown these items.
    let may_be_running = |mutator: &&Node| {
        (mutator.has("selectors") || mutator.has("exclude")) && items.iter().all(|item| is_shown(mutator, item))
    };
    let mutators: Vec<_> = mutators.filter(may_be_running).collect();
    let seen: HashSet<_> = items.iter().map(|item| ObjectId::of(item)).collect();
    let hidden = rendered.objects.iter().filter(|object| !seen.contains(&object.id)).find(|object| {
        let manifest = object.manifest();
        mutators.is_empty() || !mutators.iter().all(|mutator| is_shown(mutator, &manifest))
    })?;
    Some(kind::HIDDEN_OUTPUT.at(
        &hidden.origin,
        format!("kpt shows the function only a part of the package, so it may add {} again at each run", hidden.id),
        "remove `selectors` and `exclude` from the function in the Kptfile, or the `--match` and `--exclude` flags of \
            `kpt fn eval`; the function changes no object of yours",
    ))
}

fn is_shown(mutator: &Node, object: &Node) -> bool {
    let (selectors, exclusions) = (mutator["selectors"].items(), mutator["exclude"].items());
    let is_selected = selectors.is_empty() || selectors.iter().any(|selector| matches(selector, object));
    is_selected && !exclusions.iter().any(|exclusion| !exclusion.is_empty() && matches(exclusion, object))
}

fn matches(selector: &Node, object: &Node) -> bool {
    let metadata = &object["metadata"];
    selector.entries().all(|(field, wanted)| match field.as_str() {
        "labels" | "annotations" => {
            wanted.entries().all(|(key, value)| metadata[field.as_str()][key.as_str()].to_text() == value.to_text())
        }
        _ if wanted.is_blank() => true,
        "name" | "namespace" => metadata[field.as_str()].to_text() == wanted.to_text(),
        _ => object[field.as_str()].to_text() == wanted.to_text(),
    })
}
