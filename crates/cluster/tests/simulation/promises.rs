//! What must be true of each write of a run, and of its end.

use std::collections::{BTreeSet, HashSet};

use runner_fleet_cluster::Desired;
use runner_fleet_cluster::live::Live;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::arc::{self, ScaleSetIdentity, key};
use runner_fleet_core::diagnostic::Path;
use runner_fleet_core::kubernetes::{ENFORCED_LEVEL, Kind, ObjectId};
use runner_fleet_core::render;
use runner_fleet_core::schedule::Schedule;
use runner_fleet_core::yaml::Node;

use super::admission;
use super::controller::is_busy;
use super::intruders::{ARGO, EXTRA_GRANT, HELM_RECORD};
use super::managed::leaves;
use super::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Apply,
    Teardown,
    Restart,
    Doctor,
    Agent,
}

/// Watches one run.
pub struct Witness<'a> {
    /// Which of the history's fleets it is for.
    pub slot: usize,
    pub command: Command,
    pub desired: &'a Desired,
    pub adopts: bool,
    /// Whether it could have been known at the start that the run cannot succeed.
    pub is_hopeless: bool,
    /// The UIDs of the runners that were busy at the start.
    pub jobs: HashSet<String>,
    /// All that it has printed, but for the reports of its steps.
    pub output: String,
    /// The scale sets that it has stopped, and that the fleet wants.
    pub stopped: HashSet<ScaleSetIdentity>,
}

pub fn is_inventory(live: &Live) -> bool {
    !live.label(ours::INVENTORY).is_empty()
}

/// What each busy runner needs and has, in words that do not depend on which object provides it.
pub fn provisions(world: &World, jobs: &HashSet<String>) -> BTreeSet<String> {
    let (store, mut found) = (&world.store, BTreeSet::new());
    for runner in store.all().filter(|live| is_busy(live)) {
        let (spec, namespace) = (&runner.tree()["spec"], runner.id.namespace.as_str());
        let account = Kind::ACCOUNT.id(namespace, spec["spec"]["serviceAccountName"].text());
        let files = spec["spec"]["volumes"]
            .items()
            .iter()
            .map(|volume| Kind::CONFIG_MAP.id(namespace, volume["configMap"]["name"].text()));
        let named = files.chain([
            runner.id.clone(),
            account.clone(),
            Kind::SECRET.id(namespace, spec["githubConfigSecret"].text()),
        ]);
        let mut needs = Vec::from_iter(named.filter(|id| store.get(id).is_some()).map(|id| id.to_string()));
        for binding in store.all().filter(|live| live.id.is(Kind::BINDING) && live.id.namespace == namespace) {
            let Some(role) = store.get(&Kind::ROLE.id(namespace, binding.tree()["roleRef"]["name"].text())) else {
                continue;
            };
            if role.label(key::COMPONENT) == ours::MANAGER_COMPONENT {
                needs.push("a manager Role".to_owned());
            } else if jobs.contains(runner.uid()) && binding.subjects().iter().any(|who| who.name == account.name) {
                needs.push(role.id.to_string());
            }
        }
        if store.all().any(|live| live.id.is(Kind::DEPLOYMENT)) {
            needs.push("a controller".to_owned());
        }
        found.extend(needs.iter().map(|need| format!("{} needs {need}", runner.id)));
    }
    found
}

fn is_agents_field(leaf: &[smol_str::SmolStr]) -> bool {
    leaf.last().is_some_and(|key| {
        key == "minRunners" || key == admission::STAMP || ours::RECORDED_BY_AGENT.contains(&key.as_str())
    })
}

fn check_agents_write(id: &ObjectId, before: Option<&Live>, after: Option<&Live>) {
    if id.is(arc::SET) {
        let contents = [before, after].map(|set| set.unwrap().content());
        let [old, new] = contents
            .each_ref()
            .map(|set| Vec::from_iter(leaves(set).into_iter().filter(|(leaf, _)| !is_agents_field(leaf))));
        assert_eq!(old, new, "the agent changes more of {id} than it may");
    }
}

/// A manifest as the cluster's webhooks leave it.
fn admitted(world: &World, manifest: &Node) -> Node {
    let mut manifest = manifest.clone();
    world.store.admission.mutate(&mut manifest, 0);
    manifest
}

impl Witness<'_> {
    /// The lines of the plans that are about `id`.
    fn told_of(&self, id: &ObjectId) -> String {
        let (short, long) = (format!("{}/{}: ", id.namespace, id.name), id.to_string());
        let (mut told, mut is_about_it) = (String::new(), false);
        for line in self.output.lines() {
            if !line.starts_with("    ") || line.starts_with("     ") {
                let subject = line.trim_start().trim_start_matches("replace ");
                let is_short = id.is(arc::SET) && subject.starts_with(&short)
                    || subject.starts_with(&format!("Controller {short}"));
                let group =
                    subject.split_once(" (").filter(|_| subject.starts_with(|first: char| first.is_ascii_digit()));
                let is_member = |name: &str| {
                    name == long
                        || id.is(arc::SET) && format!("{name}: ") == short
                        || format!("{name}: ") == format!("Controller {short}")
                };
                let is_in_group =
                    group.is_some_and(|(_, names)| names.trim_end_matches(')').split(", ").any(is_member));
                is_about_it = is_short || is_in_group || subject == long || subject.starts_with(&format!("{long}: "));
            }
            if is_about_it {
                told.extend([line, "\n"]);
            }
        }
        told
    }

    /// `after` is `None` for a deletion.
    pub fn check_write(&mut self, world: &World, id: &ObjectId, before: Option<&Live>, after: Option<&Live>) {
        if before.or(after).is_none_or(is_inventory) {
            let address = format!("the inventory {}/{}", id.namespace, id.name.split('.').next().unwrap());
            assert!(before.or(after).is_none() || self.output.contains(&address), "promise 2: {id} is in no plan");
            return;
        }
        self.check_planned(id, before, after);
        if self.command == Command::Agent {
            check_agents_write(id, before, after);
        }
        assert!(after.is_some() || !self.is_hopeless, "promise 3: {id} is deleted by a run that cannot succeed");
        if let Some(set) = before.filter(|set| after.is_none() && set.id.is(arc::SET) && self.command == Command::Apply)
        {
            let scale_set = ScaleSetIdentity::of(set.tree());
            let wanted = Vec::from_iter(
                self.desired.sets().map(|own| (&own.id, ScaleSetIdentity::of(&admitted(world, &own.tree)))),
            );
            // A group that someone has added stays, unless the run is told to remove such fields, or a restore has hidden
            // who added it.
            let loses_group =
                self.adopts || scale_set.group == "by-hand" && self.output.contains("taken over from `velero`");
            let is_same = |own: &ScaleSetIdentity| {
                own.url == scale_set.url && own.name == scale_set.name && (own.group == scale_set.group || !loses_group)
            };
            let stays = wanted.iter().any(|(own, identity)| *own == id && is_same(identity));
            let cannot_be_kept = world.store.get(&Kind::CLUSTER_BINDING.id("", EXTRA_GRANT)).is_some()
                || self.output.contains("cannot ask");
            assert!(!stays || cannot_be_kept, "{id} is deleted, and could have been kept");
            let keeps_added_group = |own: &ObjectId| {
                !self.adopts
                    && world.store.get(own).is_some_and(|live| ScaleSetIdentity::of(live.tree()).group == "by-hand")
            };
            if wanted.iter().any(|(own, identity)| *identity == scale_set && !keeps_added_group(own)) {
                assert!(self.output.contains("Service stops"), "promise 3: the plan does not say that {id} stops");
                self.stopped.insert(scale_set);
            }
        }
        // The agent is there to work beside whichever tool applies the fleet.
        if let Some(tool) = world.tools.get(id).filter(|_| self.command != Command::Agent) {
            let may_adopt = self.adopts && (*tool != ARGO || self.command == Command::Teardown);
            // An earlier run that was told to adopt it may have been killed.
            assert!(
                may_adopt || world.fleets[self.slot].adopted.contains(id) && *tool != ARGO,
                "promise 4: {id} is {tool}'s"
            );
        }
    }

    /// What Kubernetes, Terraform, Helm and running jobs have at stake in a write.
    pub fn check_others_keep_theirs(
        &self,
        world: &World,
        before: Option<&Live>,
        after: Option<&Live>,
        is_in_the_dark: bool,
    ) {
        let Some(before) = before else { return };
        let id = &before.id;
        assert!(
            after.is_some() || !(id.is(Kind::ACCOUNT) && id.name == "default"),
            "promise 4: {id} is Kubernetes' own"
        );
        let is_helms = !before.annotation("meta.helm.sh/release-name").is_empty() && self.command == Command::Apply;
        assert!(
            !is_helms || world.store.get(&Kind::SECRET.id("m", HELM_RECORD)).is_none(),
            "Helm can still delete {id}"
        );
        let Some(after) = after.filter(|after| after.label(ENFORCED_LEVEL) != before.label(ENFORCED_LEVEL)) else {
            return;
        };
        assert!(
            before.label(ENFORCED_LEVEL) != "privileged" || self.adopts,
            "promise 4: the level of {id} is Terraform's"
        );
        let would_be_refused = |runner: &Live| {
            let pod = serde_json::json!(runner.tree()).to_string();
            runner.id.namespace == id.name
                && is_busy(runner)
                && pod.contains(arc::HOOKS_VARIABLE)
                && !pod.contains("runAsNonRoot")
        };
        let breaks_job = after.label(ENFORCED_LEVEL) == "restricted" && world.store.all().any(would_be_refused);
        assert!(!breaks_job || is_in_the_dark, "the level of {id} refuses the next pod of a running job");
    }

    pub fn check_is_not_the_other_fleets(
        &self,
        world: &World,
        id: &ObjectId,
        before: Option<&Live>,
        after: Option<&Live>,
    ) {
        let is_change = before.map(Live::content) != after.map(Live::content);
        let subject = before.and_then(|live| live.set().filter(|_| live.is_arcs())).unwrap_or(id.clone());
        let [own, other] = [self.slot, 1 - self.slot].map(|slot| world.fleets[slot].has.contains(&subject));
        let own = own || !subject.is(arc::SET) && world.fleets[self.slot].listed.contains(&subject);
        let may_share = after.is_some() && (render::is_guard(id) || id.is(Kind::CRD) || own || !is_change);
        assert!(!other || may_share || before.or(after).is_none(), "promise 4: {id} is another fleet's");
    }

    fn check_planned(&self, id: &ObjectId, before: Option<&Live>, after: Option<&Live>) {
        let told = self.told_of(id);
        assert!(
            !told.is_empty() || matches!(self.command, Command::Doctor | Command::Agent),
            "promise 2: {id} is in no plan"
        );
        match (before, after) {
            (Some(before), Some(after)) if self.command == Command::Apply => {
                let (old, new) = (leaves(before.tree()), leaves(after.tree()));
                let follows =
                    |key: &str| [ours::STAMP, key::VALUES_HASH, ours::ALLOW_DELETE, admission::STAMP].contains(&key);
                for leaf in old.keys().chain(new.keys()).filter(|leaf| old.get(*leaf) != new.get(*leaf)) {
                    let path = |length: usize| format!("    {}", Path::of(leaf[..length].iter().cloned()));
                    let is_told = told.contains(&path(leaf.len()))
                        || (1..leaf.len()).any(|length| told.contains(&(path(length) + ":")));
                    assert!(
                        is_told || leaf.iter().any(|key| follows(key)),
                        "promise 2: {leaf:?} of {id} is in no plan"
                    );
                }
            }
            (_, None) if self.command == Command::Apply => {
                assert!(told.contains(": delete") || told.contains(": no longer"), "promise 2: no plan deletes {id}");
            }
            _ => {}
        }
    }

    /// `unseen` are the objects that have changed since the run last read them.
    pub fn check_success(&self, world: &mut World, unseen: &HashSet<ObjectId>) {
        assert!(!self.is_hopeless, "promise 1: a run that cannot succeed exits with 0");
        let wanted = self.desired.objects.values().filter(|_| self.command == Command::Apply);
        let is_left_alone = |id: &ObjectId| self.output.contains(&format!("{id} is left as it is"));
        let wanted = Vec::from_iter(wanted.filter(|manifest| !is_left_alone(&manifest.id)));
        for manifest in wanted.iter().filter(|manifest| !unseen.contains(&manifest.id)) {
            let id = &manifest.id;
            let managed = world.store.managed(id).unwrap_or_else(|| panic!("promise 1: {id} does not exist"));
            assert!(!managed.tree["metadata"].has("deletionTimestamp"), "promise 1: {id} is being deleted");
            let expected = admitted(world, &manifest.tree);
            let (live, own) = (leaves(&managed.tree), leaves(&expected));
            let is_capped = expected["spec"]["maxRunners"] != manifest.tree["spec"]["maxRunners"];
            let names_cap = |line: &str| line.contains(&id.to_string()) && line.contains("spec.maxRunners");
            assert!(!is_capped || self.output.lines().any(names_cap), "promise 1: {id} is capped, and nothing says so");
            let is_the_webhooks =
                |leaf: &[smol_str::SmolStr]| leaf.iter().any(|key| key == admission::STAMP || key == "runnerGroup");
            for (leaf, value) in own.iter().filter(|(leaf, _)| !is_the_webhooks(leaf)) {
                assert_eq!(live.get(leaf), Some(value), "promise 1: {leaf:?} of {id}");
            }
            if id.is(arc::SET) {
                let due = Schedule::of_set(&manifest.tree).unwrap().map(|schedule| schedule.highest().into());
                let [wanted, found] = [&manifest.tree, &managed.tree].map(|set| set["spec"]["minRunners"].as_int());
                let is_named = self.output.contains("spec.minRunners");
                assert!(
                    found.unwrap_or(0) == due.or(wanted).unwrap_or(0) || due.is_none() && is_named,
                    "promise 1: the minimum of {id}"
                );
            }
            for leaf in live.keys().filter(|leaf| !own.contains_key(*leaf) && !id.is(Kind::NAMESPACE)) {
                let is_arcs =
                    leaf.iter().any(|key| key == "finalizers" || key == key::SCALE_SET_ID || key == ours::ALLOW_DELETE);
                let is_arcs = is_arcs || is_agents_field(leaf);
                let is_named = self.output.lines().any(|line| {
                    line.starts_with(&format!("{id} also has"))
                        && line.contains(&Path::of(leaf.iter().cloned()).to_string())
                });
                assert!(is_arcs || is_named, "promise 1: {id} has {leaf:?}, and nothing says so");
            }
            let says_edit_stays =
                |line: &str| line.starts_with(&format!("{id} also has")) && line.contains("spec.maxRunners");
            assert!(!self.output.lines().any(says_edit_stays), "promise 2: an edit of {id} is said to stay, and goes");
        }
        if self.output.contains("under another name, tear it down") {
            return;
        }
        // What the other fleet has too was passed on to it, perhaps by a run that was then killed.
        let shared = world.fleets[1 - self.slot].has.clone();
        let holdings = &mut world.fleets[self.slot];
        holdings.made.retain(|id| !shared.contains(id) || wanted.iter().any(|own| own.id == *id));
        for id in
            holdings.made.clone().iter().filter(|id| !unseen.contains(id) && wanted.iter().all(|own| own.id != **id))
        {
            let line = self.output.lines().rfind(|line| line.contains(&id.to_string()));
            let line = line.unwrap_or_else(|| panic!("promise 1: {id} is left, and nothing says so"));
            if self.command == Command::Teardown || !line.contains("needs") && !line.contains("never pruned") {
                holdings.made.remove(id);
            }
        }
        holdings.has = wanted.iter().map(|manifest| manifest.id.clone()).filter(|id| !unseen.contains(id)).collect();
        holdings.listed = holdings.has.clone();
    }

    /// Whether each scale set that it has stopped serves again.
    pub fn has_made_all_again(&self, world: &World) -> bool {
        let serving = world.store.of(arc::SET).into_iter().filter(|set| !set.is_terminating());
        self.stopped.is_subset(&serving.map(|set| ScaleSetIdentity::of(set.tree())).collect())
    }

    /// For a run that has ended early, and could still speak.
    pub fn check_failure(&self, world: &World) {
        // A run that has overtaken this one may have made its sets, or deleted one that it made, for a later commit.
        let is_live = |id: &ObjectId| world.store.get(id).is_some_and(|set| !set.is_terminating());
        let is_named = |id: &ObjectId| self.output.contains(&format!("{id} is not made yet, so no job starts there"));
        let is_accounted_for = self.desired.sets().all(|set| is_live(&set.id) || is_named(&set.id));
        if self.output.contains("Stopped: another run") && is_accounted_for {
            return;
        }
        let says_so = self.output.contains("Service is stopped");
        assert!(says_so || self.has_made_all_again(world), "promise 3: service is stopped, and nothing says so");
    }
}
