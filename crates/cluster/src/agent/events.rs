//! Events about a set, for `kubectl describe`.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use runner_fleet_core::api::key as ours;
use runner_fleet_core::diagnostic::Message;
use runner_fleet_core::yaml::{Node, digest, node};

use crate::api::{Request, Verb};
use crate::doctor::Finding;
use crate::live::Live;

/// The server takes no longer message.
const LONGEST_MESSAGE: usize = 1024;

pub struct Event {
    kind: &'static str,
    reason: String,
    message: Message,
}

impl Event {
    pub fn normal(reason: &str, message: String) -> Self {
        Self { kind: "Normal", reason: reason.to_owned(), message: Message::note(message) }
    }

    /// The finding `dead-listener` has the reason `DeadListener`.
    pub fn of_finding(finding: &Finding) -> Self {
        let message = Message::note(format!("{}. Cure: {}", finding.message.text(), finding.message.help()));
        let words = finding.name().split('-').filter_map(|word| word.split_at_checked(1));
        Self { kind: "Warning", reason: words.map(|(first, rest)| first.to_uppercase() + rest).collect(), message }
    }

    pub fn request(&self, set: &Live, now: Timestamp) -> Request {
        let (message, time) = (self.message.text(), Node::from_typed(&Time(now)));
        let suffix = digest(&node!([(set.uid()), message, (now.to_string())]), 16);
        let event = node!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": (format!("{}.{suffix}", set.id.name)), "namespace": (set.id.namespace.as_str())},
            "involvedObject": {
                "apiVersion": (set.kind().api_version),
                "kind": (set.kind().name),
                "namespace": (set.id.namespace.as_str()),
                "name": (set.id.name.as_str()),
                "uid": (set.uid()),
            },
            "type": (self.kind),
            "reason": (&self.reason),
            "message": (&message[..message.floor_char_boundary(LONGEST_MESSAGE)]),
            "source": {"component": (ours::AGENT_COMPONENT)},
            "firstTimestamp": (&time),
            "lastTimestamp": (&time),
            "count": 1,
        });
        Request::write(Verb::Create, &event)
    }
}
