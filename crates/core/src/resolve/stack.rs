//! Which layers each runner has, lowest first. Nothing is merged here, so the limits are met before the work is done.

use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use smol_str::SmolStr;

use super::budget::Budget;
use super::environment::TeamSpecs;
use super::fill::{Filling, Subject};
use super::layer::{Author, Authored, Frame, Layer};
use super::listing::{Entry, Listed, Listing, put_over};
use super::merge::Merged;
use super::overlay::Unconfirmed;
use super::profiles::Profiles;
use super::runner_limit::{MAX_RUNNERS, too_many_runners};
use super::scope::{GITHUB, Scope, ScopeKind};
use super::team::{Allowance, Claim, Claimed, Claims, Tenant, declared_twice, missing_file};
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind, suggest};
use crate::schema::{Schema, Shape};
use crate::view::{FleetFields, SetFields};
use crate::yaml::Node;

pub(super) struct Stack {
    pub scope: Rc<Scope>,
    pub key: SmolStr,
    /// The runner's highest entry.
    pub origin: Origin,
    /// The team that owns it, if the fleet does not.
    pub team: Option<Rc<Tenant>>,
    pub layers: Vec<Authored>,
    /// Which of the layers are its team's `overrides`.
    pub team_overrides: Range<usize>,
}

impl Stack {
    pub fn subject(&self) -> Subject<'_> {
        Subject { scope: &self.scope, key: &self.key, team: self.team.as_ref().map(|team| team.name.as_str()) }
    }
}

#[derive(Default)]
pub(super) struct Stacks {
    pub runners: Vec<Stack>,
    pub layers: Vec<Rc<Layer>>,
    pub used_profiles: HashSet<SmolStr>,
    pub empty_scopes: Vec<Origin>,
}

/// What the stacks are built from.
pub(super) struct Parts<'a> {
    /// With the environment merged in.
    pub spec: &'a Node,
    /// Without it.
    pub base: &'a Node,
    pub teams: &'a TeamSpecs,
    pub unconfirmed: &'a Unconfirmed,
    pub uses_team_name: bool,
}

/// Fails if a limit is exceeded.
pub(super) fn build(
    parts: &Parts<'_>,
    filling: Filling<'_>,
    budget: &mut Budget,
    diagnostics: &mut Diagnostics,
) -> Result<Stacks, Reported> {
    let built = Profiles::new(parts.spec, budget, diagnostics).and_then(|profiles| {
        let mut builder = Builder {
            parts,
            spec: FleetFields(parts.spec),
            profiles,
            filling,
            fleet: Rc::default(),
            stacks: Stacks::default(),
        };
        builder.build()?;
        Ok(Stacks { layers: builder.profiles.layers, used_profiles: builder.profiles.used, ..builder.stacks })
    });
    diagnostics.require(built)
}

struct Builder<'a, 'f> {
    parts: &'a Parts<'a>,
    spec: FleetFields<'a>,
    profiles: Profiles<'a>,
    filling: Filling<'f>,
    fleet: Rc<Frame>,
    stacks: Stacks,
}

/// A team's layer for a repository, after its profiles.
type TeamLayers<'a> = (&'a Claim, Vec<Authored>);

impl Builder<'_, '_> {
    fn build(&mut self) -> Result<(), Diagnostic> {
        let spec = self.spec;
        self.fleet = Rc::new(self.frame(spec.0, Author::Fleet)?);
        for kind in ScopeKind::ALL {
            if kind == ScopeKind::Repository && !spec.teams().is_empty() {
                for repository in self.claims()?.repositories {
                    let written = repository.key_in_spec.as_ref().map(|key| (key, &spec.0[kind.field()][key]));
                    self.scope(kind, written, &repository)?;
                }
            } else {
                for written in spec.0[kind.field()].entries() {
                    self.scope(kind, Some(written), &Claimed::default())?;
                }
            }
        }
        Ok(())
    }

    fn frame(&mut self, written: &Node, author: Author) -> Result<Frame, Diagnostic> {
        let [defaults, overrides] = ["defaults", "overrides"].map(|field| self.profiles.layer(&written[field]));
        let frame = Frame {
            defaults: self.profiles.expand(&defaults, author)?,
            overrides: self.profiles.expand(&overrides, author)?,
        };
        for layer in &frame.overrides {
            layer.refuse_runners("`overrides`", self.profiles.diagnostics);
        }
        Ok(frame)
    }

    /// The GitHub server of a runner that has no layers but the fleet's frame and `team`.
    fn server(&mut self, team: &Frame) -> String {
        let layers =
            || [&self.fleet.defaults, &team.defaults, &team.overrides, &self.fleet.overrides].into_iter().flatten();
        if !layers().any(|layer| layer.fields().server_url().is_present()) {
            return GITHUB.to_owned();
        }
        // Each runner reports what is wrong here.
        let unreported = &mut Diagnostics::default();
        let tree = Merged::new(&Schema::get().settings, layers().map(|layer| &**layer), unreported).tree;
        let server = self.filling.of(&tree, None, unreported).filled(&Shape::Text, SetFields(&tree).server_url());
        server.unwrap_or_default().as_str().unwrap_or(GITHUB).trim_end_matches('/').to_owned()
    }

    fn claims(&mut self) -> Result<Claims, Diagnostic> {
        let (spec, home) = (self.spec, self.server(&Frame::default()));
        let mut claims = Claims::new(spec.repositories(), FleetFields(self.parts.base).repositories(), &home);
        for (name, terms) in spec.teams().entries() {
            let frame = self.frame(terms, Author::Terms)?;
            let server = self.server(&frame);
            let diagnostics = &mut *self.profiles.diagnostics;
            let allowance = Allowance::new(name, terms, &server, diagnostics);
            let team = Rc::new(Tenant { name: name.clone(), allowance, frame, server });
            let Some(file) = self.parts.teams.get(name) else {
                diagnostics.push(missing_file(name, &terms.origin));
                continue;
            };
            for (key, written) in file["repositories"].entries() {
                team.allowance.check(key, written, &team.server, diagnostics);
                claims.add(Claim { team: team.clone(), key: key.clone(), written: written.clone() }, diagnostics);
            }
        }
        Ok(claims)
    }

    fn scope_layers(&mut self, key: &str, written: &Node, author: Author) -> Result<Vec<Authored>, Diagnostic> {
        if written.is_null() {
            let help = format!("write `{key}: {{}}` to take the runners of `defaults`");
            self.profiles.diagnostics.push(kind::NULL_VALUE.at(
                &written.origin,
                format!("the scope `{key}` is null"),
                help,
            ));
        }
        let layer = self.profiles.layer(written);
        self.profiles.expand(&layer, author)
    }

    /// `written` is the scope's key and layer in `spec`, if it has one there.
    fn scope(
        &mut self,
        kind: ScopeKind,
        written: Option<(&SmolStr, &Node)>,
        claimed: &Claimed,
    ) -> Result<(), Diagnostic> {
        let Some((key, first)) = claimed.first().map(|claim| (&claim.key, &claim.written)).or(written) else {
            return Ok(());
        };
        // An environment cannot mean the fleet's runners in a repository that the fleet has given to a team by name.
        let is_given = claimed.sole_team().is_some_and(|team| team.allowance.lists(key, &team.server));
        let author = if is_given { Author::Terms } else { Author::Repository };
        let own = written.map(|(key, layer)| self.scope_layers(key, layer, author)).transpose()?.unwrap_or_default();
        let mut teams = Vec::new();
        for claim in &claimed.claims {
            teams.push((claim, self.scope_layers(&claim.key, &claim.written, Author::Team)?));
        }
        let scope = (first.is_present()).then(|| Scope::of_kind(kind, key, &first.origin));
        let Some(scope) = scope.and_then(|scope| self.profiles.diagnostics.ok(scope)).map(Rc::new) else {
            return Ok(());
        };

        let listing = self.listing(kind, &own, claimed, &teams)?.0;
        if listing.is_empty() {
            self.stacks.empty_scopes.push(scope.origin.clone());
        }
        if self.stacks.runners.len() + listing.len() > MAX_RUNNERS {
            return Err(too_many_runners(&scope.origin));
        }
        let (fleet, no_frame) = (self.fleet.clone(), Frame::default());
        let defaults: Vec<_> = fleet.defaults.iter().map(|layer| inherited(kind, layer)).collect();
        // Every runner has a copy of the fleet's labels on each of its pods.
        let labels = 4 * (self.spec.labels().weight() + self.spec.annotations().weight());
        let shared = labels + weight(defaults.iter().chain(&own).chain(&fleet.overrides));
        self.profiles.charge(shared.saturating_mul(listing.len().max(1)), &scope.origin)?;
        for (key, listed) in listing {
            let origin = listed.entries.last().map(|entry| entry.origin.clone()).unwrap_or_default();
            if listed.entries.iter().all(|entry| self.parts.unconfirmed.contains(&entry.origin)) {
                self.unconfirmed_runner(&scope, &key, &origin);
            }
            let team = self.owner(&key, &listed, claimed);
            let frame = team.as_ref().map_or(&no_frame, |team| &team.frame);
            let mut layers = defaults.clone();
            layers.extend(frame.defaults.iter().map(|layer| inherited(kind, layer)));
            let is_owners =
                |(claim, _): &&TeamLayers<'_>| team.as_ref().is_some_and(|team| team.name == claim.team.name);
            layers.extend(teams.iter().filter(is_owners).flat_map(|(_, layers)| layers).cloned());
            self.profiles.charge(weight(layers.iter().skip(defaults.len()).chain(&frame.overrides)), &origin)?;
            put_over(&mut layers, own.clone());
            layers.extend(listed.layers);
            let team_overrides = layers.len()..layers.len() + frame.overrides.len();
            layers.extend(frame.overrides.iter().chain(&fleet.overrides).cloned());
            self.stacks.runners.push(Stack { scope: scope.clone(), key, origin, team, layers, team_overrides });
        }
        Ok(())
    }

    fn listing(
        &mut self,
        kind: ScopeKind,
        own: &[Authored],
        claimed: &Claimed,
        teams: &[TeamLayers<'_>],
    ) -> Result<Listing, Diagnostic> {
        let (mut listing, fleet, profiles) = (Listing::default(), &self.fleet, &mut self.profiles);
        // The runners that a team's `defaults` list go only to repositories that are its alone.
        let sole = claimed.sole_team().map(|team| &team.frame);
        if claimed.claims.iter().flat_map(|claim| &claim.team.frame.defaults).any(|layer| !layer.runners.is_empty()) {
            profiles.diagnostics.extend(claimed.contest());
        }
        for layer in fleet.defaults.iter().chain(sole.iter().flat_map(|frame| &frame.defaults)) {
            listing.remove(layer, profiles.diagnostics);
            listing.add(layer, None, profiles, |layer| inherited(kind, layer))?;
        }
        for (position, layer) in own.iter().enumerate() {
            listing.remove(layer, profiles.diagnostics);
            // The scope's own entries come after the teams', since an environment's among them change those.
            if position + 1 < own.len() {
                listing.add(layer, None, profiles, Authored::clone)?;
            }
        }
        for (claim, layers) in teams {
            for layer in layers {
                if sole.is_some() {
                    listing.remove(layer, profiles.diagnostics);
                } else {
                    profiles.diagnostics.extend(unlisting(layer, SetFields(&claim.written)));
                }
                listing.add(layer, Some(&claim.team), profiles, Authored::clone)?;
            }
        }
        if let Some(layer) = own.last() {
            listing.add(layer, None, profiles, Authored::clone)?;
        }
        for layer in sole.iter().flat_map(|frame| &frame.overrides).chain(&fleet.overrides) {
            listing.remove(layer, profiles.diagnostics);
        }
        Ok(listing)
    }

    /// The team that lists the runner `key`, or that alone names its repository. No other may have a say in it.
    fn owner(&mut self, key: &str, listed: &Listed, claimed: &Claimed) -> Option<Rc<Tenant>> {
        let diagnostics = &mut *self.profiles.diagnostics;
        if let Some(team) = claimed.sole_team() {
            return Some(team.clone());
        }
        let listing_team = listed.entries.iter().find_map(|entry| Some((entry, entry.team.as_ref()?)));
        let is_listing_team = |team: &Rc<Tenant>| listing_team.is_some_and(|(_, owner)| owner.name == team.name);
        for Claim { written, .. } in claimed.claims.iter().filter(|claim| !is_listing_team(&claim.team)) {
            if let Some(((_, setting), runner)) =
                written.entries().find(|(key, _)| *key != "runners").zip(listed.entries.last())
            {
                let help = format!("move it into your own runners; `{key}` is at {}", runner.origin);
                let message = "this would also reach runners that are not the team's";
                diagnostics.push(kind::TEAM_ALLOWANCE.at(&setting.origin, message, help));
            }
        }
        let Some((own, team)) = listing_team else {
            if self.parts.uses_team_name || claimed.claims.iter().any(|claim| claim.team.allowance.has_layers()) {
                diagnostics.extend(claimed.contest());
            }
            return claimed.first().map(|claim| claim.team.clone());
        };
        let is_environments = |entry: &Entry| {
            entry.author == Author::Repository
                && !SetFields(&claimed.fleets_own).runners().has(key)
                && !entry.is_from_profile
        };
        let is_others = |entry: &&Entry| !entry.team.as_ref().is_some_and(is_listing_team) && !is_environments(entry);
        diagnostics
            .extend(listed.entries.iter().find(is_others).map(|other| declared_twice(key, &own.origin, &other.origin)));
        Some(team.clone())
    }

    fn unconfirmed_runner(&mut self, scope: &Scope, key: &str, origin: &Origin) {
        let listed = self.spec.0[scope.kind.field()][&scope.key]["runners"].keys();
        let known = listed.chain(self.spec.defaults().runners().keys()).filter(|known| *known != key);
        let advice = suggest(key, known, "check its spelling and its scope's.");
        let help = format!("`{}` has none of that name: {advice} To add one, write `enabled: true`", scope.key);
        let message = format!("this environment is the first to name the runner `{key}`");
        self.profiles.diagnostics.push(kind::UNCONFIRMED_RUNNER.at(origin, message, help));
    }
}

fn weight<'a>(layers: impl Iterator<Item = &'a Authored>) -> usize {
    layers.map(|layer| layer.weight).sum()
}

/// The error for a team's `layer` that takes a runner off the list, or changes one there. `written` is the team's scope.
fn unlisting(layer: &Layer, written: SetFields<'_>) -> Option<Diagnostic> {
    let (_, origin) = layer.unset.iter().find(|(path, _)| match path.keys().as_slice() {
        ["runners", key, ..] => !written.runners().has(key),
        keys => keys == ["runners"],
    })?;
    let message = "this would remove runners from a repository that is not the team's alone";
    let help = "remove it; for a runner of your own, write `enabled: false`";
    Some(kind::TEAM_ALLOWANCE.at(if layer.is_profile { &written.extends().origin } else { origin }, message, help))
}

/// Repositories have no runner groups, so they drop the one that `defaults` gives to organizations.
fn inherited(kind: ScopeKind, default: &Authored) -> Authored {
    if kind != ScopeKind::Repository || default.fields().group().is_null() {
        return default.clone();
    }
    let mut layer = Layer::clone(default);
    layer.runners.clear();
    layer.values.remove(&["runnerGroup"]);
    Authored { layer: Rc::new(layer), author: default.author }
}
