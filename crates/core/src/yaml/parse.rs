//! Parser events to trees, with anchors and merge keys expanded, within fixed limits.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};
use smol_str::SmolStr;

use super::scalar::{self, Dialect};
use super::{Map, Node, Value, decode};
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Source, Step, kind};

const MAX_DEPTH: usize = 128;
/// Keys count too.
const MAX_NODES: usize = 2_000_000;
/// In [`Node::weight`], over all aliases of one input.
const MAX_ALIASED_WEIGHT: usize = 8 << 20;

const WELL_KNOWN_TAGS: &[&str] = &[
    "!!binary",
    "!!timestamp",
    "!!set",
    "!env",
    "!ENV",
    "!include",
    "!Ref",
    "!reference",
    "!secret",
    "!Sub",
    "!vault",
];

pub struct Document {
    pub root: Node,
    /// The offset of each alias, and of the node that it copies.
    pub(super) aliases: Vec<(usize, usize)>,
    pub has_merge_key: bool,
}

/// The documents of a user's file, less the empty ones; nothing if it is not YAML.
pub fn parse_file(name: &str, bytes: &[u8], dialect: Dialect, diagnostics: &mut Diagnostics) -> Option<Vec<Node>> {
    let text = diagnostics.ok(decode(name, bytes))?;
    let documents = parse(&Source::file(name, text.clone()), &text, dialect, diagnostics)?;
    Some(documents.into_iter().map(|document| document.root).collect())
}

pub fn parse(
    source: &Rc<Source>,
    text: &str,
    dialect: Dialect,
    diagnostics: &mut Diagnostics,
) -> Option<Vec<Document>> {
    if has_too_many_nodes(text) {
        let message = "the input has more keys and values than the limit of 2,000,000";
        diagnostics.push(kind::LIMIT.at(&Origin::root(source, None), message, "split it into several runs"));
        return None;
    }
    let mut builder = Builder {
        events: Parser::new_from_str(text),
        text,
        source,
        dialect,
        diagnostics,
        anchors: HashMap::new(),
        aliases: Vec::new(),
        aliased_weight: 0,
        has_merge_key: false,
    };
    let documents = builder.documents();
    diagnostics.ok(documents)
}

/// Counts without building, which takes little memory; and only if there is enough punctuation for that many.
fn has_too_many_nodes(text: &str) -> bool {
    // Each of these brings at most a key and a value.
    let separators = text.bytes().filter(|byte| matches!(byte, b':' | b',' | b'-' | b'[' | b'{' | b'?')).count();
    let mut nodes = Parser::new_from_str(text).map_while(Result::ok).filter(|(event, _)| event.is_node());
    2 * separators > MAX_NODES && nodes.nth(MAX_NODES).is_some()
}

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    text: &'a str,
    source: &'a Rc<Source>,
    dialect: Dialect,
    diagnostics: &'a mut Diagnostics,
    anchors: HashMap<usize, (Node, usize)>,
    aliases: Vec<(usize, usize)>,
    aliased_weight: usize,
    has_merge_key: bool,
}

type Spanned<'a> = (Event<'a>, Range<usize>);

impl<'a> Builder<'a> {
    fn documents(&mut self) -> Result<Vec<Document>, Diagnostic> {
        let mut documents = Vec::new();
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(documents),
                (event, span) if event.is_node() => {
                    let root = self.node((event, span.clone()), self.place(span), 1)?;
                    let aliases = std::mem::take(&mut self.aliases);
                    if root.is_present() {
                        documents.push(Document {
                            root,
                            aliases,
                            has_merge_key: std::mem::take(&mut self.has_merge_key),
                        });
                    }
                }
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<Spanned<'a>, Diagnostic> {
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, span.byte_range().unwrap_or_default())),
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => Err(kind::SYNTAX.at(&self.place(0..0), "the text ends early", "complete the document")),
        }
    }

    fn place(&self, span: Range<usize>) -> Origin {
        Origin::root(self.source, Some(span.into()))
    }

    fn node(&mut self, (event, span): Spanned<'a>, origin: Origin, depth: usize) -> Result<Node, Diagnostic> {
        let anchor = event.anchor_id();
        if let Some(tag) = event.tag().filter(|tag| !is_plain_data(tag)) {
            // Any other may be a password that starts with `!`.
            let tag = tag.original();
            let is_known = WELL_KNOWN_TAGS.contains(&&*tag);
            let message = if is_known {
                format!("the tag `{tag}` is not supported")
            } else {
                "a tag is not supported".to_owned()
            };
            self.diagnostics.push(kind::SYNTAX.at(&origin, message, "remove it, or quote text that starts with `!`"));
        }
        let value = match event {
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, span, origin, depth),
            Event::Scalar { value, style, tag, .. } => {
                let is_text = tag.map_or(!is_plain(style), |tag| tag.is_yaml_core_schema_tag("str"));
                if is_text { Value::Text(value.into()) } else { scalar::resolve(&value, self.dialect) }
            }
            _ if depth > MAX_DEPTH => return Err(too_deep(&self.place(span))),
            Event::SequenceStart { .. } => self.list(&origin, depth)?,
            _ => self.map(&origin, depth)?,
        };
        let node = Node { value, origin };
        if let Some(id) = anchor {
            self.anchors.insert(id, (node.clone(), span.start));
        }
        Ok(node)
    }

    fn alias(&mut self, id: usize, span: Range<usize>, origin: Origin, depth: usize) -> Result<Node, Diagnostic> {
        let Some((anchored, start)) = self.anchors.get(&id) else {
            return Err(kind::SYNTAX.at(&origin, "an alias refers to the value that holds it", "remove the alias"));
        };
        self.aliased_weight += anchored.weight();
        if self.aliased_weight > MAX_ALIASED_WEIGHT {
            let message = "aliases expand to more than the limit of 8 MiB";
            return Err(kind::LIMIT.at(&self.place(span), message, "share settings through `profiles` instead"));
        }
        if depth + height(anchored) > MAX_DEPTH + 1 {
            return Err(too_deep(&self.place(span)));
        }
        self.aliases.push((span.start, *start));
        Ok(anchored.moved_to(origin))
    }

    fn list(&mut self, origin: &Origin, depth: usize) -> Result<Value, Diagnostic> {
        let mut items = Vec::new();
        loop {
            let (event, span) = self.next()?;
            if !event.is_node() {
                items.shrink_to_fit();
                return Ok(Value::List(Rc::new(items)));
            }
            let origin = origin.child(Step::Index(items.len()), Some(span.clone().into()));
            items.push(self.node((event, span), origin, depth + 1)?);
        }
    }

    fn map(&mut self, origin: &Origin, depth: usize) -> Result<Value, Diagnostic> {
        let mut map = Map::with_capacity(1);
        let mut merged = Vec::new();
        while let Some((key, merges, key_span)) = self.key()? {
            let (event, span) = self.next()?;
            let marked = if event.scalar().is_some() { key_span.start..span.end.max(key_span.end) } else { key_span };
            let node =
                self.node((event, span), origin.child(Step::Key(key.clone()), Some(marked.into())), depth + 1)?;
            if merges {
                self.has_merge_key = true;
                merged.push(node);
            } else if map.insert(key, node.clone()).is_some() {
                self.repeated(&node.origin);
            }
        }
        for node in &merged {
            merge_into(&mut map, node, origin)?;
        }
        Ok(Value::Map(Rc::new(map)))
    }

    /// The next key, and whether it is `<<`; nothing at the end of the map.
    fn key(&mut self) -> Result<Option<(SmolStr, bool, Range<usize>)>, Diagnostic> {
        let (event, span) = self.next()?;
        let key = match &event {
            Event::Scalar { value, style, .. } => {
                let key = SmolStr::new(value);
                if let Some(id) = event.anchor_id() {
                    self.anchors.insert(id, (Value::Text(key.clone()).into(), span.start));
                }
                return Ok(Some((key, value == "<<" && is_plain(*style), span)));
            }
            Event::Alias { anchor_id, .. } => self.alias(*anchor_id, span.clone(), self.place(span.clone()), 1)?,
            _ if event.is_node() => Node::default(),
            _ => return Ok(None),
        };
        let help = "quote text that starts with `{` or `[`, such as `{{ template }}`";
        match key.as_str() {
            Some(key) => Ok(Some((key.into(), false, span))),
            None => Err(kind::SYNTAX.at(&self.place(span), "a key must be text", help)),
        }
    }

    fn repeated(&mut self, origin: &Origin) {
        let path = origin.path();
        let key = path.0.last().and_then(Step::key).unwrap_or_default();
        self.diagnostics.push(match self.dialect {
            Dialect::Kustomize => {
                kind::DUPLICATE_KEY.at(origin, format!("the key `{key}` is repeated"), "keep one, or merge the two")
            }
            Dialect::Helm => kind::VALUE_LEFT_OUT.at(
                origin,
                format!("the key `{key}` is repeated, and Helm used only this one"),
                "add what the earlier one said to the fleet, if you meant it",
            ),
        });
    }

    fn syntax_error(&self, error: &ScanError) -> Diagnostic {
        let at = error.marker().byte_offset().unwrap_or_default();
        if *error.kind() == ErrorKind::RecursionLimitExceeded {
            return too_deep(&self.place(at..at + 1));
        }
        // The parser may stop at the value before the tab, which it took to go on in the next line.
        let line_start = self.text.get(..at).and_then(|before| before.rfind('\n')).map_or(0, |newline| newline + 1);
        let mut offset = line_start;
        let lines = self.text.get(line_start..).unwrap_or_default().split_inclusive('\n');
        for (number, line) in (error.marker().line()..).zip(lines).take(2) {
            if line.trim_start_matches(' ').starts_with('\t') {
                let message = format!("line {number} is indented with a tab");
                return kind::SYNTAX.at(&self.place(offset..offset + 1), message, "YAML is indented with spaces");
            }
            offset += line.len();
        }
        let so_far = self.text.get(..offset).unwrap_or_default();
        if let Some(at) = so_far.find(":\u{a0}").map(|colon| colon + 1).or(so_far.find("\n\u{a0}").map(|line| line + 1))
        {
            let help = "text copied from a web page often has them; replace each with a space";
            return kind::SYNTAX.at(&self.place(at..at + 2), "this is a no-break space (U+00A0)", help);
        }
        let help = if self.text.get(at..).is_some_and(|rest| rest.starts_with("```")) {
            "remove the Markdown fence"
        } else {
            "check the indentation and brackets here and just above; quote text that holds `: ` or ` #`"
        };
        let message = format!("invalid YAML on line {}: {}", error.marker().line(), error.kind());
        kind::SYNTAX.at(&self.place(at..at + 1), message, help)
    }
}

fn is_plain(style: ScalarStyle) -> bool {
    matches!(style, ScalarStyle::Plain { .. })
}

fn is_plain_data(tag: &Tag) -> bool {
    matches!(tag.core_suffix(), Some("str" | "int" | "float" | "bool" | "null" | "map" | "seq"))
}

/// Applies `<<`: the map's own keys win, then those merged first.
fn merge_into(map: &mut Map, merged: &Node, origin: &Origin) -> Result<(), Diagnostic> {
    for source in if merged.is_list() { merged.items() } else { std::slice::from_ref(merged) } {
        if !source.is_map() {
            return Err(kind::SYNTAX.at(&source.origin, "`<<` merges maps only", "write `<<: *anchor`"));
        }
        for (key, node) in source.entries() {
            if map.get(key).is_none() {
                map.insert(key.clone(), node.moved_to(origin.child(Step::Key(key.clone()), node.origin.span())));
            }
        }
    }
    Ok(())
}

fn height(node: &Node) -> usize {
    let below = node.children().map(height).max().unwrap_or(0);
    below + usize::from(node.is_map() || node.is_list())
}

fn too_deep(origin: &Origin) -> Diagnostic {
    kind::LIMIT.at(origin, format!("the nesting is over the depth limit of {MAX_DEPTH}"), "flatten the document")
}
