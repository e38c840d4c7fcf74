//! Flux HelmReleases.

use std::collections::HashMap;

use itertools::Itertools;
use runner_fleet_core::arc::{self, Version};
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Source};
use runner_fleet_core::kubernetes::{Deployer, FLUX_KUSTOMIZATION, Kind};
use runner_fleet_core::view::{Contents, FluxReference, ReleaseSpec};
use runner_fleet_core::yaml::{Node, node};
use runner_fleet_local::files::shell_text;

use super::file::{self, has, mentions_arc};
use super::parameters::Assignment;
use super::recipe::{Recipe, Unsettled};
use super::text;
use crate::Options;
use crate::release::{Chart, Release, layered};

/// Flux shortens a longer name of its own making, with a hash.
const LONGEST_RELEASE: usize = 53;

pub(super) fn is_release(object: &Node) -> bool {
    Kind::of(object).name == "HelmRelease"
}

pub(super) fn is_arc_source(object: &Node) -> bool {
    ["OCIRepository", "HelmChart"].contains(&Kind::of(object).name)
        && Kind::of(object).group() == "source.toolkit.fluxcd.io"
        && mentions_arc(&object["spec"])
}

/// The objects that a release may refer to, by kind and name.
pub(super) struct Stored<'a>(HashMap<(&'a str, &'a str), Vec<&'a Node>>);

impl<'a> Stored<'a> {
    pub fn among(objects: &'a [Node]) -> Self {
        let mut stored = HashMap::<_, Vec<_>>::new();
        for object in objects {
            stored.entry((object.kind().text(), object.metadata().name().text())).or_default().push(object);
        }
        Self(stored)
    }

    /// The object in the reference's namespace, or else in that of `holder`. There is none if several there differ.
    fn get(&self, reference: FluxReference<'a>, holder: &Node) -> Option<&'a Node> {
        let namespace = reference.namespace().as_str().unwrap_or(holder.metadata().namespace().text());
        let named = self.0.get(&(reference.kind().text(), reference.name().text()))?;
        let mut fitting = named.iter().copied().filter(|object| object.metadata().namespace().text() == namespace);
        let first = fitting.next()?;
        fitting
            .all(|other| ["data", "stringData", "spec"].iter().all(|field| other[field] == first[field]))
            .then_some(first)
    }
}

/// The name and the namespace of its Helm release.
fn release_id(release: &Node) -> (Option<String>, Option<String>) {
    let spec = ReleaseSpec(&release["spec"]);
    let target = text(spec.target_namespace());
    let usual = target.iter().cloned().chain(text(release.metadata().name())).join("-");
    let name = text(spec.release_name()).or(Some(usual).filter(|name| name.len() <= LONGEST_RELEASE));
    (name, target.or(text(release.metadata().namespace())))
}

pub(super) fn manifests_command(release: &Node) -> String {
    let stored_in = text(ReleaseSpec(&release["spec"]).storage_namespace()).or(text(release.metadata().namespace()));
    let name = shell_text(release_id(release).0.as_deref().unwrap_or("RELEASE"));
    format!("helm get manifest {name} -n {}", shell_text(stored_in.as_deref().unwrap_or("NAMESPACE")))
}

pub(super) fn release<'a>(
    object: &'a Node,
    stored: &Stored<'a>,
    options: &Options,
    recipe: &mut Recipe,
    diagnostics: &mut Diagnostics,
) -> Option<Release> {
    let (spec, mut found) = (ReleaseSpec(&object["spec"]), Diagnostics::default());
    let (values, unread) = values(object, stored, options, &mut found);
    let (named, version) = chart(object, stored);
    let chart = if named.is_null() { options.chart } else { Chart::named(named.text()) };
    let is_arcs = mentions_arc(named) || mentions_arc(&values) || mentions_arc(spec.chart_ref().0);
    if !is_arcs && (chart.is_none() || Chart::recognise(&values).is_none()) {
        return None;
    }
    let in_git = spec.chart().spec().source_ref().0;
    let is_copy = in_git.kind().text() == "GitRepository"
        && !stored
            .get(FluxReference(in_git), object)
            .is_some_and(|source| source["spec"]["url"].text().contains(arc::REPOSITORY));
    let is_built = object.metadata().labels().has(FLUX_KUSTOMIZATION);
    let obstacles = [
        (
            named.is_null() && chart.is_none(),
            spec.chart_ref().0,
            "the source of this chart is not here; name its file, or give `--chart`",
        ),
        (chart.is_none() || is_copy, named, "this is another chart than ARC's two"),
        (!spec.post_renderers().is_empty(), spec.post_renderers(), "post-renderers change what the chart renders"),
        (
            !spec.chart().spec().values_files().is_empty(),
            spec.chart().0,
            "this takes values files from the chart's source",
        ),
        (unread.is_present(), unread, "these values are not here, or are encrypted"),
        (
            !is_built && (has_variable(object) || has_variable(&values)),
            object,
            "this has variables, which Flux fills in",
        ),
    ];
    if let Some((_, place, cause)) = obstacles.into_iter().find(|(applies, ..)| *applies) {
        recipe.unsettled.push(Unsettled::by(place.origin.or(&object.origin), cause, manifests_command(object)));
        return None;
    }
    diagnostics.extend(found);
    let mut release = Release::new(chart?, values, Deployer::Flux, &object.origin);
    (release.name, release.namespace) = release_id(object);
    release.version = Version::parse(version.text()).filter(|_| in_git.kind().text() != "GitRepository");
    release.has_unread_credentials = spec.values_from().items().iter().any(is_for_credentials);
    let namespace = text(object.metadata().namespace()).or(options.namespace.clone());
    release.tools_labels = node!({"helm.toolkit.fluxcd.io/name": (object.metadata().name()), "helm.toolkit.fluxcd.io/namespace": namespace});
    Some(release)
}

/// In a command, `${NAME}` is taken for the shell's, and in credentials it stays as it is. `$${` is only ever Flux's.
fn has_variable(node: &Node) -> bool {
    let is_exempt = |key: &str| ["command", "args"].contains(&key) || key.starts_with("github_");
    has("", node, &|key, value| value.text().contains(if is_exempt(key) { "$${" } else { "${" }))
}

/// The chart's name or address, and its version. Both are null if its source is not in the input.
fn chart<'a>(release: &'a Node, stored: &Stored<'a>) -> (&'a Node, &'a Node) {
    let spec = ReleaseSpec(&release["spec"]);
    let (reference, own) = (spec.chart_ref(), spec.chart().spec().0);
    let source = if reference.is_null() {
        own
    } else {
        stored.get(reference, release).map_or(Node::ABSENT, |object| &object["spec"])
    };
    // A range wins over a tag.
    let version = source["ref"].get("semver").or(source["ref"].get("tag")).unwrap_or(&source["version"]);
    (source.get("url").unwrap_or(&source["chart"]), version)
}

fn is_for_credentials(reference: &Node) -> bool {
    FluxReference(reference).target_path().text().starts_with("githubConfigSecret.")
}

/// Lowest first: `valuesFrom`, `values`, and then what has a `targetPath`. With them comes a reference that leads nowhere.
fn values<'a>(release: &'a Node, stored: &Stored<'a>, options: &Options, found: &mut Diagnostics) -> (Node, &'a Node) {
    let (mut layers, mut assignments, mut unread) = (Vec::new(), Vec::new(), Node::ABSENT);
    for reference in ReleaseSpec(&release["spec"]).values_from().items().iter().map(FluxReference) {
        let target = reference.target_path();
        let key = reference.values_key().as_str().unwrap_or("values.yaml");
        match stored.get(reference, release).and_then(|object| text_in(object, key)) {
            Some(text) if target.is_null() => layers.push(file::embedded(&text, found)),
            Some(text) => assignments.extend(found.ok(Assignment::new(target, &text, false))),
            // The credentials stay out of the fleet anyway.
            None if is_for_credentials(reference.0) || options.assigns(target.text()) => {}
            None => unread = reference.0,
        }
    }
    let mut values = layered(layers.iter().chain([ReleaseSpec(&release["spec"]).values()]));
    for assignment in assignments {
        assignment.apply(&mut values);
    }
    (values, unread)
}

/// The text under `key` in a ConfigMap or a Secret.
fn text_in(object: &Node, key: &str) -> Option<Node> {
    let data = &Contents(object).data()[key];
    if Kind::of(object).name == Kind::CONFIG_MAP.name {
        return data.as_str().filter(|_| !object.has("sops")).map(|_| data.clone());
    }
    let text = Contents(object).string_data().get(key).cloned().or_else(|| data.decoded().map(Node::from))?;
    let is_encrypted = object.has("sops") || text.text().contains("ENC[");
    (!is_encrypted).then(|| text.moved_to(Origin::root(&Source::secret(object.origin.to_string()), None)))
}
