//! From a RunnerFleet document to a [`Fleet`].

use std::collections::{HashMap, HashSet};

use super::budget::Budget;
use super::controller::Controller;
use super::fill::{Filling, without_templates};
use super::fleet::{Fleet, KubernetesVersion};
use super::hidden::Hidden;
use super::images::Images;
use super::layer_id::Part;
use super::merge::deserialize;
use super::overlay::{Overlay, Unconfirmed};
use super::runner::Runner;
use super::stack::{self, Parts};
use super::stages::Resolver;
use super::team::Teams;
use super::written::{Written, required};
use super::{agent, environment, own_metadata, workloads};
use crate::api::Spec;
use crate::arc::Version;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, kind};
use crate::schema::{self, Schema};
use crate::view::{AgentFields, FleetFields};
use crate::yaml::Node;

/// Goes on past errors wherever it can, so that one run reports them all. The fleet is sound only without errors.
///
/// `chosen` is the environment's name, or null to leave the choice to the fleet.
pub fn resolve(
    written: &Written,
    chosen: &Node,
    teams: &Teams,
    budget: &mut Budget,
    diagnostics: &mut Diagnostics,
) -> Result<Fleet, Reported> {
    let base = &written.document["spec"];
    let chosen = if chosen.is_null() || !written.has_environments() { FleetFields(base).environment() } else { chosen };
    let chain = diagnostics.require(written.environments.chain(chosen))?;
    let (mut with_nulls, mut unconfirmed) = (base.clone(), Unconfirmed::new());
    let mut teams = teams.specs();
    let weight = [base].into_iter().chain(chain.values().copied()).chain(teams.values()).map(Node::weight).sum();
    diagnostics.require(budget.charge(weight, &base.origin))?;
    environment::merge(
        &chain,
        &mut with_nulls,
        &mut teams,
        &mut Overlay { unconfirmed: &mut unconfirmed, diagnostics },
    );
    own_metadata::pass_on(&written.document["metadata"], &mut with_nulls);
    let mut document = written.document.clone();
    document.set(&["spec"], &with_nulls);
    let document = document.without_nulls();

    let help = format!("add the controller's version, such as `arcVersion: {}`", Version::NEWEST);
    let version = required(&written.raw, &document, &["spec", "arcVersion"], &help, diagnostics);
    let version = version.and_then(|version| diagnostics.require(arc_version(version)));
    let kubernetes = diagnostics.require(kubernetes_version(&document["spec"]["kubernetesVersion"]));
    let uses_team_name = written.mentioned.contains("runner.team");
    let parts = Parts { spec: &with_nulls, base, teams: &teams, unconfirmed: &unconfirmed, uses_team_name };
    let filling = Filling::new(written.name.as_deref().unwrap_or_default(), chosen.as_str(), "");
    let stacks = stack::build(&parts, filling, budget, diagnostics)?;
    let (name, version, kubernetes) = (written.name.clone()?, version?, kubernetes?);
    let spec = typed_spec(&document["spec"], diagnostics)?;
    let environments = chain.iter().map(|(name, part)| (Part::Environment((*name).into()), (*part).clone()));
    let files = FleetFields(&with_nulls)
        .teams()
        .keys()
        .filter_map(|name| Some((Part::Team(name.into()), teams.get(name)?.clone())));
    let final_values = |layer: &super::layer::Layer| {
        if layer.has_templates { without_templates(&layer.values) } else { layer.values.clone() }
    };
    let kustomized = written.kustomized.clone();
    let images = Images::new(kustomized.images.clone(), &document["spec"]["registries"], diagnostics);
    let mut fleet = Fleet {
        name,
        environment: chosen.as_str().map(str::to_owned),
        today: None,
        controller: Controller::resolve(
            &spec.controller,
            FleetFields(&with_nulls),
            version,
            &kustomized,
            &images,
            diagnostics,
        ),
        kustomized,
        images,
        parts: [(Part::Fleet, base.clone())].into_iter().chain(environments).chain(files).collect(),
        document,
        spec,
        version,
        kubernetes,
        agent: None,
        runners: Vec::new(),
        workloads: Vec::new(),
        binds_built_in_account: Default::default(),
        layers: stacks.layers.iter().map(|layer| final_values(layer)).collect(),
        accounts: Vec::new(),
        hidden: Hidden::default(),
        used_profiles: stacks.used_profiles,
        mentioned: written.mentioned.clone(),
        crowded_namespaces: HashSet::new(),
        lists_runners: !stacks.runners.is_empty(),
        empty_scopes: stacks.empty_scopes,
    };
    let mut resolver = Resolver::new(&fleet, &written.environments.0.origin, budget, diagnostics);
    let resolved: Vec<_> = stacks.runners.iter().map(|stack| resolver.runner(stack)).collect();
    let (filled, accounts, hidden) = (resolver.filled, resolver.accounts.forms, resolver.hidden);
    if !hidden.is_empty() {
        let hidden = hidden.clone();
        diagnostics.mask(move |text| hidden.masked_text(text));
    }
    (fleet.accounts, fleet.hidden) = (accounts, hidden);
    fleet.layers.extend(filled);
    fleet.runners = resolved.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
    fleet.crowded_namespaces = crowded_namespaces(&fleet.runners);
    fleet.workloads = workloads::of(&fleet, diagnostics);
    fleet.agent = agent::resolve(&fleet, FleetFields(&with_nulls).agent().0, diagnostics);
    diagnostics.extend(runners_elsewhere(&fleet));
    Ok(fleet)
}

/// Those with more sets than the guard can ask about a deletion in three milliseconds.
fn crowded_namespaces(runners: &[Runner]) -> HashSet<String> {
    const MOST_SETS: usize = 12;
    let mut counts = HashMap::new();
    for runner in runners {
        *counts.entry(&runner.namespace).or_insert(0) += 1;
    }
    counts.into_iter().filter(|(_, count)| *count > MOST_SETS).map(|(namespace, _)| namespace.clone()).collect()
}

/// kustomize's `namespace` is only the default. To put a runner elsewhere would be to pass it over in silence.
fn runners_elsewhere(fleet: &Fleet) -> impl Iterator<Item = Diagnostic> {
    let wanted = fleet.kustomized.namespace.as_str();
    fleet.runners.iter().filter_map(move |runner| {
        let wanted = wanted.filter(|wanted| *wanted != runner.namespace)?;
        let message = format!("this puts runners in another namespace than the kustomization's, which is {wanted}");
        let help = "remove this line, or remove `namespace` from the kustomization";
        Some(kind::OVERLAY.at(runner.fields().namespace().origin.or(&runner.origin), message, help))
    })
}

/// The parts of `spec` that are not layers are complete as written.
fn typed_spec(written: &Node, diagnostics: &mut Diagnostics) -> Result<Spec, Reported> {
    let mut spec = written.clone();
    for field in ["serviceAccounts", "roles", "secrets"] {
        if let Some((shape, tree)) = Schema::get().spec.child(field).zip(spec.get_mut(field)) {
            schema::require_fields(shape, tree, &written.origin, diagnostics);
        }
    }
    if let Some(agent) = spec.get("agent").filter(|agent| AgentFields(agent).image().text().is_empty()) {
        let help = "add `image`, with your build of runner-fleet's Containerfile";
        return Err(diagnostics.fail(kind::MISSING_FIELD.at(&agent.origin, "the agent has no `image`", help)));
    }
    diagnostics.require(deserialize(&spec))
}

fn arc_version(written: &Node) -> Result<Version, Diagnostic> {
    let (message, help) = match Version::parse(written.text()) {
        Some(version) if version >= Version::OLDEST => return Ok(version),
        Some(version) => (format!("ARC {version} is too old"), format!("upgrade to {} or later", Version::OLDEST)),
        None => ("this is not an ARC version".into(), format!("write X.Y.Z, such as {}", Version::NEWEST)),
    };
    Err(kind::INVALID_VERSION.at(&written.origin, message, help))
}

fn kubernetes_version(written: &Node) -> Result<KubernetesVersion, Diagnostic> {
    written.as_str().map_or(Some(KubernetesVersion::RECENT), KubernetesVersion::parse).ok_or_else(|| {
        kind::INVALID_VERSION.at(
            &written.origin,
            "this is not a Kubernetes version",
            "write it like \"1.30\", in quotes",
        )
    })
}
