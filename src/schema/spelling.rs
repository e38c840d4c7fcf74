//! Values that YAML reads as something other than what was written.

use super::shape::Shape;
use crate::diagnostic::{Diagnostic, kind};
use crate::yaml::Node;

/// For an integer that is not spelt as it will be printed. A host passes on only the number, so this needs the file.
pub(super) fn respelt_number(shape: &Shape, node: &Node) -> Option<Diagnostic> {
    let number = node.as_int()?.to_string();
    let place = node.origin.source()?.text()?.get(node.origin.span()?.range())?;
    let written = place.rsplit([' ', ':', '\t', '\n']).next().filter(|written| *written != number)?;
    let digits = written.trim_start_matches(['+', '-']);
    let is_octal = digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_mode = || {
        node.origin.path().0.last().and_then(|step| step.key()).is_some_and(|key| key.to_lowercase().ends_with("mode"))
    };
    let is_surprise = match shape {
        Shape::Text | Shape::Scalar => digits.starts_with(|c: char| c.is_ascii_digit()),
        _ => is_octal && digits.trim_start_matches('0').len() > 1 && !is_mode(),
    };
    is_surprise.then(|| {
        let help = "put it in quotes to keep it as it is; for a number, write plain digits with no leading zero";
        kind::RESPELT_NUMBER.at(
            &node.origin,
            "YAML reads this as a number, and prints it otherwise: `0022` becomes 18",
            help,
        )
    })
}

/// For a null among text values, such as labels or variables.
pub(super) fn empty_value(key: &str, node: &Node) -> Option<Diagnostic> {
    let help = "write `\"\"` for an empty value, or delete this line";
    node.is_null().then(|| kind::EMPTY_VALUE.at(&node.origin, format!("`{key}` has no value, so it is left out"), help))
}
