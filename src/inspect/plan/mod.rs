//! What will happen when one set of manifests is applied over another.

mod capacity;
mod fields;
mod markdown;
mod pod_security;
mod print;
mod rights;
mod sets;
mod upgrade;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use smol_str::SmolStr;

pub use markdown::markdown;
pub use print::{json, text};
#[cfg(feature = "cluster")]
pub use sets::{crosses_minor_version, replacement, update};

use crate::arc;
use crate::diagnostic::{Diagnostics, redact};
use crate::kubernetes::{Kind, ObjectId};
use crate::references;
use crate::yaml::{self, Dialect, Node};
use capacity::Capacity;
use fields::FieldChange;
use upgrade::Upgrade;

/// What is applied, or is about to be.
#[derive(Default)]
pub struct Side {
    pub objects: BTreeMap<ObjectId, Node>,
    /// The team of each set that has one, which manifests do not say.
    pub teams: HashMap<ObjectId, SmolStr>,
}

impl Extend<Node> for Side {
    fn extend<I: IntoIterator<Item = Node>>(&mut self, manifests: I) {
        self.objects.extend(manifests.into_iter().map(|manifest| (ObjectId::of(&manifest), manifest.without_nulls())));
    }
}

impl Side {
    pub fn sets(&self) -> impl Iterator<Item = (&ObjectId, &Node)> {
        self.objects.iter().filter(|(id, _)| id.is(arc::SET))
    }

    /// The `spec` of the template for job pods that `set` mounts; null if it has none here.
    fn job_pod(&self, set: &Node) -> Node {
        let is_job_template = |(id, _): &(ObjectId, _)| id.is(Kind::CONFIG_MAP);
        let mounted =
            references::of(set).into_iter().filter(is_job_template).filter_map(|(id, _)| self.objects.get(&id));
        let parse =
            |file: &Node| yaml::parse_file("", file.text().as_bytes(), Dialect::Helm, &mut Diagnostics::default());
        let mut documents = mounted.flat_map(|config_map| config_map["data"].values()).filter_map(parse).flatten();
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
    pub notes: Vec<String>,
    team: Option<SmolStr>,
    fields: Vec<FieldChange>,
    /// What it may do that it could not before.
    new_rights: Vec<String>,
    is_controller: bool,
}

pub struct Plan {
    pub environment: Option<String>,
    /// Sets first.
    pub changes: Vec<Change>,
    unchanged_sets: usize,
    capacity: Vec<Capacity>,
    /// The steps that the plan as a whole takes.
    pub advice: Vec<String>,
}

impl Plan {
    pub fn new(old: &Side, new: &Side) -> Self {
        let upgrade = Upgrade::between(old, new);
        let plan = Self::knowing(old, new, upgrade.as_ref().is_some_and(|upgrade| upgrade.keeps_sets));
        Self { advice: upgrade.into_iter().flat_map(|upgrade| upgrade.advice).map(str::to_owned).collect(), ..plan }
    }

    /// For one who knows whether the sets outlive a change of minor version. It has no advice.
    pub fn knowing(old: &Side, new: &Side, keeps_sets: bool) -> Self {
        let ids: BTreeSet<_> = old.objects.keys().chain(new.objects.keys()).collect();
        let owners = sets::Owners::among(old);
        let (mut changes, mut unchanged_sets) = (Vec::new(), 0);
        for id in ids {
            let (before, after) = (old.objects.get(id), new.objects.get(id));
            let is_controller = before.into_iter().chain(after).any(arc::is_controller);
            let verdict = match id.is(arc::SET) {
                true => sets::verdict(id, before, after, &owners, keeps_sets),
                false => verdict(id, before, after, is_controller, new),
            };
            let Some((action, notes)) = verdict else {
                unchanged_sets += usize::from(id.is(arc::SET));
                continue;
            };
            changes.push(Change {
                id: id.clone(),
                action,
                notes: notes.iter().map(|note| redact(note)).collect(),
                team: new.teams.get(id).or(old.teams.get(id)).cloned(),
                fields: before.zip(after).map(|(before, after)| fields::between(before, after)).unwrap_or_default(),
                new_rights: rights::gained(id, old, new),
                is_controller,
            });
        }
        changes.sort_by_key(|change| (!change.id.is(arc::SET), !change.is_controller));
        Self { environment: None, changes, unchanged_sets, capacity: capacity::changes(old, new), advice: Vec::new() }
    }

    pub fn has(&self, action: Action) -> bool {
        self.changes.iter().any(|change| change.action == action)
    }

    /// A generated file does not count: its ConfigMap is named by its content, and so goes at every change.
    pub fn deletes(&self) -> bool {
        self.changes.iter().any(Change::is_loss)
    }

    pub fn widens_rights(&self) -> bool {
        self.changes.iter().any(|change| !change.new_rights.is_empty())
    }
}

impl Change {
    /// The path of each field that changes.
    #[cfg(feature = "cluster")]
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.path.as_str())
    }

    fn is_loss(&self) -> bool {
        let mut words = self.id.name.rsplit('-');
        let is_file = words.next().is_some_and(|hash| hash.len() == 10) && matches!(words.next(), Some("job" | "dind"));
        self.action == Action::Delete && !(self.id.is(Kind::CONFIG_MAP) && is_file)
    }
}

/// What happens to an object, and what to know about it; nothing if it is unchanged.
type Verdict = Option<(Action, Vec<String>)>;

/// For what is not a set.
fn verdict(id: &ObjectId, before: Option<&Node>, after: Option<&Node>, is_controller: bool, new: &Side) -> Verdict {
    let (action, note) = match (before, after) {
        (None, _) => (Action::Create, None),
        (_, None) if is_controller => {
            (Action::Delete, Some("If it is pruned while a set is left, that set hangs: see `runner-fleet teardown`."))
        }
        (_, None) if id.is(Kind::NAMESPACE) && new.objects.keys().any(|other| other.namespace == id.name) => (
            Action::Delete,
            Some("It still holds objects of the fleet: pruning it deletes them, and kills running jobs."),
        ),
        (_, None) => (Action::Delete, None),
        (Some(before), Some(after)) if before == after => return None,
        (Some(before), Some(after)) if is_controller && before["spec"]["selector"] != after["spec"]["selector"] => (
            Action::Update,
            Some("It is refused, since a selector cannot change. Write the old one as `controller.selector`."),
        ),
        (Some(before), Some(after)) if is_controller && before["spec"]["template"] != after["spec"]["template"] => {
            (Action::Roll, None)
        }
        (Some(before), Some(after))
            if before["subjects"].items().iter().any(|who| !after["subjects"].items().contains(who)) =>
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
