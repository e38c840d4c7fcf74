//! Reads layers, and puts the profiles that they extend beneath them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use smol_str::SmolStr;

use super::budget::Budget;
use super::layer::{Author, Authored, Layer};
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, kind, suggest};
use crate::schema::Schema;
use crate::yaml::Node;

const MAX_PROFILE_DEPTH: usize = 128;

pub(super) struct Profiles<'a> {
    spec: &'a Node,
    pub diagnostics: &'a mut Diagnostics,
    profiles: HashMap<&'a str, Rc<Layer>>,
    budget: &'a mut Budget,
    /// Every layer that was read.
    pub layers: Vec<Rc<Layer>>,
    pub used: HashSet<SmolStr>,
}

impl<'a> Profiles<'a> {
    pub fn new(spec: &'a Node, budget: &'a mut Budget, diagnostics: &'a mut Diagnostics) -> Result<Self, Diagnostic> {
        let mut read =
            Self { spec, diagnostics, profiles: HashMap::new(), budget, layers: Vec::new(), used: HashSet::new() };
        for (name, profile) in spec["profiles"].entries().filter(|(_, profile)| profile.is_present()) {
            let layer = Layer { is_profile: true, ..Layer::clone(&read.layer(profile)) };
            read.profiles.insert(name, Rc::new(layer));
        }
        read.check_profiles().map(|()| read)
    }

    pub fn layer(&mut self, written: &Node) -> Rc<Layer> {
        let layer = Rc::new(Layer::new(&Schema::get().settings, written, self.diagnostics));
        self.layers.push(layer.clone());
        self.layers.extend(layer.runners.iter().map(|(_, runner)| runner.clone()));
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

    /// The layer's profiles and then the layer.
    pub fn expand(&mut self, layer: &Rc<Layer>, author: Author) -> Result<Vec<Authored>, Diagnostic> {
        let (mut seen, mut layers) = (HashSet::new(), Vec::new());
        self.charge(layer.weight, &layer.values.origin)?;
        self.descend(layer, &mut Vec::new(), &mut seen, &mut layers)?;
        self.used.extend(seen);
        layers.push(layer.clone());
        Ok(layers.into_iter().map(|layer| Authored { layer, author }).collect())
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

    pub fn charge(&mut self, weight: usize, origin: &Origin) -> Result<(), Diagnostic> {
        self.budget.charge(weight, origin.or(&self.spec.origin))
    }
}
