//! Applies to a document what the kustomizations on its way to a cluster do. A change that cannot be applied here is an
//! error.

use super::graph::{Graph, User};
use super::workspace::{File, Workspace};
use super::{substitution, transformers};
use crate::diagnostic::{Diagnostics, kind};
use crate::import::environments;
use crate::input::files;
use crate::yaml::Node;

/// `document` as it arrives in the cluster. It stands in `file`.
pub(super) fn followed(
    workspace: &Workspace,
    graph: &Graph<'_>,
    file: &File,
    document: &Node,
    diagnostics: &mut Diagnostics,
) -> Node {
    let routes = graph.routes(file);
    let mut forms = routes.iter().map(|route| {
        transformers::check(workspace, file, document, route, diagnostics);
        if let Some(applier) = route.last().filter(|user| !user.is_kustomization()) {
            transformers::check_applier(applier, &graph.routes(applier.file).concat(), diagnostics);
        }
        at_end_of(workspace, document, route)
    });
    let first = forms.next().unwrap_or_else(|| document.clone());
    if forms.filter(|form| *form != first).count() > 0 {
        let users = Vec::from_iter(routes.iter().filter_map(|route| route.last()));
        let places =
            Vec::from_iter(users.iter().map(|user| user.file.path.strip_prefix(".").unwrap_or(&user.file.path)));
        // Only a Flux Kustomization's path is followed out of the folder that is given.
        let are_fluxs =
            users.iter().all(|user| !user.is_kustomization() && user.document["kind"].text() == "Kustomization");
        let help = environments::advice(&places).filter(|_| are_fluxs).unwrap_or_else(|| {
            let names = Vec::from_iter(places.iter().map(|place| files::name(place)));
            format!("import one at a time, from what its tool builds: {}", names.join(", "))
        });
        diagnostics.push(kind::NOT_IMPORTED.at(
            &document.origin,
            "this is deployed several times, and differently",
            help,
        ));
    }
    first
}

fn at_end_of(workspace: &Workspace, document: &Node, route: &[User<'_>]) -> Node {
    let mut document = document.clone();
    for user in route {
        let stated = [
            &user.settings["namespace"],
            &user.settings["targetNamespace"],
            &document["metadata"]["namespace"],
            &user.document["spec"]["destination"]["namespace"],
        ];
        let namespace = stated.into_iter().find(|name| !name.text().is_empty()).cloned();
        document.set(&["metadata", "namespace"], namespace);
        document = substitution::applied(workspace, user, &document);
    }
    document
}
