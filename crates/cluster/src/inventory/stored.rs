//! Inventories as ConfigMaps.
//!
//! A small one is a single ConfigMap, in the format "1". A large one has the format "1.1": its lines are in further
//! ConfigMaps, its parts, which never change. They are written first, so that one write still switches all of it.

use std::collections::BTreeMap;

use itertools::Itertools;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::view::Contents;
use runner_fleet_core::yaml::{self, Node, node};

use super::record::{Entry, Identity, Inventory};
use crate::api::{Request, Verb};
use crate::live::Live;
use crate::snapshot::Snapshot;

const WHOLE: &str = "1";
const IN_PARTS: &str = "1.1";
/// The value of the inventory's label on a part.
const PART: &str = "part";
/// A ConfigMap holds 1 MiB.
pub const PART_BYTES: usize = 900_000;

/// An inventory, and where it was read.
#[derive(Clone)]
pub struct Stored {
    pub config_map: Live,
    pub inventory: Inventory,
}

impl std::fmt::Display for Stored {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, whose inventory is {}", self.inventory.identity, self.name())
    }
}

impl Stored {
    pub fn id(&self) -> &ObjectId {
        &self.config_map.id
    }

    /// As `--inventory` takes it.
    pub fn name(&self) -> String {
        format!("{}/{}", self.id().namespace, self.id().name)
    }

    /// Reads an inventory. The error is the end of a sentence that starts with the ConfigMap's name.
    fn read(config_map: &Live, all: &BTreeMap<ObjectId, Live>) -> Result<Self, String> {
        let data = Contents(config_map.tree()).data();
        let part = |id: ObjectId| {
            let text = all.get(&id).and_then(|part| Contents(part.tree()).data()["objects"].as_str());
            text.ok_or_else(|| format!("has lost its part `{}`", id.name))
        };
        let texts = match (data["version"].as_str(), data["objects"].as_str()) {
            (Some(WHOLE), Some(objects)) => vec![objects],
            (Some(IN_PARTS), _) if data.has("parts") => part_ids(config_map).map(part).collect::<Result<_, _>>()?,
            (Some(WHOLE | IN_PARTS) | None, _) => return Err("is not an inventory of this tool's".to_owned()),
            (Some(other), _) => return Err(format!("has the format {other}, which a newer runner-fleet wrote")),
        };
        let entry =
            |(number, line)| Entry::read(line).ok_or_else(|| format!("is damaged in line {number} of `objects`"));
        let entries = (1..).zip(texts.iter().flat_map(|text| text.lines())).map(entry).collect::<Result<_, _>>()?;
        let fleets = data["fleets"].as_str().map_or_else(|| unrecorded_fleet(&config_map.id, &entries), str::to_owned);
        let inventory = Inventory {
            identity: Identity::read(&fleets, data["environment"].as_str()),
            former_names: data["formerNames"].text().split_whitespace().map(str::to_owned).collect(),
            run: data["run"].as_str().map(str::to_owned),
            entries,
        };
        Ok(Self { config_map: config_map.clone(), inventory })
    }

    /// Whether its ConfigMap has these labels and annotations.
    pub fn has_metadata(&self, metadata: &Node) -> bool {
        let own = self.config_map.tree().metadata().0;
        metadata.entries().all(|(field, wanted)| wanted.entries().all(|(key, value)| own[field][key] == *value))
    }
}

/// The `fleets` of an inventory that the first release wrote without that key. The fleet's name is known only at the
/// default address, where it starts the names of the inventory and of some objects.
fn unrecorded_fleet(inventory: &ObjectId, entries: &BTreeMap<ObjectId, Entry>) -> String {
    let prefix =
        inventory.name.strip_suffix("inventory").filter(|start| entries.keys().any(|id| id.name.starts_with(start)));
    prefix.and_then(|start| start.strip_suffix('-')).map(|name| format!("-/{name}")).unwrap_or_default()
}

/// Whether it is labelled as an inventory, and not as a part of one.
pub(super) fn is_head(config_map: &Live) -> bool {
    !["", PART].contains(&config_map.label(ours::INVENTORY))
}

/// The parts that an inventory names.
pub fn part_ids(config_map: &Live) -> impl Iterator<Item = ObjectId> {
    Contents(config_map.tree()).data()["parts"]
        .text()
        .lines()
        .map(|name| Kind::CONFIG_MAP.id(&config_map.id.namespace, name))
}

fn config_map(id: &ObjectId, old: Option<&Live>, label: &str, common: &Node, data: Node) -> Node {
    let new = node!({"name": (id.name.as_str()), "namespace": (id.namespace.as_str())});
    let mut metadata = old.map_or(new, |old| old.tree().metadata().0.clone());
    for (field, wanted) in common.entries() {
        metadata.set(&[field], metadata[field].overlaid(wanted));
    }
    metadata.set(&["labels", ours::INVENTORY], label);
    node!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
}

/// All the inventories that could be found in a cluster.
#[derive(Default)]
pub struct Inventories {
    pub readable: Vec<Stored>,
    /// Those that could not be understood, each with a sentence that says why.
    pub unreadable: Vec<(Live, String)>,
    /// Their ConfigMaps and parts, as they were read. A write fails if one has changed since, whatever a later list
    /// shows.
    config_maps: BTreeMap<ObjectId, Live>,
}

impl Inventories {
    pub const NONE: &Self = &Self { readable: Vec::new(), unreadable: Vec::new(), config_maps: BTreeMap::new() };

    /// Finds the inventories in `snapshot`. The ConfigMaps at `places` are read as inventories even if they lack the
    /// label.
    pub fn of(snapshot: &Snapshot, places: &[ObjectId]) -> Self {
        let is_one = |object: &&Live| !object.label(ours::INVENTORY).is_empty() || places.contains(&object.id);
        let config_maps =
            snapshot.of(Kind::CONFIG_MAP).filter(is_one).map(|object| (object.id.clone(), object.clone()));
        let mut all = Self { config_maps: config_maps.collect(), ..Self::default() };
        for config_map in all.config_maps.values().filter(|config_map| config_map.label(ours::INVENTORY) != PART) {
            match Stored::read(config_map, &all.config_maps) {
                Ok(stored) => all.readable.push(stored),
                Err(why) => all.unreadable.push((config_map.clone(), format!("{} {why}", config_map.id))),
            }
        }
        all
    }

    pub(super) fn config_maps(&self) -> impl Iterator<Item = &Live> {
        self.config_maps.values()
    }

    pub fn at(&self, id: &ObjectId) -> Option<&Stored> {
        self.readable.iter().find(|stored| stored.id() == id)
    }

    /// The parts of the inventory `id`. They include any that a killed run wrote and never referred to.
    fn parts_of(&self, id: &ObjectId) -> impl Iterator<Item = &Live> {
        self.config_maps.values().filter(move |part| {
            part.label(ours::INVENTORY) == PART
                && part.id.namespace == id.namespace
                && part.id.name.rsplit_once('.').is_some_and(|(name, _)| name == id.name)
        })
    }

    /// The requests that store `inventory` at `id`. They fail if someone else has written there since. `metadata` has the
    /// labels and annotations for its ConfigMaps.
    pub fn writing(&self, inventory: &Inventory, id: &ObjectId, metadata: &Node, part_bytes: usize) -> Vec<Request> {
        let old = self.config_maps.get(id);
        let mut texts = vec![String::new()];
        for line in inventory.entries.iter().map(|(id, entry)| entry.line(id)) {
            match texts.last_mut() {
                Some(text) if text.len() + line.len() <= part_bytes => *text += &line,
                _ => texts.push(line),
            }
        }
        let former_names = inventory.former_names.iter().join(" ");
        let mut data = node!({
            "version": WHOLE,
            "fleets": (inventory.identity.fleets_text()),
            "formerNames": (Some(former_names).filter(|names| !names.is_empty())),
            "environment": (inventory.identity.environment.as_ref()),
            "run": (inventory.run.as_ref()),
        });
        let (mut requests, mut parts) = (Vec::new(), Vec::new());
        if let [text] = texts.as_slice() {
            data.set(&["objects"], text);
        } else {
            for text in &texts {
                // A part's name depends on the version that it replaces, so a run that writes later never uses the same
                // part.
                let digest = yaml::digest(&node!([(old.map(Live::resource_version)), text]), 12);
                let part = Kind::CONFIG_MAP.id(&id.namespace, &format!("{}.{digest}", id.name));
                if !self.config_maps.contains_key(&part) {
                    requests.push(Request::write(
                        Verb::Create,
                        &config_map(&part, None, PART, metadata, node!({"objects": text})),
                    ));
                }
                parts.push(part);
            }
            data.set(&["version"], IN_PARTS);
            data.set(&["parts"], parts.iter().map(|part| format!("{}\n", part.name)).collect::<String>());
        }
        let verb = if old.is_some() { Verb::Replace } else { Verb::Create };
        requests.push(Request::write(verb, &config_map(id, old, "true", metadata, data)));
        requests.extend(self.parts_of(id).filter(|part| !parts.contains(&part.id)).map(Request::delete));
        requests
    }

    /// The next requests for deleting `stored`, and whether they are the last ones. An inventory with parts is emptied
    /// first and deleted last, so a killed run leaves no part that cannot be found again.
    pub fn removal(&self, stored: &Stored) -> (Vec<Request>, bool) {
        if self.parts_of(stored.id()).next().is_none() {
            return (vec![Request::delete(&stored.config_map)], true);
        }
        let emptied = Inventory { entries: BTreeMap::new(), ..stored.inventory.clone() };
        (self.writing(&emptied, stored.id(), Node::ABSENT, PART_BYTES), false)
    }
}
