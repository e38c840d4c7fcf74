//! One scalar against its shape. No message here quotes text, which could be a credential.

use super::hints;
use super::shape::Shape;
use crate::api::Amount;
use crate::diagnostic::{Diagnostic, kind, nearest, one_of};
use crate::yaml::{Node, Value, yaml_1_1_flag};

/// The value that `node` has where `shape` is wanted.
pub fn convert(shape: &Shape, node: &Node) -> Result<Value, Diagnostic> {
    match (shape, &node.value) {
        (Shape::Text | Shape::Scalar | Shape::IntOrText | Shape::Any, Value::Date(date)) => Err(kind::WRONG_TYPE.at(
            &node.origin,
            "an unquoted date is not text: kustomize turns it into a timestamp",
            format!("put it in quotes: \"{date}\""),
        )),
        (Shape::Text | Shape::Scalar, Value::Float(_)) => Err(kind::WRONG_TYPE.at(
            &node.origin,
            "expected text, found a float, which may not be what was written: `1.10` arrives as 1.1",
            "put it in quotes",
        )),
        (Shape::Any | Shape::Number, Value::Float(number)) if number.is_finite() => {
            Ok(whole(*number).map_or(Value::Float(*number), Value::Int))
        }
        (Shape::Any | Shape::Scalar, Value::Text(_) | Value::Bool(_) | Value::Int(_))
        | (Shape::Number, Value::Int(_)) => Ok(node.value.clone()),
        (Shape::Number, Value::Text(text)) => match text.parse() {
            Ok(number) => convert(shape, &Node::new(Value::Float(number), &node.origin)),
            Err(_) => Err(mismatch(shape, node)),
        },
        (Shape::Date, Value::Date(_) | Value::Text(_)) => Ok(Value::Text(date(node.text()).into())),
        (Shape::Text, _) => node.to_text().map(Value::Text).ok_or_else(|| mismatch(shape, node)),
        (Shape::IntOrText, Value::Text(_)) => Ok(node.value.clone()),
        (Shape::IntOrText, _) => integer(shape, node, i32::MIN.into(), i32::MAX.into()),
        (Shape::Integer { min, max }, _) => integer(shape, node, *min, *max),
        (Shape::Flag, Value::Bool(_)) => Ok(node.value.clone()),
        (Shape::Flag, _) => yaml_1_1_flag(node.text()).map(Value::Bool).ok_or_else(|| mismatch(shape, node)),
        (Shape::Choice(values), _) if !node.is_map() && !node.is_list() => choice(values, node),
        (Shape::Quantity, Value::Int(number)) => quantity(&number.to_string(), node),
        (Shape::Quantity, Value::Float(number)) => quantity(&number.to_string(), node),
        (Shape::Quantity, Value::Text(text)) => quantity(text, node),
        _ => Err(mismatch(shape, node)),
    }
}

/// Through kustomize a bare `2027-5-1` arrives as `2027-05-01T00:00:00Z`, so both get one spelling.
fn date(text: &str) -> String {
    let day = jiff::civil::Date::strptime("%Y-%m-%d", text.strip_suffix("T00:00:00Z").unwrap_or(text));
    day.ok().filter(|day| day.year() >= 1000).map_or_else(|| text.to_owned(), |day| day.to_string())
}

/// Through kustomize `4.0` arrives as 4, so it is 4 here too.
fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() < 1e15).then_some(number as i64)
}

fn integer(shape: &Shape, node: &Node, min: i64, max: i64) -> Result<Value, Diagnostic> {
    let number = match &node.value {
        Value::Int(number) => Some(*number),
        Value::Float(number) => whole(*number),
        // A quoted `0644` could be meant as either base.
        Value::Text(text) if text == "0" || !text.starts_with('0') => text.parse().ok(),
        _ => None,
    };
    match number {
        Some(number) if (min..=max).contains(&number) => Ok(Value::Int(number)),
        Some(number) => Err(kind::INVALID_VALUE.at(
            &node.origin,
            format!("{number} is out of range"),
            format!("write a whole number from {min} to {max}"),
        )),
        None => Err(mismatch(shape, node)),
    }
}

fn choice(values: &[String], node: &Node) -> Result<Value, Diagnostic> {
    if values.iter().any(|value| Some(value.as_str()) == node.as_str()) {
        return Ok(node.value.clone());
    }
    let named = || values.iter().map(String::as_str).filter(|value| !value.is_empty());
    let help = match nearest(node.text(), named()) {
        Some(value) => format!("did you mean `{value}`?"),
        None => format!("write {}", one_of(named())),
    };
    Err(kind::INVALID_VALUE.at(&node.origin, format!("expected {}", one_of(named())), help))
}

fn quantity(text: &str, node: &Node) -> Result<Value, Diagnostic> {
    if Amount::parse(text).is_some() {
        return Ok(Value::Text(text.into()));
    }
    let (message, help) = match Amount::respell(text) {
        Some(respelt) => (format!("`{text}` is not a Kubernetes quantity"), format!("did you mean `{respelt}`?")),
        None => ("this is not a Kubernetes quantity".into(), "write an amount such as `2`, `500m` or `4Gi`".into()),
    };
    Err(kind::INVALID_QUANTITY.at(&node.origin, message, help))
}

pub(super) fn mismatch(shape: &Shape, node: &Node) -> Diagnostic {
    let found = match node.value {
        Value::Null => "nothing",
        Value::Bool(_) => "a boolean",
        Value::Int(_) => "an integer",
        Value::Float(_) => "a float",
        Value::Text(_) | Value::Date(_) => "text",
        Value::List(_) => "a list",
        Value::Map(_) => "a map",
    };
    let (wanted, example) = match shape {
        Shape::Text | Shape::Scalar | Shape::Choice(_) => {
            ("text", "write a single value, in quotes if it starts with `{` or `[`")
        }
        Shape::Date => ("a date", "write one like `2027-05-01`"),
        Shape::Quantity => ("a quantity", "write an amount such as `2`, `500m` or `4Gi`"),
        Shape::Integer { .. } | Shape::IntOrText => ("a whole number", "write digits only, without quotes"),
        Shape::Number | Shape::Any => ("a finite number", "write a number such as `0.5`"),
        Shape::Flag => ("a boolean", "write `true` or `false`"),
        Shape::List { .. } => ("a list", "write `[first, second]`, with the brackets even for one item"),
        Shape::Keyed(_) => ("a map or a list", "write `name: {...}` for each entry"),
        Shape::Map(_) | Shape::Record(_) => ("a map", "write `key: value` pairs, or `{}` for none"),
    };
    let help = hints::for_shape(node).unwrap_or(example);
    kind::WRONG_TYPE
        .at(&node.origin, format!("expected {wanted}, found {found}"), help)
        .meaning(node.origin.path().keys().last().copied())
}
