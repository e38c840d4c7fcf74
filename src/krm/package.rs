//! Rendering in place, as kpt does: each object gets a file, and says what it depends on.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::bookkeeping::{INDEX, PACKAGE_PATH, PATH, is_bookkeeping, path_of};
use super::request::{Item, Request};
use crate::api::key as ours;
use crate::kubernetes::{Kind, ObjectId};
use crate::pipeline::Rendered;
use crate::render::{self, Object, Stage};
use crate::yaml::Node;
use crate::{arc, references};

const DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

/// The manifests of `rendered`. `earlier` is what the last run made, and `theirs` all else in the package.
pub(super) fn place(
    request: &Request,
    rendered: &Rendered,
    earlier: &[&Item],
    theirs: &HashMap<ObjectId, &Node>,
) -> Vec<Node> {
    let earlier: HashMap<_, _> = earlier.iter().map(|item| (ObjectId::of(&item.node), &item.node)).collect();
    let mut taken: HashSet<_> = request.passed_on().filter_map(|item| path_of(&item.node)).map(str::to_owned).collect();
    let dependencies = Dependencies::new(rendered, theirs);
    let sources: HashMap<_, _> =
        rendered.fleets.iter().map(|fleet| (fleet.name.as_str(), theirs.get(&ObjectId::of(&fleet.document)))).collect();
    let placed = |object: &Object| {
        let mut manifest = object.manifest();
        let depends_on = dependencies.of(object, &manifest);
        let mut annotate = |key: &str, value: Node| manifest.set(&["metadata", "annotations", key], value);
        let source = sources.get(object.fleet.as_str()).copied().flatten();
        let source_path = source.and_then(|fleet| path_of(fleet));
        annotate(ours::SOURCE, source_path.into());
        annotate(DEPENDS_ON, depends_on.into());
        if let Some(item) = earlier.get(&object.id).filter(|item| path_of(item).is_some()) {
            for (key, value) in item["metadata"]["annotations"].entries().filter(|(key, _)| is_bookkeeping(key)) {
                annotate(key, value.clone());
            }
        } else {
            let path = free_path(source_path, object, &mut taken);
            for key in PATH.iter() {
                annotate(key, path.as_str().into());
            }
            for key in INDEX.iter() {
                annotate(key, "0".into());
            }
            annotate(PACKAGE_PATH, source.map(|fleet| &fleet["metadata"]["annotations"][PACKAGE_PATH]).into());
        }
        manifest
    };
    rendered.objects.iter().map(placed).collect()
}

/// A file under `generated/`, beside the fleet's, that nothing else in the package has.
fn free_path(source: Option<&str>, object: &Object, taken: &mut HashSet<String>) -> String {
    let directory =
        source.and_then(|path| path.rsplit_once('/')).map(|(directory, _)| format!("{directory}/")).unwrap_or_default();
    let mut path = format!("{directory}generated/{}", object.id.file_name());
    while !taken.insert(path.clone()) {
        path = format!("{}_.yaml", path.trim_end_matches(".yaml"));
    }
    path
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
            item["metadata"]["annotations"][ours::LOCAL_CONFIG].as_str().is_none_or(|value| value == "false")
        };
        let theirs = theirs.iter().filter(|(_, item)| is_applied(item)).map(|(id, _)| id);
        let applied = rendered.objects.iter().map(|object| &object.id).chain(theirs).collect();
        let own = rendered.fleets.iter().flat_map(|fleet| &fleet.runners).map(|runner| {
            (arc::SET.id(&runner.namespace, &runner.name), render::own_objects(runner).map(|(id, _)| id).collect())
        });
        let mut dependencies = Self { controller: Vec::new(), shared: HashMap::new(), own: own.collect(), applied };
        for object in &rendered.objects {
            // What belongs to one set has a finalizer, or is named by it; the rest of the rights serve them all.
            let serves_all = object.id.kind.starts_with("Role") && !object.manifest()["metadata"].has("finalizers");
            match object.stage {
                Stage::Controller => dependencies.controller.push(&object.id),
                Stage::Shared if serves_all && !object.is_own => {
                    dependencies.shared.entry((&object.fleet, &object.id.namespace)).or_default().push(&object.id)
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
        let own = manifest["metadata"]["annotations"][DEPENDS_ON].text().split(',').map(str::trim);
        targets.extend(own.filter(|target| !target.is_empty()).map(str::to_owned));
        (!targets.is_empty()).then(|| Vec::from_iter(targets).join(","))
    }
}

fn reference(ObjectId { namespace, kind, name, group }: &ObjectId) -> String {
    if namespace.is_empty() {
        format!("{group}/{kind}/{name}")
    } else {
        format!("{group}/namespaces/{namespace}/{kind}/{name}")
    }
}
