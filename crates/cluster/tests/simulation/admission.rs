//! What a cluster's webhooks and policies do to a write.

use fastrand::Rng;
use runner_fleet_cluster::api::Error;
use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::yaml::Node;

/// The annotation that a webhook changes at each write.
pub const STAMP: &str = "example.com/modified";
/// The label that a policy wants on each ConfigMap. Every fleet has it in `spec.labels`.
pub const REQUIRED_LABEL: &str = "team";
/// The key of a quota that counts sets.
pub const SETS: &str = "count/autoscalingrunnersets.actions.github.com";
const MOST_RUNNERS: i64 = 10;

#[derive(Clone, Copy, Default)]
pub struct Admission {
    gives_group: bool,
    caps_runners: bool,
    stamps: bool,
    requires_label: bool,
}

impl Admission {
    pub fn by_chance(rng: &mut Rng) -> Self {
        let [gives_group, caps_runners, stamps, requires_label] = [(); 4].map(|()| rng.u8(..6) == 0);
        Self { gives_group, caps_runners, stamps, requires_label }
    }

    /// As on a real server, no manager gets the fields that a webhook sets.
    pub fn mutate(self, object: &mut Node, revision: u32) {
        if Kind::of(object) != arc::SET {
            return;
        }
        if self.gives_group && !object["spec"].has("runnerGroup") {
            object.set(&["spec", "runnerGroup"], "admitted");
        }
        if self.caps_runners && object["spec"]["maxRunners"].as_int() > Some(MOST_RUNNERS) {
            object.set(&["spec", "maxRunners"], MOST_RUNNERS);
        }
        if self.stamps {
            object.set(&["metadata", "annotations", STAMP], revision.to_string());
        }
    }

    pub fn validate(self, object: &Node) -> Result<(), Error> {
        let is_unlabelled = !object["metadata"]["labels"].has(REQUIRED_LABEL);
        if self.requires_label && Kind::of(object) == Kind::CONFIG_MAP && is_unlabelled {
            return Err(Error::Forbidden(format!("a policy refuses {}", ObjectId::of(object))));
        }
        Ok(())
    }
}
