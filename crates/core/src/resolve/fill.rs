//! Fills in the expressions of one runner's merged layers.

use std::collections::HashMap;

use smol_str::SmolStr;

use super::names;
use super::scope::Scope;
use crate::api::expression::{self, Piece, Reference};
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind, suggest};
use crate::schema::{self, Policy, Shape};
use crate::view::SetFields;
use crate::yaml::{Node, Value};

const MAX_VALUE_BYTES: usize = 1 << 20;
const MAX_TOTAL_BYTES: usize = 64 << 20;
const MAX_DEPTH: usize = 128;
/// More places than this would bury a finding.
const MAX_SOURCES: usize = 8;

/// What the runners of one fleet share while they are filled in.
pub(super) struct Filling<'a> {
    fleet: &'a str,
    environment: Option<&'a str>,
    /// Of a runner that names none.
    namespace: &'a str,
    bytes_left: Result<usize, Reported>,
    filled: usize,
}

impl<'a> Filling<'a> {
    pub fn new(fleet: &'a str, environment: Option<&'a str>, namespace: &'a str) -> Self {
        Self { fleet, environment, namespace, bytes_left: Ok(MAX_TOTAL_BYTES), filled: 0 }
    }

    /// The bytes that were filled in since the last call.
    pub fn take_filled(&mut self) -> usize {
        std::mem::take(&mut self.filled)
    }

    /// For the values of `tree`. Without a `runner`, `runner.*` is unknown.
    pub fn of<'t>(
        &'t mut self,
        tree: &'t Node,
        runner: Option<Subject<'t>>,
        diagnostics: &'t mut Diagnostics,
    ) -> Filler<'a, 't> {
        Filler { filling: self, tree, runner, known: HashMap::new(), trail: Vec::new(), diagnostics }
    }
}

/// The runner that `runner.*` is about.
#[derive(Clone, Copy)]
pub(super) struct Subject<'t> {
    pub scope: &'t Scope,
    pub key: &'t str,
    pub team: Option<&'t str>,
}

pub(super) struct Filler<'a, 't> {
    filling: &'t mut Filling<'a>,
    tree: &'t Node,
    runner: Option<Subject<'t>>,
    known: HashMap<&'t str, Result<Node, Reported>>,
    /// The names that are being worked out.
    trail: Vec<&'t str>,
    diagnostics: &'t mut Diagnostics,
}

/// Whether any value in `node` would be changed by filling in.
pub(super) fn has_templates(node: &Node) -> bool {
    expression::is_template(node.text()) || node.children().any(has_templates)
}

/// The values of `node` that are final as written.
pub(super) fn without_templates(node: &Node) -> Node {
    match &node.value {
        Value::Map(_) => node.mapped(|_, child| without_templates(child)),
        _ if has_templates(node) => Node::default(),
        _ => node.clone(),
    }
}

impl<'t> Filler<'_, 't> {
    /// `node` with each expression filled in, and the result checked against `shape`. It reports every failure.
    pub fn filled(&mut self, shape: &Shape, node: &'t Node) -> Result<Node, Reported> {
        if !has_templates(node) {
            return Ok(node.clone());
        }
        match &node.value {
            Value::List(items) => {
                let item_shape = if let Shape::List { item, .. } = shape { item } else { shape };
                let items: Vec<_> = items.iter().map(|item| self.filled(item_shape, item)).collect();
                let list = items.into_iter().collect::<Result<Node, _>>()?.at(&node.origin);
                Ok(if shape.policy() == Policy::Add { list.without_repeats() } else { list })
            }
            Value::Map(_) => self.map(shape, node, None),
            _ => {
                let value = self.text(node)?;
                let converted = self.diagnostics.require(schema::convert(shape, &value))?;
                Ok(Node::new(converted, &value.origin))
            }
        }
    }

    /// `own_key` is the field in which an entry repeats its key, which is text already.
    fn map(&mut self, shape: &Shape, node: &'t Node, own_key: Option<&str>) -> Result<Node, Reported> {
        let entry = |(key, child): (&SmolStr, &'t Node)| {
            let child = match shape {
                _ if own_key == Some(key) => Ok(child.clone()),
                Shape::Keyed(keyed) => self.map(&keyed.entry, child, Some(&keyed.key)),
                _ => self.filled(shape.at(key), child),
            };
            child.map(|child| (key.clone(), child))
        };
        let entries: Vec<_> = node.entries().map(entry).collect();
        Ok(Node::map(entries.into_iter().collect::<Result<Vec<_>, _>>()?).at(&node.origin))
    }

    /// One whole expression keeps the type of its value; anything else is text.
    fn text(&mut self, node: &'t Node) -> Result<Node, Reported> {
        if !expression::is_template(node.text()) {
            return Ok(node.clone());
        }
        let (pieces, mut text, mut sources) = (expression::pieces(node.text()), String::new(), Vec::new());
        let mut last = Node::default();
        for piece in &pieces {
            last = match *piece {
                Piece::Text(text) => text.into(),
                Piece::Expression(name) => self.value_of(name, &node.origin)?,
            };
            for source in [&last.origin].into_iter().chain(last.origin.variables()) {
                if !source.is_built_in() && sources.len() < MAX_SOURCES && !sources.contains(source) {
                    sources.push(source.clone());
                }
            }
            let part = last.to_text().unwrap_or_default();
            self.charge(part.len(), text.len(), &node.origin)?;
            text += &part;
        }
        let value = if pieces.len() == 1 { last.value } else { Value::Text(text.into()) };
        Ok(Node::new(value, &node.origin.filled_from(sources)))
    }

    fn value_of(&mut self, name: &'t str, user: &Origin) -> Result<Node, Reported> {
        self.filling.bytes_left?;
        if let Some(known) = self.known.get(name) {
            return known.clone();
        }
        if let Some(start) = self.trail.iter().position(|earlier| *earlier == name) {
            let message = format!("these use each other: {} -> {name}", self.trail[start..].join(" -> "));
            let help = "write one of them out; a layer cannot build on the value beneath it under the same name";
            return Err(self.diagnostics.fail(kind::VARIABLE_CYCLE.at(user, message, help)));
        }
        if self.trail.len() >= MAX_DEPTH {
            return Err(self.past_limit(user, &format!("variables use each other past the depth limit of {MAX_DEPTH}")));
        }
        self.trail.push(name);
        let value = self.work_out(name, user);
        self.trail.pop();
        self.known.insert(name, value.clone());
        value
    }

    fn work_out(&mut self, name: &'t str, user: &Origin) -> Result<Node, Reported> {
        let tree = self.tree;
        let value = match (self.diagnostics.require(Reference::parse(name, user))?, self.runner) {
            (Reference::Variable(variable), _) => self.text(&SetFields(tree).vars()[variable])?,
            (Reference::FleetName, _) => self.filling.fleet.into(),
            (Reference::FleetEnvironment, _) => self.filling.environment.into(),
            (_, None) => Node::default(),
            (Reference::RunnerKey, Some(runner)) => runner.key.into(),
            (Reference::RunnerTeam, Some(runner)) => runner.team.unwrap_or_default().into(),
            (Reference::RunnerScope, Some(runner)) => runner.scope.short_name().into(),
            (Reference::RunnerName, Some(Subject { scope, key, .. })) => self
                .text(SetFields(tree).name())?
                .to_text()
                .map_or_else(|| names::default_name(scope, key), String::from)
                .into(),
            (Reference::RunnerNamespace, Some(_)) => {
                self.text(SetFields(tree).namespace())?.to_text().as_deref().unwrap_or(self.filling.namespace).into()
            }
        };
        if value.is_null() { Err(self.diagnostics.fail(self.unknown(name, user))) } else { Ok(value) }
    }

    fn unknown(&self, name: &str, user: &Origin) -> Diagnostic {
        let Some((variable, Subject { scope, key, .. })) = name.strip_prefix("vars.").zip(self.runner) else {
            let help = "declare `spec.environments`, or use a variable";
            return kind::UNKNOWN_VARIABLE.at(user, format!("`{name}` has no value in this fleet"), help);
        };
        let advice = suggest(
            variable,
            SetFields(self.tree).vars().keys(),
            &format!("write `vars: {{{variable}: ...}}` in a layer"),
        );
        let help = format!("the runner `{}/{key}` lacks it; {advice}", scope.key);
        kind::UNKNOWN_VARIABLE.at(user, format!("there is no variable `{variable}`"), help)
    }

    /// Counts `bytes` that are about to follow `so_far` in one value.
    fn charge(&mut self, bytes: usize, so_far: usize, origin: &Origin) -> Result<(), Reported> {
        if so_far + bytes > MAX_VALUE_BYTES {
            return Err(self.past_limit(origin, "filled in, this value is over the limit of 1 MiB"));
        }
        let left = self.filling.bytes_left?.checked_sub(bytes);
        let left = left.ok_or_else(|| self.past_limit(origin, "expressions fill in more than the limit of 64 MiB"))?;
        self.filling.bytes_left = Ok(left);
        self.filling.filled += bytes;
        Ok(())
    }

    /// Stops the filling in of every runner, which would each do the same work again.
    fn past_limit(&mut self, origin: &Origin, message: &str) -> Reported {
        let reported =
            self.diagnostics.fail(kind::LIMIT.at(origin, message, "build it from fewer or smaller variables"));
        self.filling.bytes_left = Err(reported);
        reported
    }
}
