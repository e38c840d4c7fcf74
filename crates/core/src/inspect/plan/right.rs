//! One thing that an object may do.

use std::fmt;

use serde::Serialize;

use crate::kubernetes::{Kind, ObjectId};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub(super) enum Right {
    /// Of a role.
    Rule {
        verbs: Vec<String>,
        resource: String,
    },
    Binding {
        role: RoleName,
        subject: String,
    },
    CloudIdentity {
        identity: String,
    },
    /// Of a pod. `holds` are the account's roles from outside its namespace, which a reader would not look for.
    Account {
        name: String,
        holds: Vec<String>,
    },
    HostNamespace {
        field: &'static str,
    },
    HostPath {
        path: String,
    },
    Secret {
        name: String,
    },
    Privilege {
        container: String,
        setting: String,
    },
    LostRestriction {
        container: Option<String>,
        setting: String,
    },
    /// A set moves to a group that may admit more repositories.
    RunnerGroup {
        from: String,
        to: String,
    },
    /// A network policy or an admission policy goes.
    BarrierRemoved,
    BarrierChanged,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(super) struct RoleName {
    pub kind: String,
    pub name: String,
}

impl RoleName {
    /// As a binding in `namespace` means it.
    pub fn id(&self, namespace: &str) -> ObjectId {
        if self.kind == Kind::ROLE.name {
            Kind::ROLE.id(namespace, &self.name)
        } else {
            Kind::CLUSTER_ROLE.id("", &self.name)
        }
    }
}

impl fmt::Display for RoleName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} `{}`", self.kind, self.name)
    }
}

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule { verbs, resource } => write!(f, "may {} `{resource}`", verbs.join(", ")),
            Self::Binding { role, subject } => write!(f, "gives {role} to `{subject}`"),
            Self::CloudIdentity { identity } => write!(f, "acts as `{identity}`"),
            Self::Account { name, holds } if holds.is_empty() => write!(f, "runs as the account `{name}`"),
            Self::Account { name, holds } => {
                write!(f, "runs as the account `{name}`, which has {}", holds.join(", and "))
            }
            Self::HostNamespace { field } => write!(f, "has `{field}`"),
            Self::HostPath { path } => write!(f, "mounts the node's `{path}`"),
            Self::Secret { name } => write!(f, "uses the Secret `{name}`"),
            Self::Privilege { container, setting } => write!(f, "the container `{container}` has `{setting}`"),
            Self::LostRestriction { container: None, setting } => write!(f, "loses `{setting}`"),
            Self::LostRestriction { container: Some(name), setting } => {
                write!(f, "the container `{name}` loses `{setting}`")
            }
            Self::RunnerGroup { from, to } => {
                write!(f, "moves from the runner group `{from}` to `{to}`, which may admit more repositories")
            }
            Self::BarrierRemoved => f.write_str("what it refuses is allowed again"),
            Self::BarrierChanged => f.write_str("it may let more through"),
        }
    }
}
