//! Parts of a text, written again on one line each. Unlike a tree, this keeps tags and the spelling of numbers.

use std::collections::HashMap;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::Node;
use super::write::{LONGEST_SIMPLE_KEY, write_quoted};

/// A whole text in flow style, with its aliases written out.
pub struct Flow {
    text: String,
    /// Where each node is in `text`, by its offset in the source.
    nodes: HashMap<usize, Range<usize>>,
}

impl Flow {
    /// `source` must have been parsed, which holds it to the limits on depth and aliases.
    pub fn of(source: &str) -> Self {
        let flow = Self { text: String::new(), nodes: HashMap::new() };
        let mut writer = Writer { events: Parser::new_from_str(source), flow, anchors: HashMap::new() };
        while let Some((event, offset)) = writer.next() {
            if event.is_node() {
                writer.node(&event, offset);
            }
        }
        writer.flow
    }

    /// The text of a document or of a list's item.
    pub fn text_of(&self, node: &Node) -> Option<&str> {
        self.text.get(self.nodes.get(&node.origin.span()?.range().start)?.clone())
    }
}

struct Writer<'a> {
    events: Parser<'a, StrInput<'a>>,
    flow: Flow,
    anchors: HashMap<usize, Range<usize>>,
}

impl<'a> Writer<'a> {
    fn next(&mut self) -> Option<(Event<'a>, usize)> {
        let (event, span) = self.events.next_event()?.ok()?;
        Some((event, span.byte_range().unwrap_or_default().start))
    }

    fn node(&mut self, event: &Event<'a>, offset: usize) {
        let text = &mut self.flow.text;
        let start = text.len();
        if let Some(tag) = event.tag() {
            text.extend([&*tag.original(), " "]);
        }
        match event {
            Event::Alias { anchor_id, .. } => {
                text.extend_from_within(self.anchors.get(anchor_id).cloned().unwrap_or_default());
            }
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if value.is_empty() => {
                text.push_str(if event.tag().is_some() { "\"\"" } else { "null" });
            }
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. } if stays_plain(value) => text.push_str(value),
            Event::Scalar { value, .. } => write_quoted(text, value),
            Event::SequenceStart { .. } => self.collection('[', ']'),
            _ => self.collection('{', '}'),
        }
        let written = start..self.flow.text.len();
        if let Some(anchor) = event.anchor_id() {
            self.anchors.insert(anchor, written.clone());
        }
        // A map may start where its first key does, and a list where its first item does. Maps are what is asked for.
        if matches!(event, Event::MappingStart { .. }) || !self.flow.nodes.contains_key(&offset) {
            self.flow.nodes.insert(offset, written);
        }
    }

    fn collection(&mut self, open: char, close: char) {
        self.flow.text.push(open);
        for position in 0.. {
            let Some((event, offset)) = self.next().filter(|(event, _)| event.is_node()) else { break };
            let is_value = open == '{' && position % 2 == 1;
            if position > 0 {
                self.flow.text.push_str(if is_value { ": " } else { ", " });
            }
            if open == '{' && !is_value && event.scalar().is_some_and(|(key, _)| key.len() > LONGEST_SIMPLE_KEY) {
                self.flow.text.push_str("? ");
            }
            self.node(&event, offset);
        }
        self.flow.text.push(close);
    }
}

/// One that cannot stand unquoted in flow style is text to every reader, so quotes do not change it.
fn stays_plain(scalar: &str) -> bool {
    !scalar.contains([',', '[', ']', '{', '}', '?', '\n']) && !scalar.starts_with(':')
}
