//! The KRM function: a ResourceList in, a ResourceList out.

mod bookkeeping;
mod package;
mod request;
mod response;
mod selectors;

use std::collections::{HashMap, HashSet};

use request::{Item, Request};
use response::Output;

use crate::api::{self, key as ours};
use crate::arc;
use crate::diagnostic::{Diagnostics, Reported, kind};
use crate::kubernetes::ObjectId;
use crate::pipeline::{self, Rendered};
use crate::render::{self, Object};
use crate::resolve::Fleet;
use crate::yaml::{Node, node};

/// The ResourceList to answer with. After an error it holds the results, and the items as they came.
pub fn run(input: &[u8], diagnostics: &mut Diagnostics) -> String {
    let Some(request) = Request::read(input, diagnostics) else { return response::write([], diagnostics) };
    let rendered = pipeline::run(&request.fleets, &request.selection, diagnostics);
    match rendered.as_ref().ok().and_then(|rendered| combine(&request, rendered, diagnostics).ok()) {
        Some(output) => response::write(output, diagnostics),
        None => response::write(request.passed_on().map(Output::Item), diagnostics),
    }
}

/// kustomize's older convention: the config in a file, and plain manifests in and out.
pub fn run_legacy(config: &[u8], manifests: &[u8], diagnostics: &mut Diagnostics) -> Result<String, Reported> {
    let request = Request::read_legacy(config, manifests, diagnostics)?;
    let rendered = pipeline::run(&request.fleets, &request.selection, diagnostics)?;
    combine(&request, &rendered, diagnostics).map(response::write_legacy)
}

/// The items that stay, and then the objects. What an earlier run made is replaced, or dropped if it is no longer made.
fn combine<'a>(
    request: &'a Request,
    rendered: &'a Rendered,
    diagnostics: &mut Diagnostics,
) -> Result<impl Iterator<Item = Output<'a>> + use<'a>, Reported> {
    let fleets: HashSet<_> = rendered.fleets.iter().map(|fleet| fleet.name.as_str()).collect();
    let is_earlier_output = |item: &&Item| {
        let metadata = &item.node["metadata"];
        let is_from_package = request.is_package && metadata["annotations"].has(ours::SOURCE);
        render::has_our_label(&item.node)
            && (fleets.contains(metadata["labels"][ours::FLEET].text()) || is_from_package)
    };
    let has_environment = rendered.fleets.iter().any(|fleet| fleet.environment.is_some());
    let is_used_up =
        |item: &Item| has_environment && !request.is_package && api::chosen_environment(&item.node).is_some();
    let (earlier, kept): (Vec<_>, Vec<_>) =
        request.passed_on().filter(|item| !is_used_up(item)).partition(is_earlier_output);
    let theirs: HashMap<_, &Node> = kept.iter().map(|item| (ObjectId::of(&item.node), &item.node)).collect();
    for (object, item) in rendered.objects.iter().filter_map(|object| Some((object, theirs.get(&object.id)?))) {
        let place = bookkeeping::path_of(item).map(|path| format!(" in {path}")).unwrap_or_default();
        let message = format!(
            "the fleet `{}` makes {}, and there is one already{place} that it did not make",
            object.fleet, object.id
        );
        let help = "remove that one, or rename one of the two; for an account, write `create: false`";
        diagnostics.push(kind::OBJECT_CLASH.at(&object.origin, message, help));
    }
    diagnostics.extend(selectors::hidden_output(request, rendered));
    diagnostics.all_clear()?;
    let objects: Box<dyn Iterator<Item = Node>> = if request.is_package {
        Box::new(package::place(request, rendered, &earlier, &theirs).into_iter())
    } else {
        Box::new(rendered.objects.iter().map(Object::manifest).chain(rendered.fleets.iter().filter_map(receipt)))
    };
    Ok(kept.into_iter().map(|item| passed_on(request, item)).chain(objects.map(Output::Object)))
}

/// The ConfigMap that chooses an environment is marked as local, or `kpt live` would apply it to the namespace `default`.
fn passed_on<'a>(request: &Request, item: &'a Item) -> Output<'a> {
    let is_unmarked = request.is_package && !item.node["metadata"]["annotations"].has(ours::LOCAL_CONFIG);
    if is_unmarked && api::chosen_environment(&item.node).is_some() {
        let mut marked = item.node.clone();
        marked.set(&["metadata", "annotations", ours::LOCAL_CONFIG], "true");
        return Output::Object(marked);
    }
    Output::Item(item)
}

/// Something for a patch to aim at, so that a build fails if the function was skipped. kustomize leaves it out of its
/// output. It has no namespace, which an environment may change.
fn receipt(fleet: &Fleet) -> Option<Node> {
    (fleet.environment.is_some() || fleet.written().has("teams")).then(|| {
        node!({
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
                "name": (format!("{}-receipt", fleet.name)),
                "labels": {(arc::key::MANAGED_BY): (ours::TOOL), (ours::FLEET): (&fleet.name)},
                "annotations": {(ours::LOCAL_CONFIG): "true"},
            },
        })
    })
}
