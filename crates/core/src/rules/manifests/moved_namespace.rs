use std::collections::{BTreeSet, HashMap};

use crate::api::key as ours;
use crate::diagnostic::Origin;
use crate::kubernetes::{Kind, ObjectId};
use crate::references;
use crate::resolve::{Pod, PodRole};
use crate::rules::rendered::label;
use crate::rules::{Manifests, Report, rule};
use crate::view::{PolicySpec, Requirement, RuleFields};
use crate::yaml::Node;

rule! {
    /// The guard or the agent names other namespaces than those that the sets and the controller are in. kustomize's
    /// `namespace` moves rendered objects, and not those names. The guard then protects nothing, and the agent finds no set.
    /// The same holds for a Secret that is renamed there, in a namespace with so many sets that the guard lists it.
    ///
    /// ```yaml kustomization
    /// generators: [fleet.yaml]
    /// namespace: ci-dev
    /// ```
    "moved-namespace", Error, Manifests
}

const HELP: &str = "put `namespace` in the kustomization that lists `function-config/render`, with the fleet under \
    `resources`; or write `metadata.namespace` and `controller.namespace` in the fleet";

/// What the guards and agents of the fleets of one name say.
#[derive(Default)]
struct Named<'a> {
    guarded: BTreeSet<&'a str>,
    /// What the sets of crowded namespaces need.
    listed: BTreeSet<&'a str>,
    /// The conditions that list a controller.
    conditions: Vec<&'a str>,
    agents: Vec<&'a Pod>,
}

fn check(manifests: &Manifests<'_>, report: &mut Report<'_>) {
    let fleet_of = |manifest| label(manifest, ours::FLEET).text();
    let mut named: HashMap<_, Named<'_>> = HashMap::new();
    for (id, &manifest) in manifests.objects.iter().filter(|(id, _)| id.is(Kind::POLICY_BINDING) || id.is(Kind::POLICY))
    {
        let (own, spec) = (named.entry(fleet_of(manifest)).or_default(), PolicySpec(&manifest["spec"]));
        if id.is(Kind::POLICY_BINDING) {
            own.guarded.extend(spec.param_ref()["namespace"].as_str());
            let rules = spec.match_resources()["resourceRules"].items();
            own.listed.extend(rules.iter().flat_map(|rule| RuleFields(rule).resource_names().items()).map(Node::text));
        }
        let selected = spec.match_constraints()["namespaceSelector"]["matchExpressions"].items();
        own.guarded
            .extend(selected.iter().flat_map(|requirement| Requirement(requirement).values().items()).map(Node::text));
        let conditions = spec.match_conditions().items().iter().map(|condition| condition["expression"].text());
        own.conditions.extend(conditions.filter(|condition| condition.contains("\"Deployment/")));
    }
    for (pod, cron_job) in manifests.workloads(PodRole::Agent) {
        named.entry(fleet_of(cron_job)).or_default().agents.push(pod);
    }
    named.remove("");
    for (_, set) in manifests.sets.iter().filter(|(_, set)| label(set, ours::LISTED).is_present()) {
        let Some(own) = named.get(fleet_of(set)) else { continue };
        let is_guarded = |id: &ObjectId| {
            own.listed.contains(id.name.as_str())
                || manifests.objects.get(id).is_some_and(|object| label(object, ours::LISTED).is_present())
        };
        for (id, _) in references::of(set).iter().filter(|(id, _)| id.is(Kind::SECRET) && !is_guarded(id)) {
            let help = "generate or rename it in the kustomization that lists `function-config/render`";
            report.at(&Origin::named(id.to_string()), "the guard does not name this Secret, which a set uses", help);
        }
    }
    let mut refuse = |manifest: &Node, what: &str| {
        let namespace = manifest.metadata().namespace();
        report.at(&namespace.origin, format!("{what} does not name {}, where this is", namespace.text()), HELP);
    };
    let mut seen = BTreeSet::new();
    for (set, manifest) in
        manifests.sets.iter().filter(|(set, manifest)| seen.insert((fleet_of(manifest), &set.namespace)))
    {
        let Some(own) = named.get(fleet_of(manifest)) else { continue };
        // Another fleet of this name may have the guard or the agent, and this one none.
        let is_only_fleet = manifests.fleets_of(manifest).nth(1).is_none();
        if is_only_fleet && !own.guarded.is_empty() && !own.guarded.contains(set.namespace.as_str()) {
            refuse(manifest, "the guard");
        }
        if manifest.metadata().annotations().has(ours::AGENT_NAMESPACE)
            && own.lacks_argument("--namespace", &set.namespace)
        {
            refuse(manifest, "the agent");
        }
    }
    for (_, deployment) in manifests.workloads(PodRole::Controller) {
        let Some(own) = named.get(fleet_of(deployment)) else { continue };
        let namespace = deployment.metadata().namespace().text();
        let listed = format!("\"Deployment/{namespace}/");
        if !own.conditions.is_empty() && !own.conditions.iter().any(|condition| condition.contains(&listed)) {
            refuse(deployment, "the guard");
        }
        if own.lacks_argument("--controller-namespace", namespace) {
            refuse(deployment, "the agent");
        }
    }
}

impl Named<'_> {
    fn lacks_argument(&self, flag: &str, value: &str) -> bool {
        let argument = Node::from(format!("{flag}={value}"));
        let mut containers = self.agents.iter().flat_map(|pod| &pod.containers);
        !self.agents.is_empty() && !containers.any(|container| container.fields().args().items().contains(&argument))
    }
}
