//! Finds the releases of ARC's charts in files, folders and objects. What another tool would work out is left to that tool.

mod appliers;
mod argo;
mod charts;
mod file;
mod flux;
mod folder;
mod foreign;
mod input;
mod legacy;
mod parameters;
mod paths;
mod recipe;
mod values_files;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

pub use parameters::Assignment;
use recipe::{Recipe, Unsettled};
use runner_fleet_core::arc::{Version, key};
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Reported, kind};
use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::yaml::Node;
use runner_fleet_local::files;

use super::Options;
use super::legacy::Legacy;
use super::manifests::Manifest;
use super::release::{Chart, Identity, Release, layered};

/// What there is to import.
pub enum Source<'a> {
    Paths(&'a [PathBuf]),
    /// From a cluster.
    Objects(Vec<Node>),
}

/// Everything of ARC's in the input. Converting it reads no more files.
pub(super) struct Found {
    pub releases: Vec<Release>,
    pub manifests: Vec<Manifest>,
    pub legacy: Legacy,
}

impl Found {
    pub fn identities(&self) -> impl Iterator<Item = Identity<'_>> {
        self.releases.iter().map(Release::identity).chain(self.manifests.iter().map(Manifest::identity))
    }
}

pub(super) fn find(source: Source<'_>, options: &Options, diagnostics: &mut Diagnostics) -> Result<Found, Reported> {
    let mut recipe = Recipe::default();
    let (input, paths) = match source {
        Source::Paths(paths) => (paths::read(paths, options, &mut recipe, diagnostics), paths),
        Source::Objects(objects) => (input::Input { objects, ..Default::default() }, &[][..]),
    };
    let stored = flux::Stored::among(&input.objects);
    let (mut releases, mut claimed) = (Vec::new(), HashSet::new());
    let rendered: HashSet<_> = input.objects.iter().flat_map(deployers).collect();
    let is_rendered = |object: &&Node| {
        let (name, namespace) = (object.metadata().name().text(), object.metadata().namespace().text());
        ["", namespace].iter().any(|namespace| rendered.contains(&(object.kind().text(), namespace, name)))
    };
    let mut clusters = HashSet::new();
    for object in input.objects.iter().filter(|object| !is_rendered(object)) {
        if flux::is_release(object) {
            releases.extend(flux::release(object, &stored, options, &mut recipe, diagnostics));
        } else if argo::is_application(object) {
            let own = argo::releases(object, &input, &mut claimed, &mut recipe, diagnostics);
            if !own.is_empty() && clusters.insert(argo::cluster(object)) && clusters.len() > 1 {
                let (cause, advice) =
                    ("this is for another cluster than the others", "give each cluster's files an `--env NAME=PATH`");
                recipe.unsettled.push(Unsettled::advised(&object.origin, cause, advice));
            }
            releases.extend(own);
        } else {
            recipe.unsettled.extend(foreign::installer(object));
        }
    }
    let legacy = legacy::find(&input, &mut claimed, diagnostics);
    let manifests = manifests(&input.objects, &releases, options, diagnostics);
    let is_alone = releases.is_empty() && manifests.is_empty() && recipe.runs_nothing();
    releases.extend(values_files::releases(&input, &claimed, is_alone, options, &mut recipe));
    recipe.refuse(paths, options, diagnostics);
    complete(&mut releases, options, diagnostics);
    if releases.is_empty() && manifests.is_empty() && legacy.objects.is_empty() && !diagnostics.has_errors() {
        diagnostics.push(kind::NOT_IMPORTED.at(
            &Origin::named(paths.first().map_or_else(|| "the cluster".to_owned(), |path| files::place(path))),
            "there is no release of ARC's charts here, no set, and no legacy runner",
            "name the folder that holds them, or read a cluster: `runner-fleet import --live`",
        ));
    }
    diagnostics.all_clear().map(|()| Found { releases, manifests, legacy })
}

/// The kind, namespace and name of what has deployed a set or a controller. What that made is surer than its values.
fn deployers(object: &Node) -> impl Iterator<Item = (&str, &str, &str)> {
    let (labels, annotations) = (object.metadata().labels(), object.metadata().annotations());
    let tracked = annotations["argocd.argoproj.io/tracking-id"].as_str().and_then(|id| id.split(':').next());
    let application =
        tracked.or(labels["argocd.argoproj.io/instance"].as_str()).unwrap_or(labels[key::INSTANCE].text());
    let [namespace, release] =
        ["namespace", "name"].map(|field| labels[&*format!("helm.toolkit.fluxcd.io/{field}")].text());
    [("HelmRelease", namespace, release), ("Application", "", application)]
        .into_iter()
        .filter(|(.., name)| !name.is_empty() && Manifest::chart_of(object).is_some())
}

/// Gives each release what the command line says: `--base` beneath its values, `--set` over them, and what no file states.
fn complete(releases: &mut [Release], options: &Options, diagnostics: &mut Diagnostics) {
    let bases = options.bases.iter().filter_map(|path| file::File::read(path, true, diagnostics));
    let base = layered(&bases.map(|file| file.values).collect::<Vec<_>>());
    let charts: Vec<_> = releases.iter().map(|release| release.chart).collect();
    let is_alone = charts.len() == 1;
    for release in releases {
        let chart = release.chart;
        // A key that only the other chart reads is for that one.
        let is_own = |key: &str| !(charts.contains(&chart.other()) && chart.other().alone_reads(key));
        release.values = layered([&base.filtered(|key, _| is_own(key)), &release.values]);
        for assignment in options.assignments.iter().filter(|assignment| is_own(assignment.first_key())) {
            assignment.apply(&mut release.values);
        }
        // Credentials stay out of the fleet anyway.
        let is_encrypted = |key: &str, own: &Node| !key.starts_with("github_") && own.text().starts_with("ENC[");
        if release.values.entries().any(|(key, own)| chart.reads(key) && file::has(key, own, &is_encrypted)) {
            let help = format!("import them decrypted, as `sops -d` prints them; or {}", recipe::LIVE);
            diagnostics.push(kind::NOT_IMPORTED.at(&release.origin, "some of these values are encrypted", help));
        }
        let (name, namespace) = match &options.controller {
            Some(given) if chart == Chart::Controller => (Some(&given.name), Some(&given.namespace)),
            _ if chart == Chart::Set || is_alone => (options.release.as_ref(), options.namespace.as_ref()),
            _ => (None, None),
        };
        release.name = release.name.take().or(name.cloned());
        release.namespace = release.namespace.take().or(namespace.cloned());
    }
}

/// Sets and controllers as objects. One that a release in the input makes is only its output.
fn manifests(
    objects: &[Node],
    releases: &[Release],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Vec<Manifest> {
    let input = Rc::new(objects.iter().map(|object| (ObjectId::of(object), object.clone())).collect::<HashMap<_, _>>());
    let released: HashSet<_> = releases.iter().map(|release| place(&release.identity())).collect();
    let mut manifests = Vec::new();
    for (chart, object) in objects.iter().filter_map(|object| Some((Manifest::chart_of(object)?, object))) {
        let mut object = object.clone();
        if object.metadata().namespace().text().is_empty() {
            let of_controller = options.controller.as_ref().filter(|_| chart == Chart::Controller);
            let given = of_controller.map(|given| &given.namespace).or(options.namespace.as_ref());
            object.set(&["metadata", "namespace"], given);
        }
        let version = Version::parse(object.metadata().label(key::VERSION));
        let version = version.or_else(|| Manifest::image_version(chart, &object));
        let manifest = Manifest { chart, object, version, input: input.clone() };
        if manifest.object.metadata().deleted_at().is_present() {
            let (message, help) = ("this is being deleted, so it is left out", "import again if it comes back");
            diagnostics.push(kind::IMPORT_NOTE.at(&manifest.object.origin, message, help));
        } else if !released.contains(&place(&manifest.identity())) {
            manifests.push(manifest);
        }
    }
    manifests
}

fn place<'a>(one: &Identity<'a>) -> (Option<&'a str>, Option<&'a str>) {
    ((one.chart == Chart::Set).then_some(one.name), one.namespace)
}

fn text(node: &Node) -> Option<String> {
    node.stated().map(str::to_owned)
}
