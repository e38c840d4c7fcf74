//! The record, in a ConfigMap, of what was applied. It is stored data: a later release must read this format.

use std::collections::BTreeMap;

use super::ownership;
use crate::api::key as ours;
use crate::cluster::error::Error;
use crate::cluster::live::Live;
use crate::kubernetes::{Kind, ObjectId};
use crate::yaml::{self, Node, node};

const VERSION: &str = "1";
/// In place of an empty word.
const NONE: &str = "-";

#[derive(Clone, Default, PartialEq)]
pub(super) struct Inventory {
    pub environment: Option<String>,
    /// The run that is under way, or that did not finish. Only it may write the inventory or prune, until another
    /// takes its place.
    pub run: Option<String>,
    pub entries: BTreeMap<ObjectId, Entry>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Entry {
    pub api_version: String,
    /// Nothing from just before the object is created until the run ends.
    pub uid: Option<String>,
    digest: Option<String>,
}

impl Entry {
    /// For `object`, a manifest or a live one, whose `uid` may not be known yet.
    pub fn new(object: &Live, uid: Option<&str>) -> Self {
        Self { api_version: Kind::of(object).api_version.to_owned(), uid: uid.map(str::to_owned), digest: None }
    }

    pub fn applied(manifest: &Live, live: &Live) -> Self {
        Self { digest: digest(manifest, live), ..Self::new(manifest, Some(live.uid())) }
    }

    /// Whether `live` is the object that was recorded, and not another of its name.
    pub fn is_for(&self, live: &Live) -> bool {
        self.uid.as_ref().map_or_else(|| ownership::our_fields(live).is_some(), |uid| uid == live.uid())
    }

    /// Whether applying `manifest` is known to change nothing, without asking the server.
    pub fn is_settled(&self, manifest: &Live, live: &Live) -> bool {
        self.is_for(live) && self.digest.is_some() && self.digest == digest(manifest, live)
    }
}

/// Whoever changes or removes a field of ours takes it out of our fields, so the digest covers drift too. A Secret's
/// values are in no hash.
fn digest(manifest: &Live, live: &Live) -> Option<String> {
    if live.id.is(Kind::SECRET) {
        return None;
    }
    let fields = ownership::our_fields(live)?;
    Some(yaml::digest(&node!([(&**manifest), fields]), 16))
}

impl Inventory {
    pub fn read(config_map: &Live) -> Result<Self, Error> {
        let (id, data) = (&config_map.id, &config_map["data"]);
        let unreadable = |why: String| Error::Inventory(format!("{id} {why}"));
        match data["version"].as_str() {
            Some(VERSION) if data.has("objects") => {}
            Some(VERSION) | None => return Err(unreadable("is not an inventory of this tool's".to_owned())),
            Some(other) => return Err(unreadable(format!("has the format {other}, which a newer runner-fleet wrote"))),
        }
        let word = |word: &str| Some(word.to_owned()).filter(|word| word != NONE);
        let entry = |(number, line): (usize, &str)| match Vec::from_iter(line.splitn(6, ' ')).as_slice() {
            [api_version, kind, uid, digest, namespace, name] => {
                let id = Kind::new(api_version, kind).id(&word(namespace).unwrap_or_default(), name);
                Ok((id, Entry { api_version: (*api_version).to_owned(), uid: word(uid), digest: word(digest) }))
            }
            _ => Err(unreadable(format!("is damaged in line {} of `objects`", number + 1))),
        };
        let entries = data["objects"].text().lines().enumerate().map(entry).collect::<Result<_, _>>()?;
        let text = |key| data[key].as_str().map(str::to_owned);
        Ok(Self { environment: text("environment"), run: text("run"), entries })
    }

    /// To be written over `stored`, and over no later version of it.
    pub fn config_map(&self, id: &ObjectId, stored: Option<&Live>) -> Live {
        let line = |(id, entry): (&ObjectId, &Entry)| {
            let [uid, digest] = [&entry.uid, &entry.digest].map(|word| word.as_deref().unwrap_or(NONE));
            let namespace = if id.namespace.is_empty() { NONE } else { &id.namespace };
            format!("{} {} {uid} {digest} {namespace} {}\n", entry.api_version, id.kind, id.name)
        };
        let new = node!({"name": (id.name.as_str()), "namespace": (id.namespace.as_str())});
        let mut metadata: Node = stored.map_or(new, |stored| stored["metadata"].clone());
        metadata.set(&["labels", ours::INVENTORY], "true");
        let data = node!({
            "version": VERSION,
            "environment": (self.environment.as_ref()),
            "run": (self.run.as_ref()),
            "objects": (self.entries.iter().map(line).collect::<String>()),
        });
        Live::new(node!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}))
    }
}
