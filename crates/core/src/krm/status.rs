//! The first pass, and the `status` in which it and kustomize leave what the last pass needs to know.
//!
//! Users keep copies of `function-config`, so `prefix`, `suffix`, `namespace` and `selector` must keep their meaning.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use smol_str::SmolStr;

use super::{history, lists};
use crate::api::{self, expression};
use crate::arc::Version;
use crate::diagnostic::{Diagnostics, Path};
use crate::pipeline::{Selection, Sources};
use crate::resolve::{Affixes, IMAGE_VARIABLES, ImageChanges, Kustomized, PRESET_IMAGES, Renamed, each_listed_image};
use crate::yaml::{Node, node};

const STATUS: &str = "status";
/// The keys of each list that is now a map. Every prepared document has this.
const ORDERS: &str = "lists";
/// kustomize's `images` changes `image` in any list of this name.
const LISTED: &str = "containers";
/// Each image and variable, by its path, so that a patch of one can be seen.
const WRITTEN: &str = "written";

/// Makes fleets and teams ready for an overlay. A second run only adds what is new.
pub(super) fn prepare(documents: &mut [Node], diagnostics: &mut Diagnostics) {
    let images = images_of(documents);
    let has_changed_image =
        |document: &Node| document[STATUS][LISTED].items().iter().any(|listed| listed["name"] != listed["image"]);
    let is_fresh = !documents.iter().any(has_changed_image);
    for document in documents {
        let mut status = document.remove(&[STATUS]);
        let mut orders = status.get(ORDERS).cloned().unwrap_or_else(|| node!({}));
        lists::to_maps(document, &mut orders, diagnostics);
        status.set(&[ORDERS], orders);
        // Once `images` has acted, the order between it and a patch stays unknown.
        if is_fresh || !status.has(WRITTEN) {
            let values = image_sources(document).into_iter().map(|(path, value)| (path.into(), value.clone()));
            status.set(&[WRITTEN], Node::map(values));
        }
        if !api::is_team(document) {
            let earlier = status[LISTED].items();
            let known: HashSet<_> = earlier.iter().map(|listed| listed["name"].text()).collect();
            let new = images.iter().filter(|image| !known.contains(image.as_str()));
            let listed = earlier.iter().cloned().chain(new.map(|image| node!({"name": image, "image": image})));
            let listed: Node = listed.collect();
            status.set(&[LISTED], listed);
        }
        document.set(&[STATUS], status);
    }
}

/// Each value that is an image or may become part of one, by its path.
fn image_sources(document: &Node) -> Vec<(String, &Node)> {
    fn walk<'a>(node: &'a Node, path: &mut Vec<SmolStr>, found: &mut Vec<(String, &'a Node)>) {
        let named = node.items().iter().filter_map(|item| Some((item["name"].to_text()?, item)));
        for (key, child) in node.entries().map(|(key, child)| (key.clone(), child)).chain(named) {
            let value = match key.as_str() {
                "image" if child.is_map() => &child["reference"],
                "image" => child,
                key if IMAGE_VARIABLES.contains(&key) => child.get("value").unwrap_or(child),
                _ if path.last().is_some_and(|parent| parent == "vars") => child,
                _ => Node::ABSENT,
            };
            path.push(key);
            if value.to_text().is_some() {
                found.push((Path::of(path.iter().cloned()).to_string(), value));
            } else {
                walk(child, path, found);
            }
            path.pop();
        }
    }
    let mut found = Vec::new();
    walk(&document["spec"], &mut Vec::new(), &mut found);
    found
}

/// All that the fleets may use, in any environment, each also with a made-up tag.
fn images_of(documents: &[Node]) -> BTreeSet<String> {
    let is_variable =
        |path: &str| path.parse::<Path>().is_ok_and(|path| path.keys().iter().rev().nth(1) == Some(&"vars"));
    let sources = documents.iter().flat_map(image_sources).filter(|(path, _)| !is_variable(path));
    let (templates, mut images): (BTreeSet<_>, BTreeSet<_>) =
        sources.map(|(_, image)| image.text().to_owned()).partition(|image| expression::is_template(image));
    if !templates.is_empty() {
        images.extend(filled_images(documents));
    }
    images.extend(PRESET_IMAGES.map(str::to_owned));
    images.remove("");
    images.iter().flat_map(|image| [ImageChanges::with_any_tag(image), image.clone()]).collect()
}

/// A base need not be complete, so its errors are left for the last pass.
fn filled_images(documents: &[Node]) -> Vec<String> {
    let completed = |document: &Node| {
        let mut document = document.clone();
        document.remove(&[STATUS]);
        document.remove(&["spec", "environment"]);
        document.remove(&["spec", "registries"]);
        if api::is_team(&document) {
            let name = history::original_id(&document).name;
            document.set(&["metadata", "name"], name.as_str());
        } else if !document["spec"].has("arcVersion") {
            document.set(&["spec", "arcVersion"], Version::NEWEST.to_string());
        }
        document
    };
    let (documents, ignored) = (documents.iter().map(completed).collect::<Vec<_>>(), &mut Diagnostics::default());
    let sources = Sources::read(&documents, &Selection::default(), ignored);
    let mut images = Vec::new();
    for environment in sources.open_environments().into_iter().map(Some).chain([None]) {
        for runner in sources.resolve(environment, ignored).0.iter().flat_map(|fleet| &fleet.runners) {
            let mut pods: Node =
                runner.pods().map(|pod| pod.template()).chain([runner.fields().objects().clone()]).collect();
            each_listed_image(&mut pods, &mut |image| images.push(image.text().to_owned()));
        }
    }
    images
}

/// A document's `status`, which is null if the first pass has not seen it.
pub(super) struct Status(Node);

impl Status {
    /// Gives `document` the form that it has in its file again.
    pub(super) fn take_from(document: &mut Node) -> Self {
        let status = Self(if document[STATUS].has(ORDERS) { document.remove(&[STATUS]) } else { Node::default() });
        lists::to_lists(document, &status.0[ORDERS]);
        let name = if api::is_team(document) {
            Some(history::original_id(document).name).filter(|name| !name.is_empty())
        } else {
            status.affixes(document).strip(document.metadata().name().text()).map(SmolStr::from)
        };
        if document.metadata().name().as_str().is_some() {
            document.set(&["metadata", "name"], name.as_deref());
        }
        status
    }

    pub(super) fn is_prepared(&self) -> bool {
        self.0.is_present()
    }

    /// Field specs are the documented way to learn these, but miss what came before the component. Without the first
    /// pass a prefix is just part of the fleet's name.
    fn affixes(&self, fleet: &Node) -> Affixes {
        let recorded = history::affixes(fleet);
        if self.is_prepared() && !recorded.is_empty() {
            return recorded;
        }
        Affixes { prefix: self.0["prefix"].text().to_owned(), suffix: self.0["suffix"].text().to_owned() }
    }

    pub(super) fn refuse_new_lists(&self, document: &Node, diagnostics: &mut Diagnostics) {
        lists::refuse_new_lists(document, &self.0[ORDERS], diagnostics);
    }

    /// Where a patch has set an image or a variable of `document`.
    pub(super) fn patched(&self, document: &Node) -> Vec<Path> {
        let sources = if self.is_prepared() { image_sources(document) } else { Vec::new() };
        let patched = sources.into_iter().filter(|(path, value)| self.0[WRITTEN][path].to_text() != value.to_text());
        patched.map(|(_, value)| value.origin.path()).collect()
    }

    pub(super) fn kustomized(&self, fleet: &Node, patched: &HashSet<Path>, beside: &Rc<Renamed>) -> Kustomized {
        let listed = self.0[LISTED].items().iter();
        let became = listed.filter_map(|listed| listed["name"].to_text().zip(listed["image"].to_text()));
        Kustomized {
            affixes: self.affixes(fleet),
            namespace: self.0["namespace"].clone(),
            selector: self.0["selector"].clone(),
            images: Rc::new(ImageChanges { became: became.collect(), patched: patched.clone() }),
            beside: beside.clone(),
        }
    }
}
