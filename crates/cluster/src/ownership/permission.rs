//! Whether the fleet may write an object that it has, or delete one that it no longer has.

use runner_fleet_core::arc::{self, ScaleSetIdentity};
use runner_fleet_core::diagnostic::Diagnostic;
use runner_fleet_core::kubernetes::{Deployer, Kind};
use runner_fleet_core::render::{self, Stage};
use runner_fleet_core::view::Contents;

use super::owner::{Owner, Ownership};
use crate::desired::Manifest;
use crate::inventory::Stored;
use crate::live::Live;
use crate::takeover;
use crate::wording::refusal;

/// What applying a manifest would do to the live object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Difference {
    None,
    OnlyTheFleetLabel,
    More,
}

pub enum WritePermission {
    /// The object is the fleet's, or nobody's, or is being adopted.
    Ours,
    /// The object belongs to the fleet or tool that the text names, and this fleet can use it unchanged.
    LeftTo(String),
    Refused(Objection),
}

/// Why the fleet may not write an object. Objects with the same objection are named in one message.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Objection {
    /// Another inventory has it.
    Fleet {
        other_owner: String,
        inventory: String,
    },
    /// It has the label of a fleet that keeps no inventory here.
    Label(String),
    /// runner-fleet has applied it, under an inventory that this account cannot read.
    UnseenInventory,
    Reconciler(Deployer),
    Tool(String),
    /// This manager has set what the fleet would change in a namespace.
    Namespace(String),
    /// Applying it would delete a set that is not known to be the fleet's.
    OtherScaleSet,
}

impl Objection {
    pub fn to(other_owner: &Stored) -> Self {
        Self::Fleet { other_owner: other_owner.to_string(), inventory: other_owner.name() }
    }

    /// The error to show. `objects` names the objects that it is about.
    pub fn refusal(&self, objects: &str) -> Diagnostic {
        match self {
            Self::Fleet { other_owner, inventory } => refusal(
                format!("{objects} belongs to {other_owner}"),
                format!(
                    "give yours another name, or use theirs: `create: false` for an account, `install: false` for the \
                     controller\nif this is that fleet under a new name or namespace, add `--inventory {inventory}`\n\
                     `--adopt` moves a set that keeps its name and its `runs-on` to this fleet"
                ),
            ),
            Self::Label(fleet) => refusal(
                format!("{objects} has the label of the fleet `{fleet}`"),
                "give yours another name; or, if that fleet no longer has it, add `--adopt`",
            ),
            Self::UnseenInventory => refusal(
                format!("{objects} was applied under an inventory that this account cannot read"),
                "grant `list` of ConfigMaps across the cluster; or, if it is this fleet's, add `--adopt`",
            ),
            Self::Reconciler(tool) => refusal(
                format!("{tool} manages {objects}, and would undo this"),
                format!(
                    "change the fleet in git; or stop that tool from managing it, remove the label or annotation {}, \
                     and add `--adopt`",
                    runner_fleet_core::diagnostic::one_of(tool.tracking_keys())
                ),
            ),
            Self::Tool(tool) => refusal(
                format!("{tool} manages {objects}"),
                "give yours another name; or stop that tool from applying it, and add `--adopt` to take it over",
            ),
            Self::Namespace(manager) => refusal(
                format!(
                    "`{manager}` has labelled {objects}, and this would change its level or another of those values"
                ),
                "write the same values, or leave the namespace out of the fleet; to overrule them, add `--adopt`",
            ),
            Self::OtherScaleSet => refusal(
                format!("{objects} serves another URL, and is not this fleet's to delete"),
                "give your runner another `name`, or delete that set first",
            ),
        }
    }
}

/// The tool that would undo whatever we do to `live`.
pub fn reconciler(live: &Live) -> Option<Deployer> {
    Some(live.deployer()).filter(|deployer| deployer.tracking_keys().next().is_some())
}

impl<'a> Ownership<'a> {
    pub fn permission(&self, manifest: &Manifest, difference: Difference, adopts: bool) -> WritePermission {
        let Some(live) = self.snapshot.get(&manifest.id) else {
            return self
                .about_to_make(manifest)
                .map_or(WritePermission::Ours, |other| WritePermission::Refused(Objection::to(other)));
        };
        let (id, owner) = (&live.id, self.owner_of(live));
        if let Some(tool) = reconciler(live) {
            return match difference {
                Difference::None if id.is(Kind::CRD) => WritePermission::LeftTo(tool.to_string()),
                _ => WritePermission::Refused(Objection::Reconciler(tool)),
            };
        }
        // The guard is written to be shared by all fleets of one name, and CRDs are in no inventory.
        if render::is_guard(id) && self.fleet_of_another_name(live).is_none() && live.fleet().is_some()
            || id.is(Kind::CRD)
        {
            return WritePermission::Ours;
        } else if id.is(Kind::NAMESPACE) {
            return match (self.standing_of_namespace(live, owner), takeover::overruled_manager(live, &manifest.tree)) {
                (WritePermission::Ours, Some(manager)) if !adopts => {
                    WritePermission::Refused(Objection::Namespace(manager.to_owned()))
                }
                (permission, _) => permission,
            };
        }
        let is_replaced =
            live.as_set().is_some_and(|set| set.scale_set().url != ScaleSetIdentity::of(&manifest.tree).url);
        let objection = match (owner, takeover::foreign_maker(live)) {
            (Owner::OtherInventory(other), _) => {
                return self.standing_beside(other, manifest, live, difference, adopts);
            }
            (Owner::OtherLabel(_), _) if is_replaced => Objection::OtherScaleSet,
            _ if adopts => return WritePermission::Ours,
            (Owner::OtherLabel(fleet), _) => Objection::Label(fleet.to_owned()),
            _ if takeover::helm_release(live)
                .is_some_and(|release| self.snapshot.helm_records(release).next().is_some()) =>
            {
                Objection::Tool("Helm".to_owned())
            }
            (Owner::Recorded, _) => return WritePermission::Ours,
            (_, Some("Helm")) => Objection::Tool("Helm".to_owned()),
            (_, Some(manager)) => Objection::Tool(format!("`{manager}`")),
            (Owner::Nobody, _) if is_replaced => Objection::OtherScaleSet,
            _ if live.our_fields().is_some() && self.may_miss_inventories() => Objection::UnseenInventory,
            _ => return WritePermission::Ours,
        };
        WritePermission::Refused(objection)
    }

    /// A namespace is shared. The label of a fleet that has nothing else is only a leftover.
    fn standing_of_namespace(&self, live: &Live, owner: Owner<'_>) -> WritePermission {
        let is_alive = |name| self.snapshot.all().any(|other| other.id != live.id && other.fleet() == Some(name));
        match owner {
            Owner::OtherLabel(name) if !is_alive(name) => WritePermission::Ours,
            _ => owner.other_fleet().map_or(WritePermission::Ours, WritePermission::LeftTo),
        }
    }

    fn standing_beside(
        &self,
        other_owner: &Stored,
        manifest: &Manifest,
        live: &Live,
        difference: Difference,
        adopts: bool,
    ) -> WritePermission {
        if let Some(set) = live.as_set() {
            let is_same_environment = other_owner.inventory.identity.environment == self.recorded.identity.environment;
            if adopts && is_same_environment && set.scale_set().has_name_of(&ScaleSetIdentity::of(&manifest.tree)) {
                return WritePermission::Ours;
            }
        } else if difference == Difference::None && manifest.stage == Stage::Shared {
            // Fleets of one name make the same accounts and roles. Each lists them, and the last one prunes them.
            return WritePermission::Ours;
        } else if difference == Difference::OnlyTheFleetLabel && self.recorded.declares(&live.id) {
            // An older release let two fleets list one object.
            return WritePermission::LeftTo(other_owner.to_string());
        }
        WritePermission::Refused(Objection::to(other_owner))
    }

    /// The inventory of another fleet whose unfinished run is about to create this object.
    fn about_to_make(&self, manifest: &Manifest) -> Option<&Stored> {
        self.others.iter().copied().find(|other| {
            let inventory = &other.inventory;
            let is_announced = inventory.entries.get(&manifest.id).is_some_and(|entry| entry.uid.is_none());
            let has_same_fleet_name = manifest.fleet().is_some_and(|name| inventory.has_label(name));
            let is_shared = manifest.id.is(Kind::NAMESPACE)
                || has_same_fleet_name && (manifest.stage == Stage::Shared || render::is_guard(&manifest.id));
            inventory.run.is_some() && is_announced && !is_shared
        })
    }

    /// Why the fleet may not delete an object although its inventory lists it. It is `None` if the fleet may.
    pub fn reason_not_to_delete(&self, live: &'a Live) -> Option<String> {
        let own = self.recorded.claim_to(live);
        let wants_it = |other: &&&Stored| {
            let claim = other.inventory.claim_to(live).filter(|_| other.inventory.declares(&live.id));
            // A set has one fleet, but several may use any other object.
            claim.is_some() && (claim >= own || !live.id.is(arc::SET))
        };
        let mentions_it = |(unreadable, _): &&(Live, String)| {
            let ending = format!(" {} {}", live.id.namespace, live.id.name);
            Contents(unreadable.tree())
                .data()
                .values()
                .flat_map(|text| text.text().lines())
                .any(|line| line.ends_with(&ending))
        };
        if let Some((unreadable, _)) = self.inventories.unreadable.iter().find(mentions_it) {
            return Some(format!("{}, which cannot be read, lists it too", unreadable.id));
        }
        let sharer = self.others.iter().find(wants_it).map(|other| Owner::OtherInventory(other));
        match sharer.unwrap_or(self.owner_of(live)) {
            Owner::Recorded => None,
            Owner::OtherInventory(other) => Some(format!("it belongs to {other}")),
            Owner::OtherLabel(fleet) => Some(format!("it has the label of the fleet `{fleet}`")),
            Owner::Labelled | Owner::Nobody => Some("someone else has made an object of that name".to_owned()),
        }
    }
}
