//! One runner, in stages: merge its layers, fill in expressions, type the result, and put the preset beneath it.

use std::cell::OnceCell;

use super::accounts::Accounts;
use super::budget::Budget;
use super::cost::Cost;
use super::fill::Filling;
use super::fleet::Fleet;
use super::hidden::Hidden;
use super::merge::{Merged, deserialize};
use super::names;
use super::pods::{self, Pods};
use super::precedence::Precedence;
use super::preset::Presets;
use super::runner::Runner;
use super::scope::GITHUB;
use super::set::Set;
use super::stack::Stack;
use crate::api::Settings;
use crate::diagnostic::{Diagnostics, Origin, Reported, kind};
use crate::schedule::Schedule;
use crate::schema::{self, Schema, Shape};
use crate::view::SetFields;
use crate::yaml::Node;

pub(super) struct Resolver<'a> {
    fleet: &'a Fleet,
    /// Of `spec.environments`.
    environments: &'a Origin,
    presets: Presets,
    filling: Filling<'a>,
    /// The merged layers of each runner that had expressions.
    pub filled: Vec<Node>,
    pub accounts: Accounts<'a>,
    pub hidden: Hidden,
    is_secret_misread: bool,
    cost: Cost<'a>,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Resolver<'a> {
    pub fn new(
        fleet: &'a Fleet,
        environments: &'a Origin,
        budget: &'a mut Budget,
        diagnostics: &'a mut Diagnostics,
    ) -> Self {
        let is_secret_misread = diagnostics.has_misread("githubConfigSecret", &fleet.document.origin);
        Self {
            fleet,
            environments,
            presets: Presets::default(),
            filling: fleet.filling(),
            filled: Vec::new(),
            accounts: Accounts::new(fleet.written().service_accounts()),
            hidden: Hidden::default(),
            is_secret_misread,
            cost: Cost::new(fleet, budget),
            diagnostics,
        }
    }

    /// `None` for a runner that is not enabled.
    pub fn runner(&mut self, stack: &Stack) -> Result<Option<Runner>, Reported> {
        if self.cost.budget.is_exceeded() {
            self.diagnostics.all_clear()?;
        }
        let mut merged =
            Merged::new(&Schema::get().settings, stack.layers.iter().map(|layer| &**layer), self.diagnostics);
        if let Some(team) = &stack.team {
            Precedence { fleet: self.fleet, environments: self.environments, stack, team, tree: &merged.tree }
                .check(self.diagnostics);
        }
        let unfilled = (!self.fleet.written().service_accounts().is_empty()).then(|| merged.tree.clone());
        if stack.layers.iter().any(|layer| layer.has_templates) {
            merged.tree = self.filled_in(stack, &merged.tree)?;
        } else if let Some(tree) = &unfilled {
            // An account may use its variables.
            self.hidden.add_runner(SetFields(tree), SetFields(tree));
        }
        if SetFields(&merged.tree).enabled().is_false() {
            return Ok(None);
        }
        let settings = self.typed(stack, &mut merged)?;
        let schedule = self.schedule(SetFields(&merged.tree).schedule(), &settings);
        let pods = pods::build(self.fleet, merged, &settings, &stack.origin, &mut self.presets, self.diagnostics);
        let mut runner = Runner { schedule, ..self.named(stack, settings, pods) };
        if let Some(tree) = &unfilled {
            let mut filler = self.filling.of(tree, Some(stack.subject()), self.diagnostics);
            for filled in self.accounts.filled(&runner, &mut filler)? {
                let account = self.accounts.share(&runner, filled, self.diagnostics)?;
                runner.set.declared_accounts.push(account);
            }
        }
        self.diagnostics.require(self.cost.charge(&runner, self.filling.take_filled()))?;
        Ok(Some(runner))
    }

    /// A runner that is not enabled need not have its other variables.
    fn filled_in(&mut self, stack: &Stack, tree: &Node) -> Result<Node, Reported> {
        let mut filler = self.filling.of(tree, Some(stack.subject()), self.diagnostics);
        let enabled = filler.filled(&Shape::Flag, SetFields(tree).enabled())?;
        if enabled.is_false() {
            return Ok(Node::map([("enabled".into(), enabled)]));
        }
        let filled = filler.filled(&Schema::get().settings, tree)?;
        self.hidden.add_runner(SetFields(tree), SetFields(&filled));
        self.filled.push(filled.clone());
        Ok(filled)
    }

    fn typed(&mut self, stack: &Stack, merged: &mut Merged<'_>) -> Result<Settings, Reported> {
        schema::require_fields(&Schema::get().settings, &mut merged.tree, &stack.origin, self.diagnostics);
        let secret = SetFields(&merged.tree).secret();
        if secret.text().is_empty() && !self.is_secret_misread {
            let help = "name the Secret with the GitHub credentials, here or in `spec.defaults.githubConfigSecret`";
            let origin = secret.origin.or(&stack.scope.origin);
            self.diagnostics.push(kind::MISSING_FIELD.at(origin, "`githubConfigSecret` is required", help));
        }
        self.diagnostics.require(deserialize(&merged.tree))
    }

    fn schedule(&mut self, written: &Node, settings: &Settings) -> Option<Schedule> {
        // A missing field has been reported already.
        if !written.has("timeZone") || written["windows"].values().any(|window| !window.has("minRunners")) {
            return None;
        }
        Schedule::new(written, settings.min_runners.unwrap_or(0)).unwrap_or_else(|errors| {
            self.diagnostics.extend(errors);
            None
        })
    }

    fn named(&self, stack: &Stack, settings: Settings, pods: Pods) -> Runner {
        let (scope, key) = (&stack.scope, &stack.key);
        let namespace = settings.namespace.as_deref().unwrap_or(self.fleet.own_namespace());
        let Pods { tree, labels, annotations, account, pod, listener, has_listener_template, job, files, implied } =
            pods;
        let plain_name = settings.name.clone().unwrap_or_else(|| names::default_name(scope, key));
        let set = Set {
            origin: stack.origin.clone(),
            name: self.fleet.final_name(&plain_name),
            runs_on: settings.runs_on.clone().unwrap_or_else(|| key.to_string()),
            namespace: namespace.to_owned(),
            url: scope.url(scope.server.as_deref().or(settings.github_server_url.as_deref()).unwrap_or(GITHUB)),
            mode: settings.container_mode,
            tree,
            account,
            declared_accounts: Vec::new(),
            pod,
            listener,
            job,
            named: OnceCell::new(),
        };
        Runner {
            set,
            plain_name,
            key: key.clone(),
            scope: scope.clone(),
            team: stack.team.as_ref().map(|team| team.name.clone()),
            layers: stack.layers.clone(),
            settings,
            schedule: None,
            labels,
            annotations,
            has_listener_template,
            files,
            implied,
        }
    }
}
