//! What a command was given: the objects of some fleets, or manifests.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use k8s_openapi::ByteString;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc::{self, ControllerPod, ScaleSetIdentity, Version, key};
use runner_fleet_core::diagnostic::kind;
use runner_fleet_core::inspect::plan::Side;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::render::{self, Stage};
use runner_fleet_core::resolve::Fleet;
use runner_fleet_core::view::{Binding, Contents, Subject};
use runner_fleet_core::yaml::{self, Node};
use smol_str::SmolStr;

use super::api::{Cluster, Error, Scope};
use super::inventory::Identity;
use super::survey::distinct;

#[derive(Clone)]
pub struct Manifest {
    pub id: ObjectId,
    pub tree: Node,
    pub stage: Stage,
    digest: OnceCell<String>,
}

impl Manifest {
    pub fn new(mut tree: Node) -> Self {
        let id = ObjectId::of(&tree);
        // The server would never remove a key that came as `stringData`.
        if id.is(Kind::SECRET) && Contents(&tree).string_data().values().all(|value| value.as_str().is_some()) {
            for (name, value) in tree.remove(&["stringData"]).entries() {
                tree.set(&["data", name], Node::from_typed(&ByteString(value.text().into())));
            }
        }
        Self { stage: Stage::of(&id, &tree), id, tree, digest: OnceCell::new() }
    }

    pub fn kind(&self) -> Kind<'_> {
        Kind::of(&self.tree)
    }

    pub fn label(&self, key: &str) -> &str {
        self.tree.metadata().label(key)
    }

    pub fn fleet(&self) -> Option<&str> {
        self.tree.metadata().labels()[ours::FLEET].as_str()
    }

    /// The version of ARC that a set is for, or that a controller runs.
    pub fn arc_version(&self) -> Option<Version> {
        let of_image = self.as_controller().and_then(ControllerPod::version);
        of_image.or_else(|| Version::parse(self.label(key::VERSION)))
    }

    pub fn as_controller(&self) -> Option<ControllerPod<'_>> {
        arc::is_controller(&self.tree).then(|| ControllerPod::of_deployment(&self.tree))
    }

    /// A hash of the manifest. It leaves out a Secret's values, since anyone who may read the inventory could test
    /// guesses against it.
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| {
            let mut tree = self.tree.clone();
            if self.id.is(Kind::SECRET) {
                tree.remove(&["stringData"]);
                let keys: Node = tree.remove(&["data"]).keys().collect::<BTreeSet<_>>().into_iter().collect();
                tree.set(&["data"], keys);
            }
            yaml::digest(&tree, 32)
        })
    }
}

#[derive(Clone)]
pub struct Desired {
    pub objects: BTreeMap<ObjectId, Manifest>,
    /// The fleets. It is empty if the command was given manifests.
    pub fleets: Rc<[Fleet]>,
    /// The inventory that the user has named.
    pub inventory: Option<ObjectId>,
}

impl Desired {
    pub fn new(side: Side, fleets: Rc<[Fleet]>, inventory: Option<ObjectId>) -> Self {
        let mut desired = Self { objects: BTreeMap::new(), fleets, inventory };
        desired.add(side.objects.into_values());
        desired
    }

    /// Adds manifests, except those that are marked as local to kustomize or kpt.
    pub fn add(&mut self, manifests: impl IntoIterator<Item = Node>) {
        let is_local = |tree: &Node| tree.metadata().annotation(ours::LOCAL_CONFIG) == "true";
        let manifests = manifests.into_iter().filter(|tree| !is_local(tree)).map(Manifest::new);
        self.objects.extend(manifests.map(|manifest| (manifest.id.clone(), manifest)));
    }

    /// Asks the cluster which kinds are namespaced, and gives each object a namespace or none accordingly.
    pub(super) fn placed(&self, cluster: &Cluster<'_>) -> Result<Self, Error> {
        let mut scopes = HashMap::new();
        for kind in self.objects.values().map(Manifest::kind).collect::<BTreeSet<_>>() {
            let scope = match cluster.scope(kind) {
                Err(Error::NotServed { .. }) => self.crd_of(kind).map(|crd| match crd.tree["spec"]["scope"].text() {
                    "Cluster" => Scope::Cluster,
                    _ => Scope::Namespace,
                }),
                scope => Some(scope?),
            };
            scopes.insert(kind, scope);
        }
        let mut objects = BTreeMap::new();
        for manifest in self.objects.values() {
            let mut placed = manifest.clone();
            match (scopes[&manifest.kind()], manifest.id.namespace.is_empty()) {
                (Some(Scope::Namespace), true) => {
                    let help = "write `metadata.namespace`: the kubeconfig's is never used";
                    let message = format!("{} has no namespace", manifest.id);
                    return Err(Error::Refused(vec![kind::INVALID_VALUE.at(&manifest.tree.origin, message, help)]));
                }
                (Some(Scope::Cluster), false) => {
                    placed.tree.remove(&["metadata", "namespace"]);
                    placed = Manifest::new(placed.tree);
                }
                _ => {}
            }
            if let Some(other) =
                objects.insert(placed.id.clone(), placed.clone()).filter(|earlier| earlier.tree != placed.tree)
            {
                let message = format!("{} has no namespace, and is here twice, and differently", other.id);
                return Err(Error::Refused(vec![kind::OBJECT_CLASH.at(&other.tree.origin, message, "rename one")]));
            }
        }
        Ok(Self { objects, ..self.clone() })
    }

    /// In the order in which to apply them.
    pub fn in_order(&self) -> Vec<&Manifest> {
        let mut manifests: Vec<_> = self.objects.values().collect();
        manifests.sort_by_key(|manifest| render::order(manifest.stage, &manifest.id));
        manifests
    }

    pub fn sets(&self) -> impl Iterator<Item = &Manifest> {
        self.objects.values().filter(|manifest| manifest.stage == Stage::Sets)
    }

    pub fn scale_sets(&self) -> HashMap<ScaleSetIdentity, &ObjectId> {
        self.sets().map(|set| (ScaleSetIdentity::of(&set.tree), &set.id)).collect()
    }

    pub fn controllers(&self) -> impl Iterator<Item = &Manifest> {
        self.objects.values().filter(|manifest| manifest.as_controller().is_some())
    }

    /// The CRD of `kind`, if it is among the objects.
    pub fn crd_of(&self, kind: Kind<'_>) -> Option<&Manifest> {
        let crds = self.objects.range(Kind::CRD.id("", "")..).map(|(_, crd)| crd);
        crds.take_while(|crd| crd.id.kind == Kind::CRD.name).find(|crd| {
            crd.tree["spec"]["group"].text() == kind.group() && crd.tree["spec"]["names"]["kind"].text() == kind.name
        })
    }

    /// The namespaces that the wanted objects are in.
    pub fn namespaces(&self) -> Vec<SmolStr> {
        distinct(self.objects.keys().map(|id| id.namespace.clone()))
    }

    /// The same namespaces and the controller's, where the listeners run.
    pub fn namespaces_with_controller(&self) -> Vec<SmolStr> {
        let named = self.fleets.iter().flat_map(|fleet| [fleet.watched_namespace(), Some(&fleet.controller.namespace)]);
        let bindings =
            self.objects.values().filter(|manifest| manifest.label(key::COMPONENT) == ours::MANAGER_COMPONENT);
        let bound = bindings
            .flat_map(|binding| Binding(&binding.tree).subjects().items())
            .map(|who| Subject(who).namespace().text());
        distinct(named.flatten().chain(bound).map(SmolStr::new).chain(self.namespaces()))
    }

    pub fn identity(&self) -> Identity {
        let of_fleets = self.fleets.iter().map(|fleet| (fleet.name.clone(), Some(fleet.own_namespace().to_owned())));
        let labels = self.objects.values().filter(|_| self.fleets.is_empty()).filter_map(Manifest::fleet);
        let of_sets = || {
            self.sets().find_map(|set| set.tree.metadata().annotations()[ours::ENVIRONMENT].as_str()).map(str::to_owned)
        };
        Identity {
            fleets: labels.map(|name| (name.to_owned(), None)).chain(of_fleets).collect(),
            environment: self.fleets.iter().find_map(|fleet| fleet.environment.clone()).or_else(of_sets),
        }
    }

    /// Where the fleet's inventory may be: at the address that the user has named, or else in the fleet's default
    /// namespace. The second address is for a fleet that puts nothing there, so that the namespace may not exist.
    pub fn addresses(&self) -> Vec<ObjectId> {
        if let Some(named) = &self.inventory {
            return vec![named.clone()];
        }
        let [fleet] = &*self.fleets else { return Vec::new() };
        let (default, used) = (SmolStr::new(fleet.default_namespace()), self.namespaces());
        let of_controller = self.controllers().map(|controller| controller.id.namespace.clone());
        let second = of_controller.chain(used.iter().cloned()).next().filter(|_| !used.contains(&default));
        let name = fleet.final_name(&format!("{}-inventory", fleet.name));
        [default].into_iter().chain(second).map(|namespace| Kind::CONFIG_MAP.id(&namespace, &name)).collect()
    }

    /// The labels and annotations that all of the fleet's objects have, as `spec.labels` gives them. A policy may want them
    /// on the inventory too.
    pub fn common_metadata(&self) -> Node {
        let objects: Vec<_> = self
            .objects
            .values()
            .filter(|manifest| manifest.fleet().is_some())
            .map(|manifest| manifest.tree.metadata())
            .collect();
        let is_a_tools =
            |key: &str| key == key::MANAGED_BY || [ours::PREFIX, "argocd."].iter().any(|start| key.starts_with(start));
        let common = |field: &str| {
            let first = objects.first().map_or(Node::ABSENT, |first| &first.0[field]);
            first.filtered(|key, value| {
                !is_a_tools(key) && objects.iter().all(|metadata| metadata.0[field][key] == *value)
            })
        };
        Node::map(["labels", "annotations"].map(|field| (field.into(), common(field).or_absent())))
    }
}
