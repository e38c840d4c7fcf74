//! The schema in the form that reading and merging walk: what each place holds, and how layers combine there.

use std::fmt;
use std::sync::{LazyLock, OnceLock};

use indexmap::IndexMap;

use crate::yaml::Node;

/// What a probe or hook does: exactly one of these.
pub const HANDLERS: [&str; 5] = ["exec", "grpc", "httpGet", "sleep", "tcpSocket"];

#[derive(Debug)]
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
#[derive(Debug)]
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

pub type LazyShape = LazyLock<Shape, Box<dyn FnOnce() -> Shape + Send>>;

#[derive(Clone, Copy)]
pub enum RecordRef {
    /// A record may hold itself, and so is set only once all have their places.
    Compiled(&'static OnceLock<Record>),
    Deferred(&'static LazyShape),
}

impl RecordRef {
    fn get(self) -> Option<&'static Record> {
        match self {
            Self::Compiled(record) => record.get(),
            Self::Deferred(shape) => shape.record(),
        }
    }
}

impl fmt::Debug for RecordRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().map(|record| &record.name).fmt(f)
    }
}

#[derive(Debug)]
pub struct Record {
    pub name: String,
    pub description: String,
    pub fields: IndexMap<String, Field, foldhash::fast::RandomState>,
    /// Wanted of the merged result, not of each layer.
    pub required: Vec<String>,
    pub policy: Policy,
}

impl Record {
    /// Without the package that Kubernetes' types have before it.
    pub fn short_name(&self) -> &str {
        self.name.rsplit_once('.').map_or(&self.name, |(_, name)| name)
    }
}

#[derive(Debug)]
pub struct Field {
    pub shape: Shape,
    pub description: String,
}

/// How a higher layer's value goes over a lower one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    ByKey,
    /// By key, unless the higher one has another handler.
    ByHandler,
    Replace,
    /// Its items follow the lower one's, without equal repeats.
    Add,
}

impl Shape {
    pub fn record(&self) -> Option<&'static Record> {
        match self {
            Self::Record(record) => record.get(),
            _ => None,
        }
    }

    pub fn is_settings(&self) -> bool {
        self.record().is_some_and(|record| record.name == "Settings")
    }

    /// Whether its values are filled in for each runner.
    pub fn takes_expressions(&self) -> bool {
        self.record().is_some_and(|record| record.name == "Settings" || record.name == "Account")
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
