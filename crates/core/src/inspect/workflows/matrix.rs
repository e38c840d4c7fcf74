//! A job's matrix, and the expressions that read it.

use crate::yaml::Node;

/// GitHub's own limit on the jobs of a matrix.
const MOST_JOBS: usize = 256;
/// No list of labels weighs more. Expressions multiply what they name, and each takes a level of the stack.
const HEAVIEST: usize = 2048;

/// The combinations of a matrix. A key whose values are not literal is in none, so that what uses it is not judged.
pub(super) fn rows(matrix: &Node) -> Vec<Node> {
    let is_axis = |(key, values): &(&smol_str::SmolStr, &Node)| {
        !matches!(key.as_str(), "include" | "exclude") && !values.items().is_empty()
    };
    let mut rows = vec![Node::map([])];
    for (key, values) in matrix.entries().filter(is_axis) {
        let with = |row: &Node, value: &Node| row.overlaid(&Node::map([(key.clone(), value.clone())]));
        rows =
            rows.iter().flat_map(|row| values.items().iter().map(|value| with(row, value))).take(MOST_JOBS).collect();
    }
    rows.retain(|row| !matrix["exclude"].items().iter().any(|excluded| is_part_of(excluded, row)));
    let originals = if matrix.entries().any(|entry| is_axis(&entry)) { rows.len() } else { 0 };
    if originals == 0 && !matrix["include"].items().is_empty() {
        rows.clear();
    }
    for included in matrix["include"].items().iter().take(MOST_JOBS) {
        // It adds to each row whose own values it leaves as they are, and else is a row by itself.
        let fits =
            |row: &&mut Node| included.entries().all(|(key, value)| !matrix[key].is_list() || row[key] == *value);
        let fitting = rows.iter_mut().take(originals).filter(fits).map(|row| *row = row.overlaid(included)).count();
        if fitting == 0 {
            rows.push(included.clone());
        }
    }
    rows
}

/// `exclude` may give only some keys of a value that is a map.
fn is_part_of(part: &Node, whole: &Node) -> bool {
    if part.is_map() { part.entries().all(|(key, value)| is_part_of(value, &whole[key])) } else { part == whole }
}

/// `node` with each `${{ matrix.key }}` filled in from `row`; `None` if it has any other expression.
pub(super) fn filled(node: &Node, row: &Node) -> Option<Node> {
    if node.weight() > HEAVIEST {
        return None;
    }
    if node.is_list() {
        let items = node.items().iter().map(|item| filled(item, row)).collect::<Option<Vec<_>>>()?;
        return Some(
            items
                .iter()
                .flat_map(|item| if item.is_list() { item.items() } else { std::slice::from_ref(item) })
                .collect(),
        );
    }
    if node.is_map() {
        return Some(Node::map(
            node.entries().map(|(key, value)| Some((key.clone(), filled(value, row)?))).collect::<Option<Vec<_>>>()?,
        ));
    }
    let Some((before, rest)) = node.text().split_once("${{") else { return Some(node.clone()) };
    let (expression, after) = rest.split_once("}}")?;
    let value = row.dig(&expression.trim().strip_prefix("matrix.")?.split('.').collect::<Vec<_>>());
    if before.is_empty() && after.trim().is_empty() && value.is_present() {
        return filled(value, Node::ABSENT);
    }
    let text = filled(value, Node::ABSENT)?.to_text()?;
    Some(format!("{before}{text}{}", filled(&after.into(), row)?.to_text()?).into())
}
