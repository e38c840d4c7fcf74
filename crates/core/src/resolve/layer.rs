//! One layer of Settings, split into what it sets, removes, extends and lists.

use std::ops::Deref;
use std::rc::Rc;

use smol_str::SmolStr;

use super::fill::has_templates;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Path, kind, suggest};
use crate::schema::{Policy, Shape};
use crate::view::SetFields;
use crate::yaml::Node;

#[derive(Clone, Default)]
pub struct Layer {
    /// Without nulls, `extends`, `unset` and `runners`.
    pub values: Node,
    pub(super) extends: Node,
    pub(super) unset: Vec<(Path, Origin)>,
    pub(super) nulls: Vec<(Path, Origin)>,
    pub(super) runners: Vec<(SmolStr, Rc<Layer>)>,
    pub(super) runners_origin: Origin,
    pub(super) has_templates: bool,
    pub is_profile: bool,
    /// What applying it costs, in [`Node::weight`].
    pub(super) weight: usize,
}

/// Who put a layer among a runner's. A profile has the author of the layer that extends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Author {
    /// The fleet, for all its runners.
    Fleet,
    /// The fleet or its environment, for the runner's team.
    Terms,
    /// The fleet or its environment, for a scope.
    Repository,
    /// The runner's team, in its file.
    Team,
}

#[derive(Clone)]
pub struct Authored {
    pub(super) layer: Rc<Layer>,
    pub author: Author,
}

impl Deref for Authored {
    type Target = Layer;

    fn deref(&self) -> &Layer {
        &self.layer
    }
}

impl Authored {
    /// Whether its text is in a team's file. A profile that a team extends is still the fleet's.
    pub fn is_teams(&self) -> bool {
        self.author == Author::Team && !self.is_profile
    }
}

/// The `defaults` and the `overrides` of the fleet or of a team, each after its profiles.
#[derive(Default)]
pub struct Frame {
    pub defaults: Vec<Authored>,
    pub overrides: Vec<Authored>,
}

impl Layer {
    /// `written` has been through `schema::read_document`.
    pub(super) fn new(shape: &Shape, written: &Node, diagnostics: &mut Diagnostics) -> Self {
        const OVERHEAD: usize = 256;
        let mut values = written.clone();
        let listed = values.remove(&["runners"]);
        let weight = OVERHEAD * (1 + values["extends"].items().len()) + values.weight();
        let extends = values.remove(&["extends"]);
        let unset = values.remove(&["unset"]);
        let read = |path: &Node| Some((diagnostics.ok(unset_path(shape, path))?, path.origin.clone()));
        let unset = unset.items().iter().filter_map(read).collect();
        let mut runners = Vec::new();
        for (key, runner) in listed.entries() {
            if runner.is_null() {
                let help = format!("write `{key}: {{}}`, or `{key}: {{enabled: false}}` to leave it out");
                diagnostics.push(kind::NULL_VALUE.at(&runner.origin, format!("the runner `{key}` is null"), help));
            }
            let runner = Self::new(shape, runner, diagnostics);
            runner.refuse_runners("a runner", diagnostics);
            runners.push((key.clone(), Rc::new(runner)));
        }
        let mut nulls = Vec::new();
        collect_nulls(shape, &values, &mut Vec::new(), &mut nulls);
        if written.get("runners").is_some_and(Node::is_null) {
            nulls.push((Path::of(["runners"]), listed.origin.clone()));
        }
        let (has_templates, values) = (has_templates(&values), values.without_nulls());
        Self {
            values,
            extends,
            unset,
            nulls,
            runners,
            runners_origin: listed.origin,
            has_templates,
            is_profile: false,
            weight,
        }
    }

    pub fn fields(&self) -> SetFields<'_> {
        SetFields(&self.values)
    }

    pub(super) fn refuse_runners(&self, used_by: &str, diagnostics: &mut Diagnostics) {
        if !self.runners.is_empty() {
            let help = "list runners in a scope, in `defaults`, or in a profile that only those extend";
            let message = format!("`runners` has no meaning for {used_by}");
            diagnostics.push(kind::MISPLACED_FIELD.at(&self.runners_origin, message, help));
        }
    }

    /// Whether it extends a profile, or unsets `path`.
    pub fn builds_on(&self, path: &[&str]) -> bool {
        !self.extends.is_empty() || self.unsetting_of(path).is_some()
    }

    /// Where it unsets `path`, or something around that.
    pub(super) fn unsetting_of(&self, path: &[&str]) -> Option<&Origin> {
        self.unset.iter().find(|(unset, _)| path.starts_with(&unset.keys())).map(|(_, origin)| origin)
    }

    /// A layer that only removes `path`.
    pub(super) fn unsetting(path: Path, origin: &Origin) -> Self {
        Self { unset: vec![(path, origin.clone())], ..Self::default() }
    }
}

fn collect_nulls<'a>(shape: &Shape, node: &'a Node, path: &mut Vec<&'a str>, nulls: &mut Vec<(Path, Origin)>) {
    // What replaces whole inherits nothing, so a null in it hides nothing.
    if node.is_empty() || shape.policy() == Policy::Replace {
        return;
    }
    for (key, child) in node.entries() {
        path.push(key);
        if child.is_null() {
            nulls.push((Path::of(path.iter().copied()), child.origin.clone()));
        } else if let Some(shape) = shape.child(key) {
            collect_nulls(shape, child, path, nulls);
        }
        path.pop();
    }
}

/// A path that starts at `root`: a layer, or `spec`.
pub(super) fn unset_path(root: &Shape, written: &Node) -> Result<Path, Diagnostic> {
    const QUOTING: &str =
        "separate keys with dots, and quote a key that has its own: pod.nodeSelector[\"kubernetes.io/arch\"]";
    const MAX_KEYS: usize = 128;
    let invalid = |message: String, help: &str| kind::INVALID_UNSET.at(&written.origin, message, help);
    let path: Path = written.text().parse().map_err(|error| invalid(format!("this path {error}"), QUOTING))?;
    if path.0.len() > MAX_KEYS {
        return Err(invalid(format!("this path has more than {MAX_KEYS} keys"), QUOTING));
    }
    let mut shape = root;
    let mut entry_key = None;
    let mut keys = Vec::new();
    for key in path.keys() {
        let record = shape.record();
        if root.is_settings() && shape.is_settings() && matches!(key, "extends" | "unset") {
            return Err(invalid(format!("`{key}` is never inherited"), "unset the fields that it brings instead"));
        }
        if entry_key == Some(key) {
            return Err(invalid(format!("`{key}` is the entry's key"), "unset the whole entry"));
        }
        let Some(child) = shape.child(key) else {
            let help = match (record, shape) {
                (Some(record), _) => suggest(key, record.fields.keys().map(String::as_str), "remove this path"),
                (_, Shape::List { .. }) => "unset the whole list, and write the items to keep".to_owned(),
                _ => QUOTING.to_owned(),
            };
            let parent = if keys.is_empty() {
                if root.is_settings() { "a layer" } else { "`spec`" }.to_owned()
            } else {
                format!("`{}`", Path::of(keys))
            };
            return Err(invalid(format!("{parent} has no field `{key}`"), &help));
        };
        let keyed = if let Shape::Keyed(keyed) = shape { Some(keyed) } else { None };
        entry_key = keyed.map(|keyed| keyed.key.as_str());
        keys.push(keyed.map_or(key, |keyed| keyed.canonical(key)));
        shape = child;
    }
    Ok(Path::of(keys))
}
