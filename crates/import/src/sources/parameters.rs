//! Helm's `--set`, which Argo CD's `parameters` and Flux's `targetPath` use.

use std::rc::Rc;

use runner_fleet_core::diagnostic::{Diagnostic, Origin, Source, Step, kind};
use runner_fleet_core::yaml::{Node, Value};

/// Far above any real list, and far below what would hurt to fill with nulls.
const MAX_INDEX: usize = 1024;
const MAX_STEPS: usize = 64;

/// A value for a path such as `a.b[0].c\.d`.
#[derive(Clone)]
pub struct Assignment {
    pub path: String,
    steps: Vec<Step>,
    value: Node,
}

impl Assignment {
    pub(super) fn new(path: &Node, value: &Node, is_text: bool) -> Result<Self, Diagnostic> {
        let help = "write it like `template.spec.containers[0].image`";
        let steps = steps(path.text())
            .ok_or_else(|| kind::NOT_IMPORTED.at(&path.origin, "this is not a path that Helm takes", help))?;
        Ok(Self { path: path.text().to_owned(), steps, value: if is_text { value.clone() } else { typed(value) } })
    }

    /// Those of one `--set`. A comma parts them, unless it is in braces or follows a backslash.
    pub fn parse(argument: &str) -> Option<Vec<Self>> {
        let (mut is_escaped, mut is_in_list) = (false, false);
        let parts = argument.split(|character| {
            let was_escaped = std::mem::replace(&mut is_escaped, character == '\\');
            is_in_list = (is_in_list || character == '{') && character != '}';
            character == ',' && !was_escaped && !is_in_list
        });
        let origin = Origin::root(&Source::named("--set"), None);
        let assignment = |part: &str| {
            let (path, value) = part.split_once('=')?;
            Self::new(&path.into(), &Node::from(value.replace("\\,", ",").replace("\\.", ".")).at(&origin), false).ok()
        };
        parts.map(assignment).collect()
    }

    pub(super) fn first_key(&self) -> &str {
        self.path.split(['.', '[']).next().unwrap_or_default()
    }

    pub(crate) fn apply(&self, values: &mut Node) {
        insert(values, &self.steps, self.value.clone());
    }
}

/// What `--set` makes of `text`: a list in braces, a boolean, null, a whole number, or else text.
fn typed(text: &Node) -> Node {
    let scalar = |word: &str| match word.to_lowercase().as_str() {
        "true" => Value::Bool(true),
        "false" => Value::Bool(false),
        "null" => Value::Null,
        _ if word != "0" && word.starts_with('0') => Value::Text(word.into()),
        _ => word.parse().map_or_else(|_| Value::Text(word.into()), Value::Int),
    };
    let Some(written) = text.as_str() else { return text.clone() };
    match written.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).filter(|items| !items.starts_with('{')) {
        Some(items) => {
            items.split(',').map(|item| Node::new(scalar(item), &text.origin)).collect::<Node>().at(&text.origin)
        }
        None => Node::new(scalar(written), &text.origin),
    }
}

fn steps(name: &str) -> Option<Vec<Step>> {
    let (mut steps, mut key) = (Vec::new(), String::new());
    let mut characters = name.chars().chain(['.']);
    while let Some(character) = characters.next() {
        match character {
            '\\' => key.push(characters.next()?),
            '.' | '[' if !key.is_empty() => steps.push(Step::Key(std::mem::take(&mut key).into())),
            '.' | '[' => {}
            other => key.push(other),
        }
        if character == '[' {
            let index = characters.by_ref().take_while(|digit| *digit != ']').collect::<String>().parse().ok();
            steps.push(Step::Index(index.filter(|index| *index <= MAX_INDEX)?));
        }
    }
    (matches!(steps.first(), Some(Step::Key(_))) && steps.len() <= MAX_STEPS).then_some(steps)
}

fn insert(node: &mut Node, steps: &[Step], value: Node) {
    let Some((step, rest)) = steps.split_first() else { return *node = value };
    node.origin = node.origin.or(&value.origin).clone();
    match step {
        Step::Key(key) => {
            if !node.is_map() {
                node.value = Value::Map(Rc::default());
            }
            if let Some(map) = node.map_mut() {
                insert(map.slot(key.clone()), rest, value);
            }
        }
        Step::Index(index) => {
            let mut items = node.items().to_vec();
            items.resize(items.len().max(index + 1), Node::default());
            insert(&mut items[*index], rest, value);
            node.value = Value::List(Rc::new(items));
        }
    }
}
