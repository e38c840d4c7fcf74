//! What other tools and people do to a cluster.

use runner_fleet_cluster::live::Live;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::{ENFORCED_LEVEL, Kind, ObjectId};
use runner_fleet_core::render::Stage;
use runner_fleet_core::yaml::{Node, node};
use serde_json::json;

use super::admission::{self, Admission};
use super::controller::{HOME, pod_of};
use super::fleets::{self, Fleet};
use super::world::World;

pub const TERRAFORM: &str = "Terraform";
pub const HELM: &str = "helm";
/// The Secret by which Helm would uninstall its release.
pub const HELM_RECORD: &str = "sh.helm.release.v1.web.v1";
pub const ARGO: &str = "argocd-controller";
/// The name of a role and a binding that let the controller delete sets.
pub const EXTRA_GRANT: &str = "extra";
const TRACKING: &str = "argocd.argoproj.io/tracking-id";

fn object(kind: Kind<'_>, namespace: &str, name: &str, body: Node) -> Node {
    let head = node!({"apiVersion": (kind.api_version), "kind": (kind.name), "metadata": {"name": name, "namespace": namespace}});
    head.overlaid(&body)
}

impl World {
    /// What a cluster has before any fleet comes.
    pub fn set_up(&mut self, has_controller: bool) {
        for name in ["n", "m", HOME] {
            self.apply("setup", &node!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
        }
        self.create("kube-controller-manager", &object(Kind::ACCOUNT, "n", "default", node!({})));
        for crd in fleets::crds(false) {
            self.apply("kubectl", &crd);
        }
        if has_controller {
            let mut platform = Fleet::new("platform", HOME, "none");
            platform.has_controller = true;
            for manifest in platform.desired().in_order().iter().filter(|own| own.stage == Stage::Controller) {
                self.apply("kubectl", &manifest.tree);
            }
        }
    }

    /// Webhooks and policies, and a namespace that Terraform has made, with its level or a quota.
    pub fn add_rules(&mut self) {
        self.store.admission = Admission::by_chance(&mut self.rng);
        if self.rng.u8(..3) == 0 {
            let metadata = node!({"name": "k", "labels": {ENFORCED_LEVEL: "privileged"}});
            self.create(TERRAFORM, &node!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
            let hard = node!({(admission::SETS): (self.rng.u8(1..4).to_string())});
            self.make_as(TERRAFORM, &object(Kind::QUOTA, "k", "sets", node!({"spec": {"hard": hard}})));
        }
    }

    /// Until now, the fleet's sets and what they need have been a release of Helm's.
    pub fn install_with_helm(&mut self, fleet: &Fleet) {
        for manifest in
            fleet.desired().in_order().iter().filter(|own| [Stage::Shared, Stage::Sets].contains(&own.stage))
        {
            let mut tree = manifest.tree.clone();
            tree.remove(&["metadata", "labels", ours::FLEET]);
            tree.set(&["metadata", "annotations", "meta.helm.sh/release-name"], "web");
            tree.set(&["metadata", "annotations", "meta.helm.sh/release-namespace"], "m");
            self.make_as(HELM, &tree);
        }
        let mut record = object(Kind::SECRET, "m", HELM_RECORD, node!({}));
        record.set(&["metadata", "labels"], node!({"owner": "helm", "name": "web"}));
        self.make_as(HELM, &record);
    }

    fn pick(&mut self, is_fit: impl Fn(&Live) -> bool) -> Option<Live> {
        let fit = Vec::from_iter(self.store.all().filter(|live| !live.is_terminating() && is_fit(live)).cloned());
        self.rng.choice(fit)
    }

    pub fn intrude(&mut self) -> Option<()> {
        let (namespace, is_set) = (self.rng.choice(["n", "m"])?, |live: &Live| live.id.is(arc::SET));
        match self.rng.u8(..16) {
            0 => self.pick(is_set).map(|set| self.patch("kubectl-edit", &set, json!({"spec": {"maxRunners": 99}})))?,
            1 => {
                let set = self.pick(is_set)?;
                self.patch("kubectl-edit", &set, json!({"spec": {"template": {"spec": {"hostNetwork": true}}}}));
            }
            2 => {
                let secret = self.pick(|live| live.id.is(Kind::SECRET))?;
                self.patch("kubectl-patch", &secret, json!({"data": {"github_token": "b3RoZXI="}}));
            }
            // An older run of this program, or one with another inventory, leaves no other manager's name.
            3 => {
                let old =
                    self.pick(|live| live.our_fields().is_some() && (is_set(live) || live.id.is(Kind::SECRET)))?;
                let (mut manifest, managed) = (node!({}), self.store.managed(&old.id)?);
                for leaf in &managed.owners[&(ours::TOOL.to_owned(), true)] {
                    let path = Vec::from_iter(leaf.iter().map(|key| key.as_str()));
                    manifest.set(&path, old.tree().dig(&path));
                }
                if is_set(&old) {
                    manifest.set(&["spec", "maxRunners"], 77);
                } else {
                    manifest.set(&["data", "github_token"], "b2xk");
                }
                let mut whole = object(old.kind(), &old.id.namespace, &old.id.name, node!({}));
                runner_fleet_core::schema::merge(&runner_fleet_core::schema::Shape::Any, &mut whole, &manifest);
                self.apply(ours::TOOL, &whole);
            }
            4 => {
                let quota = object(Kind::QUOTA, namespace, "quota", node!({"spec": {"hard": {"secrets": "500"}}}));
                self.make_as(TERRAFORM, &quota);
            }
            5 => {
                let mut account =
                    object(Kind::ACCOUNT, namespace, "deployer", node!({"imagePullSecrets": [{"name": "pull"}]}));
                account.set(&["metadata", "annotations", "eks.amazonaws.com/role-arn"], "arn");
                if self.store.get(&ObjectId::of(&account)).is_none() {
                    self.apply("kubectl", &account);
                }
            }
            6 => {
                let keys = node!({"data": {"github_token": "dG9rZW4=", "by-hand": "eWVz"}});
                self.create("kubectl-create", &object(Kind::SECRET, namespace, "gh-3", keys));
            }
            7 => self.pick(is_set).map(|set| self.delete("kubectl", &set.id))?,
            8 => {
                let doomed = self.pick(|live| {
                    live.id.is(Kind::QUOTA)
                        || live.id.is(Kind::ACCOUNT) && live.fleet().is_some() && live.id.name != "default"
                })?;
                self.delete("kubectl", &doomed.id);
            }
            9 => self.restore(namespace),
            10 => {
                let quota = self.pick(|live| live.id.is(Kind::QUOTA) && live.fleet().is_some())?;
                self.patch(ARGO, &quota, json!({"metadata": {"annotations": {TRACKING: "app"}}}));
                self.tools.insert(quota.id, ARGO);
            }
            14 | 15 => self
                .pick(is_set)
                .map(|set| self.patch("kubectl-patch", &set, json!({"spec": {"runnerGroup": "by-hand"}})))?,
            11 | 12 if self.unseen.is_empty() && self.has_one_version() => self.let_controller_delete_sets()?,
            _ => {
                let pod = pod_of(&self.store.of(Kind::DEPLOYMENT).pop()?, "evicted");
                self.create("kubelet", &pod);
                let evicted = self.store.get(&ObjectId::of(&pod))?.clone();
                self.patch("kubelet", &evicted, json!({"status": {"phase": "Failed"}}));
            }
        }
        Some(())
    }

    /// As the chart or an older release left its role; or by a second binding, which no fleet can take away.
    pub fn let_controller_delete_sets(&mut self) -> Option<()> {
        let role = self.store.of(Kind::CLUSTER_ROLE).into_iter().find(|role| role.fleet().is_some())?;
        let rule = node!({"apiGroups": [(arc::GROUP)], "resources": ["autoscalingrunnersets"], "verbs": ["delete"]});
        // No run can help it if the right comes back while the controller's old pod is still there.
        let images = |spec: &Node| spec["containers"].items().first().map(|own| own["image"].clone());
        let wanted =
            self.store.of(Kind::DEPLOYMENT).pop().and_then(|own| images(&own.tree()["spec"]["template"]["spec"]));
        let is_old = |pod: &Live| pod.id.name == "controller" && images(&pod.tree()["spec"]) != wanted;
        self.has_had_race |= self.store.of(Kind::POD).iter().any(is_old);
        if self.rng.u8(..3) > 0 {
            self.patch(
                "helm",
                &role,
                json!({"rules": Node::from_iter(role.tree()["rules"].items().iter().chain([&rule]))}),
            );
            return Some(());
        }
        let mut binding = self.store.get(&Kind::CLUSTER_BINDING.id("", &role.id.name))?.content();
        binding.set(&["metadata"], node!({"name": EXTRA_GRANT}));
        binding.set(&["roleRef", "name"], EXTRA_GRANT);
        let head = node!({"apiVersion": (Kind::CLUSTER_ROLE.api_version), "kind": "ClusterRole", "metadata": {"name": EXTRA_GRANT}});
        self.create("kubectl-create", &head.overlaid(&node!({"rules": [rule]})));
        self.create("kubectl-create", &binding);
        Some(())
    }

    fn make_as(&mut self, tool: &'static str, manifest: &Node) {
        let id = ObjectId::of(manifest);
        if self.store.get(&id).is_none() {
            self.create(tool, manifest);
            self.tools.insert(id, tool);
        }
    }

    /// From a backup: the same objects with new UIDs, and one manager for all of their fields.
    pub fn restore(&mut self, namespace: &str) {
        let is_saved = |live: &&Live| {
            live.id.namespace == namespace
                && live.fleet().is_some()
                && !live.is_terminating()
                && !live.id.is(arc::RUNNER)
        };
        for live in Vec::from_iter(self.store.all().filter(is_saved).cloned()) {
            let held =
                self.fleets.each_ref().map(|fleet| (fleet.has.contains(&live.id), fleet.made.contains(&live.id)));
            let tool = self.tools.get(&live.id).copied();
            self.patch("velero", &live, json!({"metadata": {"finalizers": null}}));
            self.delete("velero", &live.id);
            self.create("velero", &live.content());
            self.tools.extend(tool.map(|tool| (live.id.clone(), tool)));
            for (fleet, (has, made)) in self.fleets.iter_mut().zip(held) {
                fleet.has.extend(has.then(|| live.id.clone()));
                fleet.made.extend(made.then(|| live.id.clone()));
            }
        }
    }

    /// Argo CD lets go of what it has marked.
    pub fn untrack(&mut self) {
        for live in self.store.of(Kind::QUOTA) {
            if self.tools.get(&live.id) == Some(&ARGO) {
                self.patch("kubectl-annotate", &live, json!({"metadata": {"annotations": {TRACKING: null}}}));
                self.tools.remove(&live.id);
            }
        }
    }
}
