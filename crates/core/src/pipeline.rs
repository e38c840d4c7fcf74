//! The way from documents to objects, which every command and host shares.

use std::collections::BTreeSet;
use std::rc::Rc;

use indexmap::IndexMap;
use jiff::civil::Date;

use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind, one_of};
use crate::render::{self, Object};
use crate::resolve::{self, Budget, Fleet, Kustomized, Teams, Written};
use crate::yaml::Node;
use crate::{api, rules};

/// Fleets that passed every check, and their objects.
pub struct Rendered {
    pub fleets: Rc<[Fleet]>,
    pub objects: Vec<Object>,
}

/// Which form of its fleets a run is about.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// It wins over what the documents choose.
    pub environment: Option<String>,
    /// For the rules about dates, which are silent without one.
    pub today: Option<Date>,
}

/// Renders RunnerFleets together. It fails after any error, earlier ones included.
pub fn run(documents: &[Node], selection: &Selection, diagnostics: &mut Diagnostics) -> Result<Rendered, Reported> {
    let sources = Sources::read(documents, selection, diagnostics);
    sources.require_choice_applies(diagnostics)?;
    sources.run(None, diagnostics)
}

/// Resolves RunnerFleets and checks them together. They are sound only if there is no error.
pub fn check(documents: &[Node], selection: &Selection, diagnostics: &mut Diagnostics) -> Result<Vec<Fleet>, Reported> {
    let sources = Sources::read(documents, selection, diagnostics);
    sources.require_choice_applies(diagnostics)?;
    sources.check(None, diagnostics)
}

/// The fleets and teams of a run, read once for all of their environments.
pub struct Sources {
    fleets: Vec<Written>,
    teams: Teams,
    /// The environment's name, if something other than a fleet chooses one.
    chosen: Node,
    today: Option<Date>,
    /// Of the environments that no fleet chooses among.
    open_count: usize,
    read: Result<(), Reported>,
}

impl Sources {
    /// `documents` are RunnerFleets and RunnerTeams.
    pub fn read(documents: &[Node], selection: &Selection, diagnostics: &mut Diagnostics) -> Self {
        let documents: Vec<_> = documents.iter().map(|document| (document.clone(), Kustomized::default())).collect();
        Self::read_kustomized(&documents, selection, diagnostics)
    }

    pub fn read_kustomized(
        documents: &[(Node, Kustomized)],
        selection: &Selection,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let teams = documents.iter().map(|(document, _)| document).filter(|document| api::is_team(document));
        let teams = Teams::read(teams, diagnostics);
        let (mut fleets, mut read) = (Vec::new(), Ok(()));
        for (document, kustomized) in documents.iter().filter(|(document, _)| !api::is_team(document)) {
            read = Written::read(document, kustomized.clone(), diagnostics).map(|fleet| fleets.push(fleet)).and(read);
        }
        if read.is_ok() {
            diagnostics.extend(teams.undeclared(&fleets.iter().flat_map(Written::declared_teams).collect::<Vec<_>>()));
        }
        let chosen = selection.environment.as_ref().into();
        let open_count = fleets.iter().flat_map(Written::open_environments).collect::<BTreeSet<_>>().len();
        Self { fleets, teams, chosen, today: selection.today, open_count, read }
    }

    pub fn has_environments(&self) -> bool {
        self.fleets.iter().any(Written::has_environments)
    }

    pub fn teams(&self) -> impl Iterator<Item = &str> {
        self.fleets.iter().flat_map(Written::declared_teams).flat_map(Node::keys)
    }

    /// Refuses to pass over an environment that was asked for where there are none.
    pub fn require_choice_applies(&self, diagnostics: &mut Diagnostics) -> Result<(), Reported> {
        match self.chosen.as_str() {
            Some(name) if self.read.is_ok() && !self.has_environments() => {
                let message = format!("there is no environment `{name}`: no fleet here has any");
                let help = "leave `--env` out, or declare `spec.environments`";
                Err(diagnostics.fail(kind::INVALID_ENVIRONMENT.at(&Origin::BUILT_IN, message, help)))
            }
            _ => Ok(()),
        }
    }

    /// The environments among which nothing chooses, for a command that covers each in turn.
    pub fn open_environments(&self) -> BTreeSet<&str> {
        let fleets = if self.chosen.is_null() { self.fleets.as_slice() } else { &[] };
        fleets.iter().flat_map(Written::open_environments).collect()
    }

    /// A note for each fleet that chooses one of its environments itself, where `check` and `plan` would cover them all.
    pub fn passed_over_environments(&self) -> impl Iterator<Item = Diagnostic> {
        self.fleets.iter().filter(|_| self.chosen.is_null()).filter_map(Written::passed_over_environments)
    }

    /// Resolves the fleets and checks them together. They are sound only if there is no error.
    ///
    /// `covered` is one of the [`Self::open_environments`]. A fleet that has only other environments is left out.
    pub fn check(&self, covered: Option<&str>, diagnostics: &mut Diagnostics) -> Result<Vec<Fleet>, Reported> {
        let (fleets, failure) = self.resolve(covered, diagnostics);
        rules::check(&fleets, diagnostics);
        failure.map(|()| fleets)
    }

    /// The fleets that resolve, unchecked; and whether all did.
    pub fn resolve(&self, covered: Option<&str>, diagnostics: &mut Diagnostics) -> (Vec<Fleet>, Result<(), Reported>) {
        let (mut fleets, mut failure) = (Vec::new(), self.read);
        let budget = &mut Budget::for_one_of(covered.map_or(1, |_| self.open_count));
        for written in &self.fleets {
            let chosen = match covered {
                _ if written.open_environments().next().is_none() => self.chosen.clone(),
                Some(name) if !written.has_environment(name) => continue,
                Some(name) => name.into(),
                None => self.chosen.clone(),
            };
            if budget.is_exceeded() {
                break;
            }
            failure = resolve::resolve(written, &chosen, &self.teams, budget, diagnostics)
                .map(|fleet| fleets.push(Fleet { today: self.today, ..fleet }))
                .and(failure);
        }
        // The first fleet by name owns what several make, whatever order the host passes them in.
        fleets.sort_by(|one, other| one.name.cmp(&other.name));
        (fleets, failure)
    }

    /// Renders each open environment apart, so that an error in one hides nothing in the next, and gives `then` each
    /// that renders. A finding that only some of them have says which.
    pub fn check_each(&self, diagnostics: &mut Diagnostics, mut then: impl FnMut(&Rendered, &mut Diagnostics)) {
        let all_covered = self.open_environments();
        if all_covered.is_empty() {
            if let Ok(rendered) = self.run(None, diagnostics) {
                then(&rendered, diagnostics);
            }
            return;
        }
        let mut findings = IndexMap::new();
        for covered in &all_covered {
            let mut found = Diagnostics::default();
            if let Ok(rendered) = self.run(Some(covered), &mut found) {
                then(&rendered, &mut found);
            }
            let is_over_limit = found.has_error_of(kind::LIMIT);
            for finding in found {
                findings.entry(finding.identity()).or_insert((finding, Vec::new())).1.push(*covered);
            }
            if is_over_limit {
                break;
            }
        }
        for (mut finding, names) in findings.into_values() {
            if names.len() < all_covered.len() {
                finding
                    .message
                    .add_help(format!("\nthis is with the environment {}", one_of(names.into_iter().take(5))));
            }
            diagnostics.push(finding);
        }
    }

    pub fn run(&self, covered: Option<&str>, diagnostics: &mut Diagnostics) -> Result<Rendered, Reported> {
        let fleets = self.check(covered, diagnostics)?.into();
        diagnostics.all_clear()?;
        let objects = render::objects(&fleets, diagnostics);
        diagnostics.all_clear()?;
        Ok(Rendered { fleets, objects })
    }
}

/// A stream of YAML documents.
pub fn manifests(objects: &[Object]) -> String {
    let mut text = String::new();
    for object in objects {
        object.write(&mut text);
    }
    text
}

/// No type of ours has the fields of ARC's set, so the keys of its view are held against one that was rendered.
#[test]
fn every_key_of_a_set_is_rendered() {
    let fleet = "{apiVersion: runnerfleet.dev/v1alpha1, kind: RunnerFleet, metadata: {name: ci}, spec: {arcVersion: 0.14.2,
        organizations: {acme: {runners: {small: {runnerGroup: ci, scaleSetLabels: [a], minRunners: 1, maxRunners: 2, githubConfigSecret: app, listener: {pod: {nodeSelector: {a: b}}},
          githubServerTLS: {certificateFrom: {configMapKeyRef: {name: ca, key: ca.crt}}},
          keyVault: {type: azure_key_vault, azureKeyVault: {url: 'https://v', tenantId: t, clientId: c, certificatePath: /c}}}}}},
        checks: {unmounted-file: ignore}}}";
    let diagnostics = &mut Diagnostics::default();
    let documents = crate::documents::fleets_in("fleet", fleet.as_bytes(), diagnostics);
    let rendered = manifests(&run(&documents, &Selection::default(), diagnostics).unwrap().objects);
    for key in crate::view::SetSpec::KEYS {
        assert!(rendered.contains(&format!("\n  {key}:")), "{key}");
    }
}
