//! The schema in the form that reading and merging walk: what each place holds, and how layers combine there.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::yaml::Node;

/// What a probe or hook does: exactly one of these.
pub const HANDLERS: [&str; 5] = ["exec", "grpc", "httpGet", "sleep", "tcpSocket"];

#[derive(Debug, Serialize, Deserialize)]
pub enum Shape {
    Any,
    /// Text, an integer or a boolean, each staying what it is.
    Scalar,
    Text,
    /// Text that may be a bare date.
    Date,
    Choice(Vec<String>),
    Quantity,
    IntOrText,
    Integer {
        min: i64,
        max: i64,
    },
    Number,
    Flag,
    /// With `adds`, layers append to it instead of replacing it.
    List {
        item: Box<Shape>,
        adds: bool,
    },
    Map(Box<Shape>),
    Keyed(Keyed),
    Record(RecordRef),
}

/// A collection written as a map or as Kubernetes' list. In a tree it is a map, whose entries also hold their key.
#[derive(Debug, Serialize, Deserialize)]
pub struct Keyed {
    pub key: String,
    pub entry: Box<Shape>,
    /// The field that a bare value in place of an entry stands for.
    pub short_form: Option<String>,
    /// Another spelling of one key, and that key.
    pub alias: Option<(String, String)>,
}

impl Keyed {
    pub fn canonical<'a>(&'a self, key: &'a str) -> &'a str {
        self.alias.as_ref().filter(|(alias, _)| alias == key).map_or(key, |(_, canonical)| canonical)
    }
}

/// A line for each record that `derive` gives: its name, a space, and its JSON. A test keeps it current.
const STORED: &str = include_str!("records.txt");

/// A stored record, which is read when a fleet first reaches it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RecordRef {
    pub name: String,
    #[serde(skip)]
    found: OnceLock<Option<&'static Record>>,
}

impl RecordRef {
    fn get(&self) -> Option<&'static Record> {
        type Line = (&'static str, OnceLock<Option<Record>>);
        static LINES: LazyLock<HashMap<&str, Line>> = LazyLock::new(|| {
            let lines = STORED.lines().filter_map(|line| line.split_once(' '));
            lines.map(|(name, json)| (name, (json, OnceLock::new()))).collect()
        });
        *self.found.get_or_init(|| {
            let (json, record) = LINES.get(self.name.as_str())?;
            record.get_or_init(|| serde_json::from_str(json).ok()).as_ref()
        })
    }
}

/// The shapes from which reading starts.
pub struct Schema {
    pub fleet: Shape,
    pub team: Shape,
    pub spec: Shape,
    pub settings: Shape,
    pub controller: Shape,
}

impl Schema {
    pub fn get() -> &'static Self {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            let [fleet, team, spec, settings, controller] =
                ["RunnerFleet", "RunnerTeam", "Spec", "Settings", "Controller"].map(Shape::of_record);
            Schema { fleet, team, spec, settings, controller }
        });
        &SCHEMA
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    /// Empty in the stored copy, as those of its fields are.
    #[serde(skip)]
    pub description: String,
    pub fields: IndexMap<String, Field, foldhash::fast::RandomState>,
    /// Wanted of the merged result, not of each layer.
    pub required: Vec<String>,
    pub policy: Policy,
    pub is_layer: bool,
    pub takes_expressions: bool,
}

impl Record {
    /// Without the package that Kubernetes' types have before it.
    pub fn short_name(&self) -> &str {
        self.name.rsplit_once('.').map_or(&self.name, |(_, name)| name)
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Field {
    pub shape: Shape,
    #[serde(skip)]
    pub description: String,
}

/// How a higher layer's value goes over a lower one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Policy {
    ByKey,
    /// By key, unless the higher one has another handler.
    ByHandler,
    Replace,
    /// Its items follow the lower one's, without equal repeats.
    Add,
}

impl Shape {
    pub(super) fn of_record(name: &str) -> Self {
        Self::Record(RecordRef { name: name.to_owned(), found: OnceLock::new() })
    }

    pub fn record(&self) -> Option<&'static Record> {
        match self {
            Self::Record(record) => record.get(),
            _ => None,
        }
    }

    pub fn is_settings(&self) -> bool {
        self.record().is_some_and(|record| record.is_layer)
    }

    /// Whether its values are filled in for each runner.
    pub fn takes_expressions(&self) -> bool {
        self.record().is_some_and(|record| record.takes_expressions)
    }

    /// Whether a single value may stand here.
    pub fn takes_scalar(&self) -> bool {
        !matches!(self, Self::List { .. } | Self::Map(_) | Self::Keyed(_) | Self::Record(_))
    }

    /// What stands under `key` here, if anything may.
    pub fn child(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Any => Some(self),
            Self::Map(value) => Some(value),
            Self::Keyed(keyed) => Some(&keyed.entry),
            _ => self.record()?.fields.get(key).map(|field| &field.shape),
        }
    }

    /// The same, and [`Self::Any`] where the schema has nothing.
    pub fn at(&self, key: &str) -> &Self {
        self.child(key).unwrap_or(&Self::Any)
    }

    pub fn dig(&self, keys: &[&str]) -> &Self {
        keys.iter().fold(self, |shape, key| shape.at(key))
    }

    pub fn policy(&self) -> Policy {
        match self {
            Self::List { adds: true, .. } => Policy::Add,
            Self::Any | Self::Map(_) | Self::Keyed(_) => Policy::ByKey,
            _ => self.record().map_or(Policy::Replace, |record| record.policy),
        }
    }

    /// Whether `higher` takes the place of `lower`, so that nothing of that is left.
    pub fn replaces(&self, lower: &Node, higher: &Node) -> bool {
        match self.policy() {
            Policy::Add => false,
            _ if !higher.is_map() => true,
            Policy::ByKey => false,
            Policy::ByHandler => HANDLERS.iter().any(|handler| higher.has(handler) && !lower.has(handler)),
            // An entry that holds only its key was written `{}`, which merges nothing.
            Policy::Replace => {
                !lower.is_map()
                    || higher.entries().len() > 1
                    || higher.keys().any(|key| key != "name" && key != "mountPath")
            }
        }
    }
}
