//! What the kustomizations on the way to a cluster do to a document. It is followed, or it is an error.

use std::collections::HashMap;

use super::graph::{self, User};
use super::workspace::{File, Workspace};
use crate::diagnostic::{Diagnostic, Diagnostics, kind};
use crate::input::files::{self, is_kustomization, mentions};
use crate::yaml::{self, Dialect, Node, Value};

/// A patch without any of these cannot change what a release deploys: it sets intervals, retries and the like.
const DECISIVE: [&str; 10] =
    ["values", "chart", "helm", "ersion: 0.", "tag", "evision", "eleaseName", "amespace", "/metadata/name", "$patch"];

/// `document` as it arrives in the cluster by the `routes` of its `file`.
pub(super) fn followed(
    workspace: &Workspace,
    file: &File,
    document: &Node,
    routes: &[Vec<User<'_>>],
    diagnostics: &mut Diagnostics,
) -> Node {
    let mut forms = routes.iter().map(|route| {
        diagnostics.extend(route.iter().find_map(|user| unfollowed_change(workspace, file, document, *user, route)));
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
    for User { file, document: user } in route {
        let namespace =
            if is_kustomization(&file.path) { &user["namespace"] } else { &user["spec"]["targetNamespace"] };
        document.set(&["metadata", "namespace"], Some(namespace).filter(|name| !name.text().is_empty()));
        let post_build = &user["spec"]["postBuild"];
        if graph::is_fluxs(user) && post_build.is_map() {
            let stored = post_build["substituteFrom"].items().iter().map(|source| match source["kind"].text() {
                "ConfigMap" => workspace.object("ConfigMap", source["name"].text(), file).map(|stored| &stored["data"]),
                _ => None,
            });
            let stored: Vec<_> = stored.collect();
            // What follows a source that is not at hand still wins over it.
            let certain = stored.rsplit(Option::is_none).next().unwrap_or_default().iter().flatten().copied();
            let variables = certain.chain([&post_build["substitute"]]).flat_map(Node::entries);
            let variables =
                variables.filter_map(|(name, value)| Some((name.as_str(), value.to_text()?.to_string()))).collect();
            document = Substitution { variables, is_complete: stored.iter().all(Option::is_some) }.apply(&document);
        }
    }
    document
}

/// Flux's `${NAME}`, `${NAME:=default}` and `${NAME:-default}`. What cannot be known stays a placeholder.
struct Substitution<'a> {
    variables: HashMap<&'a str, String>,
    /// Whether a variable that is not here is not set.
    is_complete: bool,
}

impl Substitution<'_> {
    fn apply(&self, node: &Node) -> Node {
        let value = match &node.value {
            Value::Map(map) => {
                Node::from(yaml::Map::from_iter(map.iter().map(|(key, child)| (key.clone(), self.apply(child))))).value
            }
            Value::List(items) => items.iter().map(|item| self.apply(item)).collect::<Node>().value,
            // Flux substitutes in the text that kustomize printed, where such a value has no quotes.
            Value::Text(text) if text.contains("${") => match yaml::resolve(&self.text(text), Dialect::Helm) {
                Value::Null => Value::Text("".into()),
                value => value,
            },
            other => other.clone(),
        };
        Node::new(value, &node.origin)
    }

    /// `expression` is `NAME`, `NAME:=default` or `NAME:-default`.
    fn value_of<'a>(&'a self, expression: &'a str) -> Option<&'a str> {
        let value = |name| self.variables.get(name).map(String::as_str);
        match expression.split_once(":=").or(expression.split_once(":-")) {
            Some((name, default)) => value(name).or(self.is_complete.then_some(default)),
            None => value(expression),
        }
    }

    fn text(&self, text: &str) -> String {
        let mut parts = text.split("${");
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            if filled.ends_with('$') {
                // `$${NAME}` is Flux's way to write `${NAME}`.
                filled.extend(["{", part]);
            } else if let Some((inner, rest)) = part.split_once('}')
                && let Some(value) = self.value_of(inner)
            {
                filled.extend([value, rest]);
            } else {
                filled.extend(["${", part]);
            }
        }
        filled
    }
}

fn unfollowed_change(
    workspace: &Workspace,
    file: &File,
    document: &Node,
    user: User<'_>,
    route: &[User<'_>],
) -> Option<Diagnostic> {
    let (spec, holder) =
        (&document["spec"], if graph::is_fluxs(user.document) { &user.document["spec"] } else { user.document });
    // What the document takes its chart and values from counts as part of it.
    let parts = spec["valuesFrom"]
        .items()
        .iter()
        .chain([&spec["chartRef"]])
        .map(|part| (part["kind"].text(), part["name"].text()));
    let mut parts: Vec<_> = parts.chain([(document["kind"].text(), document["metadata"]["name"].text())]).collect();
    parts.retain(|(kind, _)| !kind.is_empty());
    let is_rendered = !matches!(document["kind"].text(), "HelmRelease" | "Application");
    let changes = |patch: &&Node| {
        let text = crate::input::patches::file(&user.file.path, patch).and_then(|path| files::read(&path).ok());
        let text =
            text.unwrap_or_else(|| yaml::to_yaml(patch.get("patch").unwrap_or(patch), yaml::Style::Ordered).into());
        let is_aimed = |(kind, name): &(&str, &str)| match &patch["target"] {
            target if target.is_map() => {
                let may_be = |field: &str, own: &str| {
                    target[field].as_str().is_none_or(|wanted| wanted == own || wanted.contains(['*', '|', '(', '[']))
                };
                may_be("kind", kind) && may_be("name", name)
            }
            _ => mentions(&text, &[kind]) && (mentions(&text, &[name]) || mentions(&text, &["select"])),
        };
        let body = String::from_utf8_lossy(&text)
            .lines()
            .filter(|line| !line.contains("apiVersion") && !line.trim_start().starts_with("namespace:"))
            .collect::<String>();
        parts.iter().any(is_aimed)
            && (is_rendered || DECISIVE.iter().any(|word| body.contains(word)) || body.contains("/version"))
    };
    let affix =
        ["namePrefix", "nameSuffix"].into_iter().map(|field| &holder[field]).find(|affix| !affix.text().is_empty());
    let is_regenerated = |generator: &&Node| {
        generator.has("behavior") && parts.iter().any(|(_, name)| generator["name"].text() == *name)
    };
    let generator = ["configMapGenerator", "secretGenerator"]
        .into_iter()
        .flat_map(|field| holder[field].items())
        .find(is_regenerated);
    let components = holder["components"]
        .items()
        .iter()
        .filter_map(|path| workspace.kustomization_in(&user.file.directory().join(path.text())));
    let in_component = || {
        components.into_iter().find_map(|(own, component)| {
            unfollowed_change(
                workspace,
                file,
                document,
                User { file: own, document: &without_components(component) },
                route,
            )
        })
    };
    let Some(change) = graph::patches_of(user.document)
        .find(changes)
        .or(affix)
        .or(generator)
        .or(holder["transformers"].items().first())
    else {
        return in_component();
    };
    let pipe = match route.iter().find(|user| graph::is_fluxs(user.document)) {
        Some(_) => "runner-fleet import --live".to_owned(),
        None => {
            let outermost = route.iter().rfind(|user| is_kustomization(&user.file.path)).map_or(file, |user| user.file);
            format!("kustomize build {} | runner-fleet import -", outermost.directory().display())
        }
    };
    let message = format!(
        "this changes the {} `{}`, which only kustomize can do",
        document["kind"].text(),
        document["metadata"]["name"].text()
    );
    Some(kind::NOT_IMPORTED.at(&change.origin, message, format!("import the result: `{pipe}`")))
}

/// One level of components is followed, so that a circle of them ends.
fn without_components(component: &Node) -> Node {
    let mut component = component.clone();
    component.remove(&["components"]);
    component
}
