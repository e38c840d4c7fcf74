//! What will happen when one set of manifests is applied over another.

mod capacity;
mod fields;
mod first_install;
mod grants;
mod markdown;
mod pod_security;
mod print;
mod right;
mod rights;
mod sets;
mod upgrade;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use capacity::Capacity;
use fields::FieldChange;
pub use markdown::markdown;
pub(super) use pod_security::privileges_on_node;
pub use print::{json, text};
use right::Right;
use rights::Holdings;
pub use sets::{crosses_minor_version, replacement, update};
use smol_str::SmolStr;
use upgrade::Upgrade;

use crate::api::key as ours;
use crate::diagnostic::{Diagnostics, Message, redact};
use crate::kubernetes::{Kind, ObjectId};
use crate::resolve::{Fleet, Hidden};
use crate::view::{Binding, Contents, PodTemplate, SetSpec};
use crate::yaml::{self, Dialect, Node};
use crate::{arc, references};

/// What is applied, or is about to be.
#[derive(Default)]
pub struct Side {
    pub objects: BTreeMap<ObjectId, Node>,
    /// The team of each set that has one, which manifests do not say.
    pub teams: HashMap<ObjectId, SmolStr>,
    pub hidden: Hidden,
}

impl Extend<Node> for Side {
    fn extend<I: IntoIterator<Item = Node>>(&mut self, manifests: I) {
        self.objects.extend(manifests.into_iter().map(|manifest| (ObjectId::of(&manifest), manifest.without_nulls())));
    }
}

impl Side {
    /// With what only `fleets` know, and no objects yet.
    pub fn of(fleets: &[Fleet]) -> Self {
        let mut side = Self::default();
        for fleet in fleets {
            let owned = fleet.runners.iter().filter_map(|runner| Some((runner, runner.team.clone()?)));
            side.teams.extend(owned.map(|(runner, team)| (arc::SET.id(&runner.namespace, &runner.name), team)));
            side.hidden.extend(&fleet.hidden);
        }
        side
    }

    /// The sets of `team`, what they name, and all in a namespace where no other has a set.
    fn of_team(&self, team: &str) -> Self {
        let (own, others): (Vec<_>, Vec<_>) =
            self.sets().partition(|(id, _)| self.teams.get(*id).is_some_and(|owner| owner == team));
        let shared: HashSet<_> = others.iter().map(|(id, _)| &id.namespace).collect();
        let namespaces: HashSet<_> =
            own.iter().map(|(id, _)| &id.namespace).filter(|name| !shared.contains(name)).collect();
        let named = own.iter().flat_map(|(_, set)| references::of(set)).map(|(id, _)| id);
        let named: HashSet<_> = named.chain(own.iter().map(|(id, _)| (*id).clone())).collect();
        let is_own = |id: &ObjectId| {
            named.contains(id) || namespaces.contains(if id.is(Kind::NAMESPACE) { &id.name } else { &id.namespace })
        };
        let objects = self.objects.iter().filter(|(id, _)| is_own(id)).map(|(id, object)| (id.clone(), object.clone()));
        Self { objects: objects.collect(), ..Self::default() }
    }

    pub fn sets(&self) -> impl Iterator<Item = (&ObjectId, &Node)> {
        self.objects.iter().filter(|(id, _)| id.is(arc::SET))
    }

    fn secrets_of_sets(&self) -> HashSet<ObjectId> {
        self.sets().filter_map(|(_, set)| credentials_of(set)).collect()
    }

    /// The `spec` of the template for job pods that `set` mounts; null if it has none here.
    fn job_pod(&self, set: &Node) -> Node {
        let is_job_template = |(id, _): &(ObjectId, _)| id.is(Kind::CONFIG_MAP);
        let mounted =
            references::of(set).into_iter().filter(is_job_template).filter_map(|(id, _)| self.objects.get(&id));
        let parse =
            |file: &Node| yaml::parse_file("", file.text().as_bytes(), Dialect::Helm, &mut Diagnostics::default());
        let mut documents =
            mounted.flat_map(|config_map| Contents(config_map).data().values()).filter_map(parse).flatten();
        documents.find(|document| document["spec"].has("containers")).map(|pod| pod["spec"].clone()).unwrap_or_default()
    }
}

/// The most dangerous comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Action {
    /// Applying it in one go would destroy or strand a scale set at GitHub.
    Unsafe,
    Recreate,
    Delete,
    Create,
    Roll,
    RestartListener,
    Update,
}

pub struct Change {
    pub id: ObjectId,
    pub action: Action,
    pub notes: Vec<Message>,
    /// Whether a note says that its jobs wait for a time. Only a plan against a cluster can tell.
    pub stops_service: bool,
    team: Option<SmolStr>,
    fields: Vec<FieldChange>,
    /// What it may do that it could not before.
    new_rights: Vec<Right>,
    is_controller: bool,
    /// It is named by its content, as a generated file and a guard are, and so goes at a change that loses nothing.
    is_superseded: bool,
}

#[derive(Default)]
pub struct Plan {
    pub environment: Option<String>,
    /// Sets first.
    pub changes: Vec<Change>,
    unchanged_sets: usize,
    capacity: Vec<Capacity>,
    /// The steps that the plan as a whole takes.
    pub advice: Vec<Message>,
    /// Where there was no set before: the rights of all that is created, in a few lines.
    first_rights: Option<Vec<String>>,
    hidden: Hidden,
    /// The old side could not be rendered, so that any change may be in it.
    pub is_unknown: bool,
}

impl Plan {
    pub fn unknown() -> Self {
        Self { is_unknown: true, ..Self::default() }
    }

    pub fn new(old: &Side, new: &Side) -> Self {
        let upgrade = Upgrade::between(old, new);
        let plan = Self::knowing(old, new, upgrade.as_ref().is_some_and(|upgrade| upgrade.keeps_sets));
        Self { advice: upgrade.into_iter().flat_map(|upgrade| upgrade.advice).map(Message::note).collect(), ..plan }
    }

    /// Only what concerns `team`. It is judged among all the rest, since a set may take another's scale set.
    pub fn for_team(old: &Side, new: &Side, team: &str) -> Self {
        let mut plan = Self::new(old, new);
        let [before, after] = [old, new].map(|side| side.of_team(team));
        plan.changes.retain(|change| before.objects.contains_key(&change.id) || after.objects.contains_key(&change.id));
        let changed: HashSet<_> = plan.changes.iter().map(|change| &change.id).collect();
        let unchanged_sets = after.sets().filter(|(id, _)| !changed.contains(id)).count();
        let first_rights = plan.first_rights.as_ref().map(|_| summed_up(&plan.changes, new, &Holdings::of(new)));
        Self { unchanged_sets, capacity: capacity::changes(&before, &after), first_rights, ..plan }
    }

    /// Builds a plan when the caller has already checked whether sets survive the upgrade. It has no advice.
    pub fn knowing(old: &Side, new: &Side, keeps_sets: bool) -> Self {
        let ids: BTreeSet<_> = old.objects.keys().chain(new.objects.keys()).collect();
        let [old_owners, new_owners] = [old, new].map(sets::Owners::among);
        let ([had, has], mut hidden) = ([old, new].map(Holdings::of), old.hidden.clone());
        hidden.extend(&new.hidden);
        let (removed, secrets_in_use) = (sets::Removed::between(old, new), old.secrets_of_sets());
        let (mut changes, mut unchanged_sets) = (Vec::new(), 0);
        for id in ids {
            let (before, after) = (old.objects.get(id), new.objects.get(id));
            let is_controller = before.into_iter().chain(after).any(arc::is_controller);
            let verdict = if id.is(arc::SET) {
                sets::verdict(id, before, after, [&old_owners, &new_owners], keeps_sets)
            } else {
                verdict(id, before, after, is_controller, new)
            };
            let Some((action, mut notes)) = verdict else {
                unchanged_sets += usize::from(id.is(arc::SET));
                continue;
            };
            // A set that moves is compared with the one whose scale set it takes.
            let moved = || old.objects.get(old_owners.of(after.filter(|_| id.is(arc::SET))?)?);
            let compared = before.or_else(moved).zip(after);
            let created = after.filter(|_| before.is_none() && id.is(arc::SET));
            if let Some(secret) = created.and_then(credentials_of)
                && !secrets_in_use.is_empty()
                && !secrets_in_use.contains(&secret)
                && !new.objects.contains_key(&secret)
            {
                notes.push(format!("It needs {secret}, which no set has used so far."));
            }
            let former_id = created.and_then(|set| removed.like(set)).unwrap_or(id);
            changes.push(Change {
                id: id.clone(),
                action,
                notes: notes.iter().map(|note| Message::note(hidden.masked_text(note))).collect(),
                stops_service: false,
                team: new.teams.get(id).or(old.teams.get(id)).cloned(),
                fields: compared.map(|(before, after)| fields::between(before, after, &hidden)).unwrap_or_default(),
                new_rights: rights::gained(id, former_id, &had, &has),
                is_controller,
                is_superseded: before
                    .is_some_and(|before| is_generated_file(id, before) || has.has_outgrown(id, before)),
            });
        }
        changes.sort_by_key(|change| (!change.id.is(arc::SET), !change.is_controller));
        let first_rights = old.sets().next().is_none().then(|| summed_up(&changes, new, &has));
        Self { changes, unchanged_sets, capacity: capacity::changes(old, new), first_rights, hidden, ..Self::default() }
    }

    pub fn has(&self, action: Action) -> bool {
        self.changes.iter().any(|change| change.action == action)
    }

    /// What is only superseded does not count.
    pub fn deletes(&self) -> bool {
        self.changes.iter().any(Change::is_loss)
    }

    pub fn widens_rights(&self) -> bool {
        self.changes.iter().any(|change| !change.new_rights.is_empty())
    }

    /// `text` as it may be shown.
    fn masked(&self, text: &str) -> String {
        redact(&self.hidden.masked_text(text))
    }

    /// The new rights of `change` in words, unless they are summed up with the others'.
    fn rights_of(&self, change: &Change) -> Vec<String> {
        let is_summed_up = self.first_rights.is_some() && change.action == Action::Create;
        change.new_rights.iter().filter(|_| !is_summed_up).map(|right| self.masked(&right.to_string())).collect()
    }
}

impl Change {
    /// The path of each field that changes.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.path.as_str())
    }

    fn is_loss(&self) -> bool {
        self.action == Action::Delete && !self.is_superseded
    }
}

/// `None` if they are in a vault.
fn credentials_of(set: &Node) -> Option<ObjectId> {
    let spec = SetSpec::of(set);
    spec.vault().is_null().then(|| Kind::SECRET.id(set.metadata().namespace().text(), spec.secret().text()))
}

fn summed_up(changes: &[Change], new: &Side, holdings: &Holdings<'_>) -> Vec<String> {
    first_install::summary(changes.iter().filter(|change| change.action == Action::Create), new, &holdings.grants)
}

fn is_generated_file(id: &ObjectId, manifest: &Node) -> bool {
    let purpose = match Contents(manifest).data().keys().collect::<Vec<_>>()[..] {
        ["template.yaml"] => "job",
        ["daemon.json"] => "dind",
        _ => return false,
    };
    let is_hash = |word: &str| word.len() >= 10 && word.bytes().take(10).all(|digit| digit.is_ascii_hexdigit());
    // An overlay's suffix may follow the hash.
    id.is(Kind::CONFIG_MAP) && id.name.split(&format!("-{purpose}-")).skip(1).any(is_hash)
}

/// What happens to an object, and what to know about it; `None` if it is unchanged.
type Verdict = Option<(Action, Vec<String>)>;

/// For what is not a set.
fn verdict(id: &ObjectId, before: Option<&Node>, after: Option<&Node>, is_controller: bool, new: &Side) -> Verdict {
    let (action, note) = match (before, after) {
        (None, _) => (Action::Create, None),
        (_, None) if is_controller => {
            (Action::Delete, Some("If it is pruned while a set is left, that set hangs: see `runner-fleet teardown`."))
        }
        (Some(before), None) if id.is(Kind::NAMESPACE) => {
            return Some((Action::Delete, loss_of_namespace(id, before, new)));
        }
        (_, None) => (Action::Delete, None),
        (Some(before), Some(after)) if before == after => return None,
        (Some(before), Some(after)) if is_controller && before["spec"]["selector"] != after["spec"]["selector"] => (
            Action::Update,
            Some("It is refused, since a selector cannot change. Write the old one as `controller.selector`."),
        ),
        (Some(before), Some(after)) if is_controller && *PodTemplate::of(before).0 != *PodTemplate::of(after).0 => {
            (Action::Roll, None)
        }
        (Some(before), Some(after))
            if Binding(before)
                .subjects()
                .items()
                .iter()
                .any(|who| !Binding(after).subjects().items().contains(who)) =>
        {
            (
                Action::Update,
                Some("An account loses this role, in running jobs too, unless `runner-fleet apply` applies this."),
            )
        }
        _ => (Action::Update, None),
    };
    Some((action, note.into_iter().map(str::to_owned).collect()))
}

fn loss_of_namespace(id: &ObjectId, namespace: &Node, new: &Side) -> Vec<String> {
    let mut notes = vec![
        "`kubectl apply --prune` would delete it with all that is in it, your own Secrets and volume claims too."
            .to_owned(),
    ];
    let first = Kind::new("", "").id(&id.name, "");
    if new.objects.range(first..).next().is_some_and(|(other, _)| other.namespace == id.name) {
        notes.push("It still holds objects of the fleet: pruning it deletes them, and kills running jobs.".to_owned());
    }
    let hosts = if namespace.metadata().annotation(ours::SYNC_OPTIONS).contains("Prune=false") {
        "Argo CD, Flux, kpt and `runner-fleet apply` keep it, if this release has applied it before."
    } else {
        "So would Argo CD, Flux and kpt, since it is not marked to be kept. `runner-fleet apply` keeps it."
    };
    notes.push(hosts.to_owned());
    notes
}
