//! Checks a partial tree against the schema and brings it to one form.

use std::rc::Rc;

use smol_str::SmolStr;

use super::shape::{Keyed, Shape};
use super::{hints, scalar, spelling};
use crate::api::expression::{self, Piece, Reference};
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind};
use crate::yaml::{Map, Node, Value};

/// `node` with scalars converted, short forms written out, keyed lists made maps, and maps sorted by key.
///
/// What is wrong is reported and left out, so that the rest can still be checked. Nulls in maps stay, since
/// whether one is a mistake depends on the layers beneath it.
pub fn read(shape: &Shape, node: &Node, diagnostics: &mut Diagnostics) -> Result<Node, Reported> {
    Reader { diagnostics, expressions: Expressions::Text }.read(shape, node)
}

/// The same for what a user wrote. Within Settings and accounts, a value with an expression stays as it is until it is filled in.
pub fn read_document(shape: &Shape, node: &Node, diagnostics: &mut Diagnostics) -> Result<Node, Reported> {
    Reader { diagnostics, expressions: Expressions::Refused("outside a layer of Settings or a service account") }
        .read(shape, node)
}

#[derive(Clone, Copy, PartialEq)]
enum Expressions {
    Text,
    /// With the place, for the message.
    Refused(&'static str),
    Kept,
}

struct Reader<'a> {
    diagnostics: &'a mut Diagnostics,
    expressions: Expressions,
}

impl Reader<'_> {
    fn read(&mut self, shape: &Shape, node: &Node) -> Result<Node, Reported> {
        let value = match (shape, &node.value) {
            (_, Value::Null) => Value::Null,
            (Shape::List { item, .. }, Value::List(items)) => self.list(item, items),
            (Shape::Any, Value::List(items)) => self.list(shape, items),
            (Shape::Keyed(keyed), Value::List(items)) => self.keyed_list(keyed, items),
            (Shape::Keyed(keyed), Value::Map(_)) => self.keyed_map(keyed, node),
            (Shape::Map(_) | Shape::Record(_) | Shape::Any, Value::Map(_)) => self.map(shape, node),
            _ => {
                self.judge(|| spelling::respelt_number(shape, node));
                self.diagnostics.require(scalar(shape, node, self.expressions))?
            }
        };
        Ok(Node::new(value, &node.origin))
    }

    /// Only of what a user wrote for us.
    fn judge(&mut self, finding: impl FnOnce() -> Option<Diagnostic>) {
        if self.expressions != Expressions::Text {
            self.diagnostics.extend(finding());
        }
    }

    fn list(&mut self, shape: &Shape, items: &[Node]) -> Value {
        let items = items.iter().filter_map(|item| self.read(shape, item).ok());
        Node::list(items.map(|item| item.without_nulls())).value
    }

    fn map(&mut self, shape: &Shape, node: &Node) -> Value {
        let mut map = Map::with_capacity(node.entries().len());
        for (key, value) in node.entries() {
            let Ok(key) = self.key(key, &value.origin) else { continue };
            if matches!(shape, Shape::Map(inner) if matches!(**inner, Shape::Text | Shape::Scalar | Shape::Quantity)) {
                self.judge(|| spelling::empty_value(&key, value));
            }
            let expressions = match key.as_str() {
                _ if self.expressions == Expressions::Text || !shape.takes_expressions() => self.expressions,
                "extends" => Expressions::Refused("in `extends`"),
                "unset" => Expressions::Refused("in `unset`"),
                _ => Expressions::Kept,
            };
            let mut reader = Reader { diagnostics: self.diagnostics, expressions };
            match shape.child(&key) {
                Some(shape) => {
                    if let Ok(value) = reader.read(shape, value) {
                        map.insert(key, value);
                    }
                }
                None if self.diagnostics.is_full() => {}
                None => self.diagnostics.push(hints::unknown_field(shape, &key, value)),
            }
        }
        map.sort_keys();
        Value::Map(Rc::new(map))
    }

    fn key(&mut self, key: &SmolStr, origin: &Origin) -> Result<SmolStr, Reported> {
        if self.expressions == Expressions::Text || !expression::is_template(key) {
            return Ok(key.clone());
        }
        self.diagnostics.require(literal(key, "in a key, or in a name that acts as one", origin))
    }

    fn keyed_map(&mut self, keyed: &Keyed, node: &Node) -> Value {
        let mut entries = Map::with_capacity(node.entries().len());
        for (key, written) in node.entries() {
            if keyed.short_form.is_some() {
                self.judge(|| spelling::empty_value(key, written));
            }
            let mut entry = written.clone();
            if let Some(field) = &keyed.short_form
                && !written.is_map()
                && written.is_present()
            {
                entry = Node::map([(field.into(), entry)]).at(&written.origin);
            }
            let own_key = &entry[&keyed.key];
            if own_key.is_present() && keyed.canonical(&own_key.to_text().unwrap_or_default()) != keyed.canonical(key) {
                let message = format!("`{}` differs from the entry's key `{key}`", keyed.key);
                self.diagnostics.push(kind::INVALID_VALUE.at(&own_key.origin, message, "remove it: the key says it"));
            }
            self.add(keyed, key, &entry, &mut entries);
        }
        entries.sort_keys();
        Value::Map(Rc::new(entries))
    }

    fn keyed_list(&mut self, keyed: &Keyed, items: &[Node]) -> Value {
        let mut entries = Map::default();
        for item in items.iter().filter(|item| item.is_present()) {
            match item[&keyed.key].to_text() {
                Some(key) => self.add(keyed, &key, item, &mut entries),
                None => self.diagnostics.push(kind::MISSING_FIELD.at(
                    &item.origin,
                    format!("this entry has no `{}`", keyed.key),
                    format!("add `{0}`, or write the collection as a map keyed by {0}", keyed.key),
                )),
            }
        }
        Value::Map(Rc::new(entries))
    }

    fn add(&mut self, keyed: &Keyed, key: &str, written: &Node, entries: &mut Map) {
        let origin = written[&keyed.key].origin.or(&written.origin);
        let Ok(key) = self.key(&keyed.canonical(key).into(), origin) else { return };
        let Ok(mut entry) = self.read(&keyed.entry, written) else { return };
        if entry.is_present() {
            entry.set(&[&keyed.key], Node::new(Value::Text(key.clone()), origin));
        }
        if entries.insert(key.clone(), entry).is_some() {
            let message = format!("two entries have the {} `{key}`", keyed.key);
            self.diagnostics.push(kind::DUPLICATE_KEY.at(&written.origin, message, "keep one, or merge the two"));
        }
    }
}

fn scalar(shape: &Shape, node: &Node, expressions: Expressions) -> Result<Value, Diagnostic> {
    let is_template = || shape.takes_scalar() && expression::is_template(node.text());
    match expressions {
        Expressions::Refused(place) if is_template() => {
            let text = literal(node.text(), place, &node.origin)?;
            scalar::convert(shape, &Node::new(Value::Text(text), &node.origin))
        }
        Expressions::Kept if is_template() => {
            for piece in expression::pieces(node.text()) {
                if let Piece::Expression(name) = piece {
                    Reference::parse(name, &node.origin)?;
                }
            }
            Ok(node.value.clone())
        }
        _ => scalar::convert(shape, node),
    }
}

fn literal(text: &str, place: &str, origin: &Origin) -> Result<SmolStr, Diagnostic> {
    expression::literal(text).map(SmolStr::from).ok_or_else(|| {
        let help = "write it out; to keep `<< ... >>` as text, put a backslash before it";
        kind::MISPLACED_EXPRESSION.at(origin, format!("an expression cannot stand {place}"), help)
    })
}
