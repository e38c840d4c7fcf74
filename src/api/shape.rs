//! The schema in the form that reading and merging walk: what each place holds, and how layers combine there.

use std::sync::LazyLock;

use indexmap::IndexMap;

#[derive(Debug)]
pub enum Shape {
    Any,
    Text,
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
    Record(RecordId),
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

#[derive(Clone, Copy, Debug)]
pub struct RecordId(pub(super) usize);

#[derive(Debug)]
pub struct Record {
    pub name: String,
    pub description: String,
    pub fields: IndexMap<String, Field, foldhash::fast::RandomState>,
    /// Wanted of the merged result, not of each layer.
    pub required: Vec<String>,
    pub merge: Merge,
}

#[derive(Debug)]
pub struct Field {
    pub shape: Shape,
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    ByField,
    Whole,
    /// By field, unless the higher layer has another handler.
    ByHandler,
}

pub struct Schema {
    pub fleet: Shape,
    pub settings: Shape,
    pub controller: Shape,
    pub records: Vec<Record>,
}

impl Schema {
    pub fn get() -> &'static Self {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(super::compile::compile);
        &SCHEMA
    }
}

impl Shape {
    pub fn record(&self) -> Option<&'static Record> {
        match self {
            Self::Record(RecordId(index)) => Schema::get().records.get(*index),
            _ => None,
        }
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

    /// Whether a higher layer's value here replaces the lower one's, whatever they hold.
    pub fn replaces(&self) -> bool {
        self.record().is_some_and(|record| record.merge == Merge::Whole)
    }
}
