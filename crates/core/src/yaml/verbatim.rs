//! The source text of a list's items, so that they can be passed on with their comments and quoting.

use std::cell::LazyCell;

use super::{Dialect, Document, Flow, Node, parse};
use crate::diagnostic::{Diagnostics, Source};

/// The text of each item of `list`, as an item of a list that starts in the first column.
pub fn verbatim_items(text: &str, document: &Document, list: &Node) -> Vec<Option<String>> {
    let flow = LazyCell::new(|| Flow::of(text));
    let or_on_one_line =
        |(lines, item): (Option<String>, _)| lines.or_else(|| Some(format!("- {}\n", flow.text_of(item)?)));
    lines_of_items(text, document, list).into_iter().zip(list.items()).map(or_on_one_line).collect()
}

/// An item has none if its lines cannot stand alone: the list is in flow style, or the item uses another's anchor.
fn lines_of_items(text: &str, document: &Document, list: &Node) -> Vec<Option<String>> {
    let Some((column, bounds)) = boundaries(text, list) else { return vec![None; list.items().len()] };
    let item = |bounds: &[usize]| {
        let range = *bounds.first()?..*bounds.last()?;
        let first_alias = document.aliases.partition_point(|(alias, _)| *alias < range.start);
        let mut aliases = document.aliases.iter().skip(first_alias).take_while(|(alias, _)| *alias < range.end);
        if !aliases.all(|(_, anchor)| range.contains(anchor)) {
            return None;
        }
        let lines = text.get(range)?.split_inclusive('\n');
        let moved: String = lines.map(|line| &line[indent(line).min(column)..]).collect();
        // A missing final line break may be part of a block scalar's value.
        moved.ends_with('\n').then_some(moved)
    };
    let mut texts: Vec<_> = bounds.windows(2).map(item).collect();
    // Each item ends where the next starts. The last one ends at a guess, which reading it back confirms.
    if let Some((text, item)) = texts.last_mut().zip(list.items().last()) {
        text.take_if(|text| !reads_as(text, item));
    }
    texts
}

fn reads_as(text: &str, item: &Node) -> bool {
    let documents =
        parse(&Source::named(""), text, Dialect::Kustomize, &mut Diagnostics::default()).unwrap_or_default();
    documents.first().is_some_and(|document| document.root.items() == std::slice::from_ref(item))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// The column of the dashes, and the offset at which each item starts and the last one ends.
fn boundaries(text: &str, list: &Node) -> Option<(usize, Vec<usize>)> {
    let key = list.origin.span()?.range();
    let mut offset = key.end + text.get(key.end..)?.find('\n')? + 1;
    let mut column = None;
    let mut bounds = Vec::new();
    let mut comments_from = None;
    for line in text.get(offset..)?.split_inclusive('\n') {
        let content = line.trim();
        let is_dash = content == "-" || content.starts_with("- ");
        if content.is_empty() {
            // A blank line belongs to whatever it follows.
        } else if column.is_some_and(|column| indent(line) > column) {
            comments_from = None;
        } else if content.starts_with('#') {
            comments_from.get_or_insert(offset);
        } else if is_dash && indent(line) == *column.get_or_insert(indent(line)) {
            bounds.push(comments_from.take().unwrap_or(offset));
        } else {
            break;
        }
        offset += line.len();
    }
    bounds.push(offset);
    // The parser forgives some badly indented text. Trust the lines only where they agree with it.
    let holds = |(item, bounds): (&Node, &[usize])| {
        let range = bounds.first().copied().unwrap_or(0)..bounds.last().copied().unwrap_or(0);
        let last = item.values().last().unwrap_or(item);
        [item, last].iter().all(|node| node.origin.span().is_some_and(|span| range.contains(&span.range().start)))
    };
    let agrees = bounds.len() == list.items().len() + 1 && list.items().iter().zip(bounds.windows(2)).all(holds);
    agrees.then_some((column?, bounds))
}
