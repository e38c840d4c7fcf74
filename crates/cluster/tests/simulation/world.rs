//! The simulated cluster, and what is true in it whatever a command believes.

use std::collections::{BTreeSet, HashMap, HashSet};

use fastrand::Rng;
use runner_fleet_cluster::api::{Request, Verb};
use runner_fleet_cluster::live::Live;
use runner_fleet_core::kubernetes::ObjectId;
use runner_fleet_core::yaml::Node;
use serde_json::{Value as Json, json};

use super::store::Store;

/// What one of the history's fleets has in the cluster.
#[derive(Default)]
pub struct Holdings {
    /// What its last finished apply wanted, less what a later run has dropped or anyone has deleted.
    pub has: HashSet<ObjectId>,
    /// What its runs have applied, and is still there.
    pub made: BTreeSet<ObjectId>,
    /// What it had when a run of its own last finished. Its inventory lists that until the next has.
    pub listed: HashSet<ObjectId>,
    /// What a run with `--adopt` has found to be another tool's, and is still there.
    pub adopted: HashSet<ObjectId>,
}

pub struct World {
    pub rng: Rng,
    pub store: Store,
    pub fleets: [Holdings; 2],
    /// The objects of tools that no command may touch unasked, each with that tool.
    pub tools: HashMap<ObjectId, &'static str>,
    /// For each run under way, the objects that have changed since it last read them.
    pub unseen: Vec<HashSet<ObjectId>>,
    /// Whether a run has written while another one had changed the cluster unseen. A step that is on its way cannot be
    /// called back, so a set may then lack something until the next run.
    pub has_had_race: bool,
    /// A write of a killed run that has not reached the server yet, and whose run it was.
    pub in_flight: Option<(usize, Request)>,
    /// All that has happened, for a failure's message and for the replay on a real server.
    pub transcript: Vec<Json>,
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            store: Store::default(),
            fleets: Default::default(),
            tools: HashMap::new(),
            unseen: Vec::new(),
            has_had_race: false,
            in_flight: None,
            transcript: Vec::new(),
        }
    }

    /// To be called after every write.
    pub fn changed(&mut self, id: &ObjectId) {
        for unseen in &mut self.unseen {
            unseen.insert(id.clone());
        }
        if self.store.get(id).is_none() {
            self.tools.remove(id);
            self.fleets.iter_mut().for_each(|fleet| _ = fleet.adopted.remove(id));
            for fleet in &mut self.fleets {
                fleet.has.remove(id);
                fleet.made.remove(id);
                fleet.listed.remove(id);
            }
        }
    }

    /// A write by anyone but this program.
    fn write(&mut self, manager: &str, request: Request) {
        let (verb, body) = match &request.verb {
            Verb::Apply(manifest) => ("apply", json!(manifest)),
            Verb::Create(manifest) => ("create", json!(manifest)),
            Verb::Patch(patch) => ("patch", patch.clone()),
            _ => ("delete", Json::Null),
        };
        if self.store.answer(&request, manager).is_ok() {
            let ObjectId { namespace, kind, name, .. } = &request.id;
            let object = [&request.api_version, kind, namespace, name].map(|word| word.as_str());
            self.transcript.push(json!({"manager": manager, "verb": verb, "object": object, "body": body}));
            self.changed(&request.id);
        }
    }

    pub fn apply(&mut self, manager: &str, manifest: &Node) {
        self.write(manager, Request::write(Verb::Apply, manifest));
    }

    pub fn create(&mut self, manager: &str, manifest: &Node) {
        self.write(manager, Request::write(Verb::Create, manifest));
    }

    pub fn patch(&mut self, manager: &str, live: &Live, patch: Json) {
        self.write(manager, Request::new(live.kind(), &live.id, Verb::Patch(patch)));
    }

    pub fn delete(&mut self, manager: &str, id: &ObjectId) {
        if let Some(live) = self.store.get(id) {
            self.write(manager, Request::delete(live));
        }
    }
}
