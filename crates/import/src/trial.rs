//! A fleet of one runner, resolved by the real code, to see what some settings give.

use runner_fleet_core::api::{self, expression};
use runner_fleet_core::arc::Version;
use runner_fleet_core::diagnostic::Diagnostics;
use runner_fleet_core::resolve::{self, Budget, Runner, Teams, Written};
use runner_fleet_core::yaml::{Key, Map, Node, Value, node};

use super::Options;

/// The one expression that `import` writes: a `name` that many sets can share.
pub(super) const NAMED_BY_KEY: &str = "<< runner.key >>";

pub(super) struct Trial {
    spec: Node,
}

/// A RunnerFleet around `spec`.
pub(super) fn fleet(metadata: Node, spec: Node) -> Node {
    node!({"apiVersion": (api::API_VERSION), "kind": (api::KIND), "metadata": metadata, "spec": (as_text(&spec))})
}

/// Escapes each `<< >>` in `node`. Helm passed it on as text, and a fleet would take it for an expression.
fn as_text(node: &Node) -> Node {
    let escaped = match &node.value {
        Value::Map(map) => {
            let entry = |(key, child): &(Key, Node)| {
                let is_ours = key == "name" && child.text() == NAMED_BY_KEY;
                (expression::escaped(key).into(), if is_ours { child.clone() } else { as_text(child) })
            };
            map.entries().iter().map(entry).collect::<Map>().into()
        }
        Value::List(items) => items.iter().map(as_text).collect(),
        Value::Text(text) => Node::from(expression::escaped(text)),
        _ => return node.clone(),
    };
    escaped.at(&node.origin)
}

impl Trial {
    pub fn new(options: &Options, version: Version, has_metrics: bool) -> Self {
        let spec = node!({
            "arcVersion": (version.to_string()),
            "kubernetesVersion": (options.kubernetes_version.as_ref()),
            "controller": {"metrics": {"enabled": has_metrics}},
        });
        Self { spec }
    }

    /// What is wrong with `settings` is not reported: the finished fleet is checked as a whole.
    pub fn runner(&self, settings: &Node) -> Option<Runner> {
        let spec = self.spec.overlaid(&node!({"organizations": {"trial": {"runners": {"trial": settings}}}}));
        let fleet = fleet(node!({"name": "trial"}), spec);
        let diagnostics = &mut Diagnostics::default();
        let written = Written::read(&fleet, Default::default(), diagnostics).ok()?;
        resolve::resolve(&written, Node::ABSENT, &Teams::default(), &mut Budget::for_one_of(1), diagnostics)
            .ok()?
            .runners
            .pop()
    }
}
