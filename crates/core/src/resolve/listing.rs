//! The runners that a scope's layers list, each with its entries.

use std::collections::BTreeMap;
use std::rc::Rc;

use smol_str::SmolStr;

use super::layer::{Author, Authored, Layer};
use super::merge::null_over_value;
use super::profiles::Profiles;
use super::team::Tenant;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Path};
use crate::schema::Schema;

/// One place that lists a runner.
pub(super) struct Entry {
    pub origin: Origin,
    pub author: Author,
    pub is_from_profile: bool,
    /// The team whose file lists the runner, or extends the profile that does.
    pub team: Option<Rc<Tenant>>,
}

/// Both lowest first.
#[derive(Default)]
pub(super) struct Listed {
    pub entries: Vec<Entry>,
    pub layers: Vec<Authored>,
}

#[derive(Default)]
pub(super) struct Listing(pub BTreeMap<SmolStr, Listed>);

impl Listing {
    /// Applies what `layer` unsets among the runners so far.
    pub fn remove(&mut self, layer: &Authored, diagnostics: &mut Diagnostics) {
        for (path, origin) in &layer.unset {
            match path.keys().as_slice() {
                ["runners"] => self.0.clear(),
                ["runners", key] => drop(self.0.remove(*key)),
                ["runners", key, rest @ ..] => {
                    if let Some(listed) = self.0.get_mut(*key) {
                        let unsetting = Layer::unsetting(Path::of(rest.iter().copied()), origin);
                        listed.layers.push(Authored { layer: Rc::new(unsetting), author: layer.author });
                    }
                }
                _ => {}
            }
        }
        for (path, origin) in layer.nulls.iter().filter(|(path, _)| !self.0.is_empty() && path.keys() == ["runners"]) {
            diagnostics.push(null_over_value(&Schema::get().settings, path, origin));
        }
    }

    /// Adds the runners that `layer` lists. `adapt` is applied to each of their layers.
    pub fn add(
        &mut self,
        layer: &Authored,
        team: Option<&Rc<Tenant>>,
        profiles: &mut Profiles<'_>,
        adapt: impl Fn(&Authored) -> Authored,
    ) -> Result<(), Diagnostic> {
        for (key, runner) in &layer.runners {
            let listed = self.0.entry(key.clone()).or_default();
            let is_teams = listed.entries.first().is_some_and(|entry| entry.author == Author::Team);
            // Without `enabled: true` an environment's entry cannot stand by itself, so it is about the team's runner.
            let is_for_team = is_teams && layer.author == Author::Repository && !runner.values["enabled"].is_true();
            let author = if is_for_team { Author::Terms } else { layer.author };
            let expanded = profiles.expand(runner, author)?;
            for layer in &expanded {
                layer.refuse_runners("a runner", profiles.diagnostics);
            }
            put_over(&mut listed.layers, expanded.iter().map(&adapt).collect());
            listed.entries.push(Entry {
                origin: runner.values.origin.clone(),
                author: layer.author,
                is_from_profile: layer.is_profile,
                team: team.cloned(),
            });
        }
        Ok(())
    }
}

/// `higher` is a layer after its profiles. An environment is a change to a team's layer, so its profiles go beneath that.
pub(super) fn put_over(layers: &mut Vec<Authored>, mut higher: Vec<Authored>) {
    let is_change = higher.last().is_some_and(|layer| layer.author != Author::Team);
    let teams = layers.pop_if(|layer| is_change && layer.author == Author::Team);
    let top = higher.pop();
    layers.extend(higher.into_iter().chain(teams).chain(top));
}
