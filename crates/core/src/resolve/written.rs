//! A RunnerFleet as it was written: read once, and then resolved for each environment that is wanted.

use std::collections::HashSet;
use std::rc::Rc;

use smol_str::SmolStr;

use super::environment::Environments;
use super::kustomized::Kustomized;
use super::runner_limit::check_listed_runners;
use crate::api;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, kind, one_of};
use crate::schema::{self, Schema};
use crate::view::FleetFields;
use crate::yaml::Node;

pub struct Written {
    /// Before it was read.
    pub(super) raw: Node,
    /// With its nulls, and without its environments.
    pub(super) document: Node,
    pub(super) name: Result<String, Reported>,
    pub(super) environments: Environments,
    pub(super) mentioned: Rc<HashSet<SmolStr>>,
    pub(super) kustomized: Kustomized,
}

impl Written {
    pub fn read(raw: &Node, kustomized: Kustomized, diagnostics: &mut Diagnostics) -> Result<Self, Reported> {
        let parts = raw["spec"]["environments"].values().chain([&raw["spec"]]);
        diagnostics.require(parts.map(FleetFields).try_for_each(check_listed_runners))?;
        let mut document = schema::read_document(&Schema::get().fleet, raw, diagnostics)?;
        let name = header(raw, &document, api::KIND, diagnostics).map(str::to_owned);
        let mut mentioned = HashSet::new();
        if document["spec"].has("environments") || document["spec"].has("teams") {
            collect_mentions(&document["spec"], &mut mentioned);
        }
        let environments = Environments(document.remove(&["spec", "environments"]));
        diagnostics.require(environments.check())?;
        Ok(Self { raw: raw.clone(), document, name, environments, mentioned: mentioned.into(), kustomized })
    }

    pub fn has_environments(&self) -> bool {
        !self.environments.0.is_empty()
    }

    /// Whether `name` is one that can be chosen.
    pub fn has_environment(&self, name: &str) -> bool {
        self.environments.has(name)
    }

    /// Those that can be chosen, unless the fleet chooses one itself.
    pub fn open_environments(&self) -> impl Iterator<Item = &str> {
        (!self.document["spec"].has("environment")).then(|| self.environments.names()).into_iter().flatten()
    }

    /// A note of those that the fleet's own choice leaves out.
    pub fn passed_over_environments(&self) -> Option<Diagnostic> {
        let chosen = &self.document["spec"]["environment"];
        let others = one_of(self.environments.names().filter(|name| *name != chosen.text()).take(10));
        (chosen.is_present() && !others.is_empty()).then(|| {
            let message = format!("this covers only the environment `{}`, and not {others}", chosen.text());
            kind::OTHER_ENVIRONMENTS.at(&chosen.origin, message, "run again with `--env` for each of the others")
        })
    }

    /// `teams`, as the fleet and each of its environments has it.
    pub fn declared_teams(&self) -> impl Iterator<Item = &Node> {
        self.environments.0.values().chain([&self.document["spec"]]).filter_map(|spec| spec.get("teams"))
    }
}

/// The names by which anything in `node` refers to a profile, an account, a role, a Secret or a variable.
fn collect_mentions(node: &Node, names: &mut HashSet<SmolStr>) {
    names.extend(api::expression::names_in(node.text()).map(SmolStr::from));
    for item in node.items() {
        collect_mentions(item, names);
    }
    for (key, value) in node.entries() {
        if matches!(key.as_str(), "extends" | "profiles" | "roles" | "serviceAccountName" | "githubConfigSecret") {
            names.extend(value.items().iter().chain([value]).filter_map(Node::to_text));
        }
        collect_mentions(value, names);
    }
}

/// Checks what every document of ours starts with, and gives its name.
pub(super) fn header<'a>(
    written: &Node,
    read: &'a Node,
    kind: &str,
    diagnostics: &mut Diagnostics,
) -> Result<&'a str, Reported> {
    for (field, value) in [("apiVersion", api::API_VERSION), ("kind", kind)] {
        let _reported = required(written, read, &[field], &format!("add `{field}: {value}`"), diagnostics);
    }
    let help = match kind {
        api::KIND => "name the fleet: `metadata: {name: ci}`",
        _ => "name the team as the fleet does: `metadata: {name: web}`",
    };
    required(written, read, &["metadata", "name"], help, diagnostics).map(Node::text)
}

/// The value at `path`. One that was `written` and could not be read has its error already.
pub(super) fn required<'a>(
    written: &Node,
    read: &'a Node,
    path: &[&str],
    help: &str,
    diagnostics: &mut Diagnostics,
) -> Result<&'a Node, Reported> {
    if read.dig(path).is_present() {
        return Ok(read.dig(path));
    }
    if written.dig(path).is_present() {
        diagnostics.all_clear()?;
    }
    let origin = written.dig(&path[..path.len() - 1]).origin.or(&written.origin);
    Err(diagnostics.fail(kind::MISSING_FIELD.at(origin, format!("`{}` is required", path.join(".")), help)))
}
