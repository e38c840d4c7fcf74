//! Rendering in place, as kpt does: each object gets a file, and says what it depends on.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::bookkeeping::{INDEX, PACKAGE_PATH, PATH, is_bookkeeping, package_of, path_of};
use super::job::Job;
use super::request::Item;
use super::response::Output;
use crate::api::key as ours;
use crate::kubernetes::{Kind, ObjectId};
use crate::pipeline::Rendered;
use crate::render::{Object, Stage};
use crate::yaml::Node;
use crate::{arc, references};

const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

/// The items that stay, and then `objects` in the place of what the last run made.
pub(super) fn output<'a>(job: &'a Job<'_>, rendered: &Rendered, objects: &[&Object]) -> Vec<Output<'a>> {
    let kept: HashMap<_, &Node> = job.kept.iter().map(|item| (ObjectId::of(&item.node), &item.node)).collect();
    let dependencies = Dependencies::new(rendered, &kept);
    let mut files = Files::new(job, objects);
    let placed = |object: &&Object| {
        let mut manifest = object.manifest();
        let fleet = object.makers.first().and_then(|maker| rendered.fleets.get(*maker));
        // A config from outside the package has no file here.
        let fleet = fleet.map(|fleet| &fleet.document).filter(|fleet| kept.contains_key(&ObjectId::of(fleet)));
        let fleet = fleet.unwrap_or(Node::ABSENT);
        let mut annotations = files.bookkeeping(&object.id, fleet);
        annotations.set(&[ours::SOURCE], job.packages.source_for(fleet));
        annotations.set(&[DEPENDS_ON], dependencies.of(object, &manifest));
        manifest.change(&["metadata", "annotations"], &mut |present| *present = present.overlaid(&annotations));
        Output::Object(manifest)
    };
    job.kept.iter().map(|item| marked_if_local(job, item)).chain(objects.iter().map(placed)).collect()
}

/// `kpt live` would apply a fleet, a team or the function's config. kpt's setters pass over what is marked, so a fleet
/// may come unmarked to get their labels and namespace.
fn marked_if_local<'a>(job: &Job<'_>, item: &'a Item) -> Output<'a> {
    let path = ["metadata", "annotations", ours::LOCAL_CONFIG];
    let is_local = job.packages.renders(&item.node) || job.request.is_config(&item.node);
    if !is_local || item.node.dig(&path).to_text().is_some_and(|mark| mark != "false") {
        return Output::Item(item);
    }
    let mut marked = item.node.clone();
    marked.set(&path, "true");
    Output::Document(marked)
}

/// A package and a path in it.
type Place<'a> = (&'a str, String);

fn place_of(item: &Node) -> Option<Place<'_>> {
    Some((package_of(item), path_of(item)?.to_owned()))
}

/// Gives each object the file that it had, or a new one.
struct Files<'a> {
    earlier: HashMap<ObjectId, &'a Node>,
    /// Earlier output whose id no object has. A later function, such as `set-namespace`, may have changed that id.
    unclaimed: HashMap<Place<'a>, &'a Node>,
    /// In lower case, since not every file system tells the difference.
    taken: HashSet<Place<'a>>,
}

impl<'a> Files<'a> {
    fn new(job: &'a Job<'_>, objects: &[&Object]) -> Self {
        let ids: HashSet<_> = objects.iter().map(|object| &object.id).collect();
        let earlier = job.earlier.iter().map(|item| &item.node).filter(|item| path_of(item).is_some());
        let (claimed, unclaimed): (Vec<_>, Vec<_>) = earlier.partition(|item| ids.contains(&ObjectId::of(item)));
        Self {
            earlier: claimed.into_iter().map(|item| (ObjectId::of(item), item)).collect(),
            unclaimed: unclaimed.into_iter().filter_map(|item| Some((place_of(item)?, item))).collect(),
            taken: job
                .request
                .items
                .iter()
                .filter_map(|item| place_of(&item.node))
                .map(|(package, path)| (package, path.to_lowercase()))
                .collect(),
        }
    }

    /// The annotations that put an object in its file. A new file is under `generated/`, beside that of `fleet`.
    fn bookkeeping(&mut self, id: &ObjectId, fleet: &'a Node) -> Node {
        let folder = path_of(fleet).and_then(|path| path.rsplit_once('/')).map(|(folder, _)| format!("{folder}/"));
        let folder = folder.unwrap_or_default();
        let (mut earlier, mut place) = (self.earlier.get(id).copied(), (package_of(fleet), String::new()));
        for name in id.file_names() {
            place.1 = format!("{folder}generated/{name}");
            if earlier.is_some() || self.taken.insert((place.0, place.1.to_lowercase())) {
                break;
            }
            earlier = self.unclaimed.remove(&place);
        }
        if let Some(item) = earlier {
            return item.metadata().annotations().filtered(|key, _| is_bookkeeping(key));
        }
        let package = (PACKAGE_PATH, fleet.metadata().annotations()[PACKAGE_PATH].clone());
        let entries = PATH.map(|key| (key, Node::from(&place.1))).into_iter().chain(INDEX.map(|key| (key, "0".into())));
        Node::map(entries.chain([package]).map(|(key, value)| (key.into(), value)))
    }
}

/// The order of the Argo CD waves, said object by object. kpt orders namespaces and CRDs by itself.
struct Dependencies<'a> {
    controller: Vec<&'a ObjectId>,
    shared: HashMap<(&'a str, &'a str), Vec<&'a ObjectId>>,
    /// The user's own objects of each set.
    own: HashMap<ObjectId, Vec<ObjectId>>,
    /// The objects that will be applied, by kind, namespace and name.
    applied: HashSet<&'a ObjectId>,
}

impl<'a> Dependencies<'a> {
    fn new(rendered: &'a Rendered, theirs: &'a HashMap<ObjectId, &Node>) -> Self {
        let is_applied = |item: &Node| {
            item.metadata().annotations()[ours::LOCAL_CONFIG].as_str().is_none_or(|value| value == "false")
        };
        let theirs = theirs.iter().filter(|(_, item)| is_applied(item)).map(|(id, _)| id);
        let applied = rendered.objects.iter().map(|object| &object.id).chain(theirs).collect();
        let own =
            rendered.fleets.iter().flat_map(|fleet| &fleet.runners).map(|runner| {
                (arc::SET.id(&runner.namespace, &runner.name), runner.objects().map(|(id, _)| id).collect())
            });
        let mut dependencies = Self { controller: Vec::new(), shared: HashMap::new(), own: own.collect(), applied };
        for object in &rendered.objects {
            // What belongs to one set has a finalizer, or is named by it; the rest of the rights serve them all.
            let serves_all = object.id.kind.starts_with("Role") && object.manifest().metadata().finalizers().is_null();
            match object.stage {
                Stage::Controller => dependencies.controller.push(&object.id),
                Stage::Shared if serves_all && !object.is_own => {
                    dependencies.shared.entry((&object.fleet, &object.id.namespace)).or_default().push(&object.id);
                }
                _ => {}
            }
        }
        dependencies
    }

    fn of(&self, object: &Object, manifest: &Node) -> Option<String> {
        let mut targets = BTreeSet::new();
        if object.stage > Stage::Controller {
            targets.extend(self.controller.iter().copied().map(reference));
        }
        if object.stage == Stage::Sets {
            let shared = self.shared.get(&(object.fleet.as_str(), object.id.namespace.as_str()));
            targets.extend(shared.into_iter().flatten().copied().map(reference));
            let named = references::of(manifest);
            let named = named.iter().map(|(id, _)| id).filter(|id| self.applied.contains(id));
            let needed = self.own.get(&object.id).into_iter().flatten().chain(named);
            // kpt waits until a claim is bound, which may take a pod of this very set.
            targets.extend(needed.filter(|id| !id.is(Kind::VOLUME_CLAIM)).map(reference));
        }
        let own = manifest.metadata().annotation(DEPENDS_ON).split(',').map(str::trim);
        targets.extend(own.filter(|target| !target.is_empty()).map(str::to_owned));
        (!targets.is_empty()).then(|| targets.into_iter().join(","))
    }
}

fn reference(ObjectId { namespace, kind, name, group }: &ObjectId) -> String {
    if namespace.is_empty() {
        format!("{group}/{kind}/{name}")
    } else {
        format!("{group}/namespaces/{namespace}/{kind}/{name}")
    }
}
