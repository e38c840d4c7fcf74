//! What an inventory says, and its lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;
use percent_encoding::{CONTROLS, percent_decode_str, utf8_percent_encode};
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use smol_str::SmolStr;

use crate::live::Live;

/// Stands in a line for a column that is empty.
const NONE: &str = "-";
/// Stands in a line's digest column if the fleet no longer has the object.
const DROPPED: &str = "dropped";

/// Whose an inventory is. A run is refused if this differs at the fleet's address.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Identity {
    /// Each fleet's `metadata.name`, with its `metadata.namespace`. The namespace is not known from manifests, or from
    /// the inventories of the first release.
    pub fleets: BTreeMap<String, Option<String>>,
    pub environment: Option<String>,
}

impl Identity {
    pub fn has_names_of(&self, other: &Self) -> bool {
        self.fleets.keys().eq(other.fleets.keys())
    }

    /// A namespace that is not known agrees with any.
    pub fn has_namespaces_of(&self, other: &Self) -> bool {
        self.fleets
            .values()
            .zip(other.fleets.values())
            .all(|pair| !matches!(pair, (Some(one), Some(two)) if one != two))
    }

    /// `NAMESPACE/NAME` for each fleet, with spaces between them.
    pub(super) fn fleets_text(&self) -> String {
        let word =
            |(name, namespace): (&String, &Option<String>)| format!("{}/{name}", namespace.as_deref().unwrap_or(NONE));
        self.fleets.iter().map(word).join(" ")
    }

    pub(super) fn read(fleets: &str, environment: Option<&str>) -> Self {
        let fleets = fleets.split(' ').filter_map(|fleet| fleet.split_once('/'));
        Self {
            fleets: fleets.map(|(namespace, name)| (name.to_owned(), word(namespace))).collect(),
            environment: environment.map(str::to_owned),
        }
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fleets.keys().map(String::as_str).collect::<Vec<_>>().as_slice() {
            [] => f.write_str("a set of manifests")?,
            [name] => write!(f, "the fleet `{name}`")?,
            names => write!(f, "the fleets `{}`", names.join("`, `"))?,
        }
        self.environment.as_ref().map_or(Ok(()), |name| write!(f, " in the environment `{name}`"))
    }
}

fn word(word: &str) -> Option<String> {
    (word != NONE).then(|| word.to_owned())
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inventory {
    pub identity: Identity,
    /// The other fleet labels that its objects may still have, after a rename or an adoption.
    pub former_names: BTreeSet<String>,
    /// The run that is under way, or that did not finish. Only it may change the fleet, until another takes its place.
    pub run: Option<String>,
    pub entries: BTreeMap<ObjectId, Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub api_version: SmolStr,
    /// `None` from just before the object is created until the run ends.
    pub uid: Option<String>,
    /// A hash of the manifest and of the live values, from when the two were last known to agree.
    pub digest: Option<String>,
    /// The fleet no longer has the object, but could not remove it. Another fleet may have it.
    pub is_dropped: bool,
}

impl Entry {
    pub fn of(live: &Live) -> Self {
        Self { uid: Some(live.uid().to_owned()), ..Self::to_be_made(live.kind()) }
    }

    pub fn to_be_made(kind: Kind<'_>) -> Self {
        Self { api_version: kind.api_version.into(), uid: None, digest: None, is_dropped: false }
    }

    pub(super) fn line(&self, id: &ObjectId) -> String {
        let digest = if self.is_dropped { Some(DROPPED) } else { self.digest.as_deref() };
        let [uid, digest] = [self.uid.as_deref(), digest].map(|word| word.unwrap_or(NONE));
        let namespace = if id.namespace.is_empty() { NONE } else { &id.namespace };
        // A role's name may hold a line break. No name holds a `%`.
        let name = utf8_percent_encode(&id.name, CONTROLS);
        format!("{} {} {uid} {digest} {namespace} {name}\n", self.api_version, id.kind)
    }

    pub(super) fn read(line: &str) -> Option<(ObjectId, Self)> {
        let [api_version, kind, uid, digest, namespace, name] = line.splitn(6, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_dropped = digest == DROPPED;
        let digest = word(digest).filter(|_| !is_dropped);
        let id = Kind::new(api_version, kind)
            .id(&word(namespace).unwrap_or_default(), &percent_decode_str(name).decode_utf8().ok()?);
        Some((id, Self { api_version: api_version.into(), uid: word(uid), digest, is_dropped }))
    }
}

/// The strength of an inventory's claim to a live object. If several inventories list an object, the strongest claim
/// owns it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Claim {
    has_label: bool,
    pub has_uid: bool,
}

impl Inventory {
    pub fn has_label(&self, fleet: &str) -> bool {
        self.identity.fleets.contains_key(fleet) || self.former_names.contains(fleet)
    }

    /// This inventory's claim to `live`. There is one if `live` has the recorded UID, or has the fleet's label, as it
    /// does after a restore.
    pub fn claim_to(&self, live: &Live) -> Option<Claim> {
        let has_uid = self.entries.get(&live.id)?.uid.as_deref() == Some(live.uid());
        let has_label = live.fleet().map_or_else(|| live.our_fields().is_some(), |fleet| self.has_label(fleet));
        (has_label || has_uid).then_some(Claim { has_label, has_uid })
    }

    pub fn holds(&self, live: &Live) -> bool {
        self.claim_to(live).is_some()
    }

    /// Whether it lists the object as one that its fleet still has.
    pub fn declares(&self, id: &ObjectId) -> bool {
        self.entries.get(id).is_some_and(|entry| !entry.is_dropped)
    }

    /// The same list under another identity. Its objects keep the old fleet labels until they are applied.
    pub fn handed_to(&self, identity: Identity) -> Self {
        let names = self.identity.fleets.keys().chain(&self.former_names);
        let former_names = names.filter(|name| !identity.fleets.contains_key(*name)).cloned().collect();
        Self { identity, former_names, run: None, entries: self.entries.clone() }
    }
}
