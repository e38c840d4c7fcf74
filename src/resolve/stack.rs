//! Which layers each runner has, lowest first. Nothing is merged here, so the limits are met before the work is done.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use smol_str::SmolStr;

use super::fill::Subject;
use super::layer::Layer;
use super::merge::null_over_value;
use super::overlay::Unconfirmed;
use super::runner_limit::{MAX_RUNNERS, too_many_runners};
use super::scope::{Scope, ScopeKind};
use super::team::Joined;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Path, Reported, kind, suggest};
use crate::schema::Schema;
use crate::yaml::Node;

const MAX_PROFILE_DEPTH: usize = 128;
/// In [`Node::weight`], over the layers of all runners.
const MAX_WEIGHT: usize = 256 << 20;

pub(super) struct Stack {
    pub scope: Rc<Scope>,
    /// The scope's key in `spec`.
    pub scope_key: SmolStr,
    pub key: SmolStr,
    /// The runner's highest entry.
    pub origin: Origin,
    /// The team that owns it, if the fleet does not.
    pub team: Option<SmolStr>,
    pub layers: Vec<Rc<Layer>>,
    /// Which of the layers are its team's `overrides`.
    pub team_overrides: Range<usize>,
}

impl Stack {
    pub fn subject(&self) -> Subject<'_> {
        Subject { scope: &self.scope, key: &self.key, team: self.team.as_deref() }
    }
}

#[derive(Default)]
pub(super) struct Stacks {
    pub runners: Vec<Stack>,
    pub layers: Vec<Rc<Layer>>,
    pub used_profiles: HashSet<SmolStr>,
    pub empty_scopes: Vec<Origin>,
}

/// Fails if a limit is exceeded.
pub(super) fn build(
    spec: &Node,
    joined: &Joined<'_>,
    unconfirmed: &Unconfirmed,
    diagnostics: &mut Diagnostics,
) -> Result<Stacks, Reported> {
    let mut builder = Builder {
        spec,
        joined,
        unconfirmed,
        diagnostics,
        profiles: HashMap::new(),
        teams: HashMap::new(),
        weight: 0,
        stacks: Stacks::default(),
    };
    let built = builder.build().map(|()| builder.stacks);
    diagnostics.require(built)
}

struct Builder<'a> {
    spec: &'a Node,
    joined: &'a Joined<'a>,
    unconfirmed: &'a Unconfirmed,
    diagnostics: &'a mut Diagnostics,
    profiles: HashMap<&'a str, Rc<Layer>>,
    teams: HashMap<&'a str, Rc<Frame>>,
    weight: usize,
    stacks: Stacks,
}

/// The `defaults` and the `overrides` of the fleet or of a team, each after its profiles.
#[derive(Default)]
struct Frame {
    defaults: Vec<Rc<Layer>>,
    overrides: Vec<Rc<Layer>>,
}

/// The layers that each runner's entries in one scope give, and where those entries are.
type Entries = BTreeMap<SmolStr, (Vec<Rc<Layer>>, Vec<Origin>)>;

impl Builder<'_> {
    fn build(&mut self) -> Result<(), Diagnostic> {
        let spec = self.spec;
        for (name, profile) in spec["profiles"].entries().filter(|(_, profile)| !profile.is_null()) {
            let layer = Layer { is_profile: true, ..Layer::clone(&self.layer(profile)) };
            self.profiles.insert(name, Rc::new(layer));
        }
        self.check_profiles()?;
        let fleet = self.frame(spec)?;
        for (name, terms) in spec["teams"].entries() {
            if terms.has("defaults") || terms.has("overrides") {
                let frame = self.frame(terms)?;
                self.teams.insert(name, Rc::new(frame));
            }
        }
        for kind in ScopeKind::ALL {
            for (key, written) in spec[kind.field()].entries() {
                let layer = self.layer(written);
                let own = self.expand(&layer)?;
                if written.is_null() {
                    let help = format!("write `{key}: {{}}` to take the runners of `defaults`");
                    self.diagnostics.push(kind::NULL_VALUE.at(
                        &written.origin,
                        format!("the scope `{key}` is null"),
                        help,
                    ));
                } else if let Some(scope) = self.diagnostics.ok(Scope::of_kind(kind, key, &written.origin)) {
                    self.scope(key, &Rc::new(scope), &fleet, &own)?;
                }
            }
        }
        Ok(())
    }

    fn frame(&mut self, written: &Node) -> Result<Frame, Diagnostic> {
        let [defaults, overrides] = ["defaults", "overrides"].map(|field| self.layer(&written[field]));
        let frame = Frame { defaults: self.expand(&defaults)?, overrides: self.expand(&overrides)? };
        frame.overrides.iter().for_each(|layer| layer.refuse_runners("`overrides`", self.diagnostics));
        Ok(frame)
    }

    fn frame_of(&self, team: Option<&SmolStr>) -> Option<Rc<Frame>> {
        self.teams.get(team?.as_str()).cloned()
    }

    fn layer(&mut self, written: &Node) -> Rc<Layer> {
        let layer = Rc::new(Layer::new(&Schema::get().settings, written, self.diagnostics));
        self.stacks.layers.push(layer.clone());
        self.stacks.layers.extend(layer.runners.iter().map(|(_, runner)| runner.clone()));
        layer
    }

    /// Finds cycles and unknown names in profiles that nothing uses, too.
    fn check_profiles(&mut self) -> Result<(), Diagnostic> {
        for (name, profile) in self.spec["profiles"].entries() {
            if let Some(layer) = self.profiles.get(name.as_str()).cloned() {
                self.charge(layer.weight, &profile.origin)?;
                self.descend(&layer, &mut vec![name.clone()], &mut HashSet::new(), &mut Vec::new())?;
                for (_, runner) in &layer.runners {
                    self.descend(runner, &mut Vec::new(), &mut HashSet::new(), &mut Vec::new())?;
                }
            }
        }
        Ok(())
    }

    /// `written` is the scope's key in `spec`.
    fn scope(
        &mut self,
        written: &SmolStr,
        scope: &Rc<Scope>,
        fleet: &Frame,
        own: &[Rc<Layer>],
    ) -> Result<(), Diagnostic> {
        let inherit =
            |layer: &Rc<Layer>| if scope.kind == ScopeKind::Repository { without_group(layer) } else { layer.clone() };
        // The runners that a team's `defaults` list go only to repositories that are its alone.
        let sole_team = self.frame_of(self.joined.sole_team(written));
        for (team, error) in self.joined.rivals(written) {
            let lists_runners = |team: Rc<Frame>| team.defaults.iter().any(|layer| !layer.runners.is_empty());
            self.diagnostics.extend(self.frame_of(Some(team)).is_some_and(lists_runners).then_some(error));
        }
        let mut entries = Entries::new();
        for layer in fleet.defaults.iter().chain(sole_team.iter().flat_map(|team| &team.defaults)) {
            self.add_entries(layer, &mut entries, inherit)?;
        }
        for layer in own.iter().chain(sole_team.iter().flat_map(|team| &team.overrides)).chain(&fleet.overrides) {
            self.add_entries(layer, &mut entries, Rc::clone)?;
        }
        if entries.is_empty() {
            self.stacks.empty_scopes.push(scope.origin.clone());
        }
        if self.stacks.runners.len() + entries.len() > MAX_RUNNERS {
            return Err(too_many_runners(&scope.origin));
        }
        let defaults: Vec<_> = fleet.defaults.iter().map(inherit).collect();
        // Every runner has a copy of the fleet's labels on each of its pods.
        let shared = 4 * (self.spec["labels"].weight() + self.spec["annotations"].weight())
            + defaults.iter().chain(own).chain(&fleet.overrides).map(|layer| layer.weight).sum::<usize>();
        self.charge(shared.saturating_mul(entries.len().max(1)), &scope.origin)?;
        for (key, (listed, entries)) in entries {
            let origin = entries.last().cloned().unwrap_or_default();
            if entries.iter().all(|entry| entry.address().is_some_and(|address| self.unconfirmed.contains(&address))) {
                self.unconfirmed_runner(scope, &key, &origin);
            }
            let team = self.joined.owner(written, &key, &entries, self.diagnostics);
            let frame = self.frame_of(team.as_ref());
            let (beneath, above) = frame.as_ref().map_or((&[][..], &[][..]), |team| (&team.defaults, &team.overrides));
            self.charge(beneath.iter().chain(above).map(|layer| layer.weight).sum(), &origin)?;
            let beneath = Vec::from_iter(beneath.iter().map(inherit));
            let layers = [&defaults, &beneath, own, &listed, above, &fleet.overrides].concat();
            let overridden_from = layers.len() - above.len() - fleet.overrides.len();
            let team_overrides = overridden_from..overridden_from + above.len();
            self.stacks.runners.push(Stack {
                scope: scope.clone(),
                scope_key: written.clone(),
                key,
                origin,
                team,
                layers,
                team_overrides,
            });
        }
        Ok(())
    }

    fn unconfirmed_runner(&mut self, scope: &Scope, key: &str, origin: &Origin) {
        let listed = self.spec[scope.kind.field()][&scope.key]["runners"].keys();
        let known = listed.chain(self.spec["defaults"]["runners"].keys()).filter(|known| *known != key);
        let advice = suggest(key, known, "check its spelling and its scope's.");
        let help = format!("`{}` has none of that name: {advice} To add one, write `enabled: true`", scope.key);
        let message = format!("this environment is the first to name the runner `{key}`");
        self.diagnostics.push(kind::UNCONFIRMED_RUNNER.at(origin, message, help));
    }

    fn add_entries(
        &mut self,
        layer: &Layer,
        entries: &mut Entries,
        adapt: impl Fn(&Rc<Layer>) -> Rc<Layer>,
    ) -> Result<(), Diagnostic> {
        for (path, origin) in &layer.unset {
            match path.keys().as_slice() {
                ["runners"] => entries.clear(),
                ["runners", key] => drop(entries.remove(*key)),
                ["runners", key, rest @ ..] => {
                    let unsetting = Rc::new(Layer::unsetting(Path::of(rest.iter().copied()), origin));
                    if let Some((layers, _)) = entries.get_mut(*key) {
                        layers.push(unsetting.clone());
                    }
                }
                _ => {}
            }
        }
        for (path, origin) in layer.nulls.iter().filter(|(path, _)| !entries.is_empty() && path.keys() == ["runners"]) {
            self.diagnostics.push(null_over_value(&Schema::get().settings, path, origin));
        }

        for (key, runner) in &layer.runners {
            let expanded = self.expand(runner)?;
            for layer in expanded.iter() {
                layer.refuse_runners("a runner", self.diagnostics);
            }
            let (layers, origins) = entries.entry(key.clone()).or_default();
            layers.extend(expanded.iter().map(&adapt));
            origins.push(runner.values.origin.clone());
        }
        Ok(())
    }

    /// The layer's profiles and then the layer.
    fn expand(&mut self, layer: &Rc<Layer>) -> Result<Vec<Rc<Layer>>, Diagnostic> {
        let (mut seen, mut layers) = (HashSet::new(), Vec::new());
        self.charge(layer.weight, &layer.values.origin)?;
        self.descend(layer, &mut Vec::new(), &mut seen, &mut layers)?;
        self.stacks.used_profiles.extend(seen);
        layers.push(layer.clone());
        Ok(layers)
    }

    fn descend(
        &mut self,
        layer: &Layer,
        trail: &mut Vec<SmolStr>,
        seen: &mut HashSet<SmolStr>,
        layers: &mut Vec<Rc<Layer>>,
    ) -> Result<(), Diagnostic> {
        for extended in layer.extends.items() {
            let name = SmolStr::new(extended.text());
            let Some(profile) = self.profiles.get(name.as_str()).cloned() else {
                self.unknown_profile(extended)?;
                continue;
            };
            if trail.first() == Some(&name) {
                // Each member of a circle finds it; the one with the first name reports it.
                if trail.iter().min() == Some(&name) {
                    let message = format!("profiles extend each other: {} -> {name}", trail.join(" -> "));
                    let help = "remove one of these links";
                    self.diagnostics.push(kind::PROFILE_CYCLE.at(&extended.origin, message, help));
                }
            } else if trail.len() >= MAX_PROFILE_DEPTH {
                let message = format!("profiles extend each other past the depth limit of {MAX_PROFILE_DEPTH}");
                return Err(kind::LIMIT.at(&extended.origin, message, "shorten the chain"));
            } else if seen.insert(name.clone()) {
                self.charge(profile.weight, &extended.origin)?;
                trail.push(name);
                self.descend(&profile, trail, seen, layers)?;
                trail.pop();
                layers.push(profile);
            }
        }
        Ok(())
    }

    fn unknown_profile(&mut self, extended: &Node) -> Result<(), Diagnostic> {
        let name = extended.text();
        let declared = self.spec["profiles"].keys().filter(|declared| self.profiles.contains_key(declared));
        let help = suggest(name, declared, &format!("declare it: `spec.profiles.{name}: {{}}`"));
        self.diagnostics.push(kind::UNKNOWN_PROFILE.at(
            &extended.origin,
            format!("there is no profile `{name}`"),
            help,
        ));
        // Looking for the nearest name is work too.
        self.charge(self.profiles.len().min(500) * 16, &extended.origin)
    }

    fn charge(&mut self, weight: usize, origin: &Origin) -> Result<(), Diagnostic> {
        self.weight = self.weight.saturating_add(weight);
        if self.weight <= MAX_WEIGHT {
            return Ok(());
        }
        let message = "the runners' layers and profiles expand to more than the limit of 256 MiB";
        Err(kind::LIMIT.at(origin.or(&self.spec.origin), message, "extend fewer profiles, or split the fleet"))
    }
}

/// Repositories have no runner groups, so they drop the one that `defaults` gives to organizations.
fn without_group(layer: &Rc<Layer>) -> Rc<Layer> {
    if !layer.values.has("runnerGroup") {
        return layer.clone();
    }
    let mut layer = Layer::clone(layer);
    layer.runners.clear();
    layer.values.remove(&["runnerGroup"]);
    Rc::new(layer)
}
