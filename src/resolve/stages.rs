//! One runner, in stages: its layers are merged, the result is typed, and the preset goes beneath it.

use std::rc::Rc;

use super::fleet::{DEFAULT_NAMESPACE, Fleet};
use super::merge::{Merged, deserialize};
use super::names;
use super::pods::{self, Pods};
use super::preset::Presets;
use super::runner::Runner;
use super::scope::GITHUB;
use super::stack::Stack;
use crate::api::Settings;
use crate::diagnostic::{Diagnostics, Reported, kind};
use crate::schema::{self, Schema};

pub(super) struct Resolver<'a> {
    fleet: &'a Fleet,
    presets: Presets,
    is_secret_misread: bool,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Resolver<'a> {
    pub fn new(fleet: &'a Fleet, diagnostics: &'a mut Diagnostics) -> Self {
        let is_secret_misread = diagnostics.has_misread("githubConfigSecret", &fleet.document.origin);
        Self { fleet, presets: Presets::default(), is_secret_misread, diagnostics }
    }

    /// `None` for a runner that is not enabled.
    pub fn runner(&mut self, stack: &Stack) -> Result<Option<Runner>, Reported> {
        let mut merged = Merged::new(&Schema::get().settings, stack.layers.iter().map(Rc::as_ref), self.diagnostics);
        if merged.tree["enabled"] == false.into() {
            return Ok(None);
        }
        let settings = self.typed(stack, &mut merged)?;
        let pods = pods::build(self.fleet, merged, &settings, &stack.origin, &mut self.presets, self.diagnostics);
        Ok(Some(self.named(stack, settings, pods)))
    }

    fn typed(&mut self, stack: &Stack, merged: &mut Merged<'_>) -> Result<Settings, Reported> {
        schema::require_fields(&Schema::get().settings, &mut merged.tree, &stack.origin, self.diagnostics);
        let secret = &merged.tree["githubConfigSecret"];
        if secret.text().is_empty() && !self.is_secret_misread {
            let help = "name the Secret with the GitHub credentials, here or in `spec.defaults.githubConfigSecret`";
            let origin = secret.origin.or(&stack.scope.origin);
            self.diagnostics.push(kind::MISSING_FIELD.at(origin, "`githubConfigSecret` is required", help));
        }
        self.diagnostics.require(deserialize(&merged.tree))
    }

    fn named(&self, stack: &Stack, settings: Settings, pods: Pods) -> Runner {
        let (scope, key) = (&stack.scope, &stack.key);
        let namespace = settings.namespace.as_deref().or(self.fleet.document["metadata"]["namespace"].as_str());
        let Pods { tree, labels, annotations, account, pod, listener, has_listener_template, job, files } = pods;
        Runner {
            key: key.clone(),
            scope: scope.clone(),
            origin: stack.origin.clone(),
            name: names::object_name(settings.name.as_deref(), scope, key),
            runs_on: settings.runs_on.as_ref().map_or_else(|| key.to_string(), |name| names::fill(name, scope, key)),
            namespace: namespace.unwrap_or(DEFAULT_NAMESPACE).to_owned(),
            url: scope.url(scope.server.as_deref().or(settings.github_server_url.as_deref()).unwrap_or(GITHUB)),
            settings,
            tree,
            labels,
            annotations,
            account,
            pod,
            listener,
            has_listener_template,
            job,
            files,
        }
    }
}
