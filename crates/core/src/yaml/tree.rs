//! The tree. Clones share their children until one is changed, so inheriting a pod costs nothing.

use std::collections::BTreeMap;
use std::ops::Index;
use std::rc::Rc;

use smol_str::SmolStr;

use super::map::OrderedMap;
use crate::diagnostic::{Origin, Step};

pub type Map = OrderedMap<Node>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(SmolStr),
    /// An unquoted date, which kustomize would turn into a timestamp.
    Date(Rc<str>),
    List(Rc<Vec<Node>>),
    Map(Rc<Map>),
}

/// Two nodes are equal when their values are, wherever they were written and whatever their key order.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// Builds a tree from JSON-like text. An expression goes in parentheses; a null one is left out.
#[macro_export]
macro_rules! node {
    ({ $($key:tt: $value:tt),* $(,)? }) => {
        $crate::yaml::Node::map([$(($crate::yaml::node!(@key $key), $crate::yaml::node!($value))),*])
    };
    ([ $($item:tt),* $(,)? ]) => { $crate::yaml::Node::list([$($crate::yaml::node!($item)),*]) };
    (@key ($key:expr)) => { $crate::yaml::Key::new($key) };
    (@key $key:expr) => { $crate::yaml::Key::new_static($key) };
    (($value:expr)) => { $crate::yaml::Node::from($value) };
    ($value:expr) => { $crate::yaml::Node::from($value) };
}

impl Node {
    pub const ABSENT: &Self = &Self { value: Value::Null, origin: Origin::BUILT_IN };

    pub fn new(value: Value, origin: &Origin) -> Self {
        Self { value, origin: origin.clone() }
    }

    /// A map of the entries that are not null.
    pub fn map(entries: impl IntoIterator<Item = (SmolStr, Self)>) -> Self {
        let entries = entries.into_iter();
        let mut map = Map::with_capacity(entries.size_hint().0);
        for (key, node) in entries.filter(|(_, node)| !node.is_null()) {
            map.insert(key, node);
        }
        map.into()
    }

    /// A list of the items that are not null.
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Value::List(Rc::new(items.into_iter().filter(|item| !item.is_null()).collect())).into()
    }

    pub fn at(mut self, origin: &Origin) -> Self {
        self.origin = origin.clone();
        self
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_present(&self) -> bool {
        !self.is_null()
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// Null, or a collection with nothing in it.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::Null => true,
            Value::List(items) => items.is_empty(),
            Value::Map(map) => map.entries().is_empty(),
            _ => false,
        }
    }

    /// Empty, or the empty text.
    pub fn is_blank(&self) -> bool {
        self.is_empty() || self.as_str() == Some("")
    }

    /// Null in place of an empty collection, so that `node!` leaves it out.
    pub fn or_absent(self) -> Self {
        if self.is_empty() { Self::default() } else { self }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            Value::Date(date) => Some(date),
            _ => None,
        }
    }

    /// The text, or the empty string.
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// The text, unless it is empty, which Go does not tell from a field that is not set.
    pub fn stated(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    /// Text, an integer or a boolean, as text.
    pub fn to_text(&self) -> Option<SmolStr> {
        match &self.value {
            Value::Text(text) => Some(text.clone()),
            Value::Int(number) => Some(number.to_string().into()),
            Value::Bool(flag) => Some(flag.to_string().into()),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.value {
            Value::Int(number) => Some(number),
            _ => None,
        }
    }

    pub fn is_true(&self) -> bool {
        matches!(self.value, Value::Bool(true))
    }

    pub fn is_false(&self) -> bool {
        matches!(self.value, Value::Bool(false))
    }

    /// A list's items; none for anything else.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// A map's entries; none for anything else.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (&SmolStr, &Self)> + DoubleEndedIterator + Clone {
        let entries = match &self.value {
            Value::Map(map) => map.entries(),
            _ => &[],
        };
        entries.iter().map(|(key, node)| (key, node))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries().map(|(key, _)| key.as_str())
    }

    pub fn values(&self) -> impl Iterator<Item = &Self> {
        self.entries().map(|(_, node)| node)
    }

    /// A list's items or a map's values.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.values())
    }

    /// Visits this node, and then all that is below it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        for child in self.children() {
            child.walk(visit);
        }
    }

    /// Visits each node that is at `path`, in which `*` is each child.
    pub fn each_at<'a>(&'a self, path: &[&str], visit: &mut impl FnMut(&'a Self)) {
        match path.split_first() {
            _ if self.is_null() => {}
            None => visit(self),
            Some((&"*", rest)) => self.children().for_each(|child| child.each_at(rest, visit)),
            Some((key, rest)) => self[key].each_at(rest, visit),
        }
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Self> {
        match &self.value {
            Value::Map(map) => map.get(key),
            _ => None,
        }
    }

    pub fn has(&self, key: &str) -> bool {
        !self[key].is_null()
    }

    /// The node at the end of `keys`, or [`Self::ABSENT`].
    pub fn dig(&self, keys: &[&str]) -> &Self {
        keys.iter().fold(self, |node, key| &node[key])
    }

    /// The entries, to change; none if this is not a map.
    pub fn map_mut(&mut self) -> Option<&mut Map> {
        match &mut self.value {
            Value::Map(map) => Some(Rc::make_mut(map)),
            _ => None,
        }
    }

    /// A list's items, to change; none for anything else.
    pub fn items_mut(&mut self) -> &mut [Self] {
        match &mut self.value {
            Value::List(items) => Rc::make_mut(items).as_mut_slice(),
            _ => &mut [],
        }
    }

    /// A list's items or a map's values, to change.
    pub fn children_mut(&mut self) -> Vec<&mut Self> {
        match &mut self.value {
            Value::List(items) => Rc::make_mut(items).iter_mut().collect(),
            Value::Map(map) => Rc::make_mut(map).values_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// Visits each node that is at `path`, in which `*` is each item of a list.
    pub fn change(&mut self, path: &[&str], visit: &mut impl FnMut(&mut Self)) {
        match path.split_first() {
            None => visit(self),
            Some((&"*", rest)) => {
                for item in self.items_mut() {
                    item.change(rest, visit);
                }
            }
            Some((key, rest)) => {
                if let Some(child) = self.get_mut(key) {
                    child.change(rest, visit);
                }
            }
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        self.get(key)?;
        self.map_mut()?.get_mut(key)
    }

    /// Sets the value at the end of `keys`, making maps on the way. Null sets nothing.
    pub fn set(&mut self, keys: &[&str], value: impl Into<Self>) {
        let value = value.into();
        match keys.split_first() {
            _ if value.is_null() => {}
            None => *self = value,
            Some((key, rest)) => {
                if !self.is_map() {
                    self.value = Value::Map(Rc::default());
                }
                if let Some(map) = self.map_mut() {
                    map.slot(SmolStr::new(key)).set(rest, value);
                }
            }
        }
    }

    /// Takes out the value at the end of `keys`; null if there was none.
    pub fn remove(&mut self, keys: &[&str]) -> Self {
        let removed = match keys {
            [key] if self.get(key).is_some() => self.map_mut().and_then(|map| map.remove(key)),
            [key, rest @ ..] if !self.dig(keys).is_null() => self.get_mut(key).map(|child| child.remove(rest)),
            _ => None,
        };
        removed.unwrap_or_default()
    }

    /// The entries of `self` and then of `higher`, which win.
    pub fn overlaid(&self, higher: &Self) -> Self {
        match (self.is_empty(), higher.is_empty()) {
            (_, true) => self.clone(),
            (true, _) => higher.clone(),
            _ => Self::map(self.entries().chain(higher.entries()).map(|(key, node)| (key.clone(), node.clone()))),
        }
    }

    /// A map with the same keys, and the values that `change` gives. A null one is left out.
    pub fn mapped(&self, mut change: impl FnMut(&str, &Self) -> Self) -> Self {
        Self::map(self.entries().map(|(key, node)| (key.clone(), change(key, node)))).at(&self.origin)
    }

    /// A map of the entries that pass `test`.
    pub fn filtered(&self, test: impl Fn(&str, &Self) -> bool) -> Self {
        self.mapped(|key, node| test(key, node).then_some(node).into())
    }

    /// The tree without the null entries of its maps.
    pub fn without_nulls(&self) -> Self {
        if self.has_nulls() { self.mapped(|_, node| node.without_nulls()) } else { self.clone() }
    }

    fn has_nulls(&self) -> bool {
        self.values().any(|node| node.is_null() || node.has_nulls())
    }

    /// A deep copy whose paths start from `origin`. Spans stay.
    pub fn moved_to(&self, origin: Origin) -> Self {
        let child = |step, node: &Self| node.moved_to(origin.child(step, node.origin.span()));
        let value = match &self.value {
            Value::List(items) => {
                Value::List(Rc::new(items.iter().enumerate().map(|(at, item)| child(Step::Index(at), item)).collect()))
            }
            Value::Map(map) => Value::Map(Rc::new(
                map.entries().iter().map(|(key, node)| (key.clone(), child(Step::Key(key.clone()), node))).collect(),
            )),
            scalar => scalar.clone(),
        };
        Self { value, origin }
    }

    /// Roughly the bytes that this tree takes when written out: the measure of every blow-up limit.
    pub fn weight(&self) -> usize {
        const NODE: usize = 16;
        NODE + self.text().len()
            + self.items().iter().map(Self::weight).sum::<usize>()
            + self.entries().map(|(key, node)| key.len() + node.weight()).sum::<usize>()
    }
}

/// Never fails: a missing key gives [`Node::ABSENT`].
impl Index<&str> for Node {
    type Output = Self;

    #[inline]
    fn index(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(Self::ABSENT)
    }
}

macro_rules! conversions {
    ($($name:ident: $from:ty => $value:expr;)*) => {$(
        impl From<$from> for Node {
            fn from($name: $from) -> Self {
                Self { value: $value, origin: Origin::BUILT_IN }
            }
        }
    )*};
}

conversions! {
    value: Value => value;
    flag: bool => Value::Bool(flag);
    number: i32 => Value::Int(number.into());
    number: u32 => Value::Int(number.into());
    number: i64 => Value::Int(number);
    text: &str => Value::Text(text.into());
    text: &String => Value::Text(text.into());
    text: String => Value::Text(text.into());
    map: Map => Value::Map(Rc::new(map));
    map: &BTreeMap<String, String> => Node::map(map.iter().map(|(key, text)| (key.into(), text.into()))).value;
}

impl From<&Node> for Node {
    fn from(node: &Self) -> Self {
        node.clone()
    }
}

impl<T: Into<Node>> From<Option<T>> for Node {
    fn from(value: Option<T>) -> Self {
        value.map(Into::into).unwrap_or_default()
    }
}

impl<T: Into<Node>> FromIterator<T> for Node {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::list(items.into_iter().map(Into::into))
    }
}
