//! The KRM function: a ResourceList in, a ResourceList out.

mod bookkeeping;
mod package;
mod request;
mod response;

use std::collections::{HashMap, HashSet};

use request::{Item, Request};
use response::Output;

use crate::api::{self, key as ours};
use crate::diagnostic::{Diagnostics, Reported, kind};
use crate::kubernetes::ObjectId;
use crate::pipeline::{self, Rendered};
use crate::render;
use crate::resolve::Fleet;
use crate::yaml::{Node, node};

/// The ResourceList to answer with. After an error it holds the results, and the items as they came.
pub fn run(input: &[u8], diagnostics: &mut Diagnostics) -> String {
    let Some(request) = Request::read(input, diagnostics) else { return response::write(Vec::new(), diagnostics) };
    let output = answer(&request, diagnostics).unwrap_or_else(|_| request.passed_on().map(Output::Item).collect());
    response::write(output, diagnostics)
}

/// kustomize's older convention: the config in a file, and plain manifests in and out.
pub fn run_legacy(config: &[u8], manifests: &[u8], diagnostics: &mut Diagnostics) -> Result<String, Reported> {
    answer(&Request::read_legacy(config, manifests, diagnostics)?, diagnostics).map(response::write_legacy)
}

fn answer<'a>(request: &'a Request, diagnostics: &mut Diagnostics) -> Result<Vec<Output<'a>>, Reported> {
    let rendered = pipeline::run(&request.fleets, &request.selection, diagnostics)?;
    let output = combine(request, &rendered, diagnostics);
    diagnostics.all_clear().map(|()| output)
}

/// The items that stay, and then the objects. What an earlier run made is replaced, or dropped if it is no longer made.
fn combine<'a>(request: &'a Request, rendered: &Rendered, diagnostics: &mut Diagnostics) -> Vec<Output<'a>> {
    let fleets: HashSet<_> = rendered.fleets.iter().map(|fleet| fleet.name.as_str()).collect();
    let is_earlier_output = |item: &&Item| {
        let metadata = &item.node["metadata"];
        let is_from_package = request.is_package && metadata["annotations"].has(ours::SOURCE);
        render::is_ours(&item.node) && (fleets.contains(metadata["labels"][ours::FLEET].text()) || is_from_package)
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
    let objects = match request.is_package {
        true => package::place(request, rendered, &earlier, &theirs),
        false => {
            let receipts = rendered.fleets.iter().filter_map(receipt);
            rendered.objects.iter().map(|object| object.manifest.clone()).chain(receipts).collect()
        }
    };
    kept.into_iter().map(Output::Item).chain(objects.into_iter().map(Output::Object)).collect()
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
                "labels": {(crate::arc::key::MANAGED_BY): (ours::TOOL), (ours::FLEET): (&fleet.name)},
                "annotations": {(ours::LOCAL_CONFIG): "true"},
            },
        })
    })
}
