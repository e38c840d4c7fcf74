//! What the kustomizations on the way to a cluster do to a document. It is followed, or it is an error.

use super::graph::{Graph, User};
use super::workspace::{File, Workspace};
use super::{substitution, transformers};
use crate::diagnostic::{Diagnostics, kind};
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
        (route.last(), at_end_of(workspace, document, route))
    });
    let (first_user, first) = forms.next().unwrap_or((None, document.clone()));
    let others: Vec<_> = forms.filter(|(_, form)| *form != first).filter_map(|(user, _)| user).collect();
    if !others.is_empty() {
        let users = first_user.into_iter().chain(others).map(|user| files::name(&user.file.path));
        let help = format!("import one at a time, from what its tool builds: {}", Vec::from_iter(users).join(", "));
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
