use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};
use crate::yaml::Node;

rule! {
    /// Two profiles of one runner each set a required affinity, or topology spread constraints. Such a list replaces
    /// the one beneath it, so the runner has only the later profile's.
    ///
    /// ```yaml
    /// profiles:
    ///   zones: {pod: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}}
    ///   nodes: {pod: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: node, whenUnsatisfiable: DoNotSchedule}]}}
    /// defaults: {extends: [zones, nodes]}
    /// ```
    "affinity-replaced", Error, Runner
}

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const LISTS: [&[&str]; 4] = [
    &["affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms"],
    &["affinity", "podAffinity", REQUIRED],
    &["affinity", "podAntiAffinity", REQUIRED],
    &["topologySpreadConstraints"],
];

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    for (pod, list) in runner
        .pods()
        .flat_map(|pod| LISTS.map(|list| (pod, list)))
        .filter(|(pod, list)| pod.fields.dig(list).is_present())
    {
        let (path, kept) = ([pod.role.section(), &["pod"], list].concat(), pod.fields.dig(list));
        let mut writers =
            runner.layers.iter().rev().filter(|profile| profile.is_profile && profile.values.dig(&path).is_present());
        let Some(winner) = writers.next().filter(|profile| profile.values.dig(&path).origin.is(&kept.origin)) else {
            continue;
        };
        // One that builds on others, or unsets the list first, means to replace it.
        let is_lost = |lost: &&Node| lost.items().iter().any(|item| !kept.items().contains(item));
        if !winner.builds_on(&path)
            && let Some(lost) = writers.map(|profile| profile.values.dig(&path)).find(is_lost)
        {
            let help = format!(
                "write one list that has both, or use `nodeSelector`, which merges; the other is at {}",
                lost.origin
            );
            report.at(&kept.origin, "this list has replaced another profile's", help);
        }
    }
}
