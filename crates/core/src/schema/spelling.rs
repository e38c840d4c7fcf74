//! Values that YAML reads as something other than what was written.

use super::shape::Shape;
use crate::diagnostic::{Diagnostic, kind};
use crate::yaml::{Node, Value};

/// For a number that is not what was written, or may not be.
pub(super) fn respelt_number(shape: &Shape, node: &Node) -> Option<Diagnostic> {
    let printed = match (shape, &node.value) {
        // A host passes on only the number, so no spelling can be trusted here.
        (Shape::Text, Value::Int(_)) => return Some(number_as_text(node)),
        (Shape::Text | Shape::Scalar, Value::Bool(flag)) => flag.to_string(),
        (_, Value::Int(number)) => number.to_string(),
        (Shape::Any, Value::Float(number)) => number.to_string(),
        _ => return None,
    };
    let place = node.origin.source()?.text()?.get(node.origin.span()?.range())?;
    let written = place.rsplit([' ', ':', '\t', '\n']).next().filter(|written| *written != printed)?;
    let digits = written.trim_start_matches(['+', '-']);
    let is_octal = digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_mode = || {
        node.origin.path().0.last().and_then(|step| step.key()).is_some_and(|key| key.to_lowercase().ends_with("mode"))
    };
    // What an alias stands for is judged at its anchor.
    let is_surprise = match shape {
        Shape::Text | Shape::Scalar => {
            digits.starts_with(|c: char| c.is_ascii_digit()) || written.eq_ignore_ascii_case(&printed)
        }
        Shape::Any => digits.starts_with(|c: char| c.is_ascii_digit()) && !is_mode(),
        _ => is_octal && digits.trim_start_matches('0').len() > 1 && !is_mode(),
    };
    let help = "put it in quotes to keep it as it is; for a number, write plain digits with no leading zero";
    is_surprise.then(|| kind::RESPELT_NUMBER.at(&node.origin, "YAML reads this as another value than is written", help))
}

/// For an unquoted number in a field that holds text.
fn number_as_text(node: &Node) -> Diagnostic {
    let message = "expected text, found a number, which may not be what was written: `0022` arrives as 18";
    kind::RESPELT_NUMBER.at(&node.origin, message, "put it in quotes")
}

/// For a null among text values, such as labels or variables.
pub(super) fn empty_value(key: &str, node: &Node) -> Option<Diagnostic> {
    let help = "write `\"\"` for an empty value, or delete this line";
    node.is_null().then(|| kind::EMPTY_VALUE.at(&node.origin, format!("`{key}` has no value, so it is left out"), help))
}
