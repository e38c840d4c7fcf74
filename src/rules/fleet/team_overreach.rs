use crate::arc::HOOK_TEMPLATE_VARIABLE;
use crate::kubernetes::Kind;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};
use crate::yaml::Node;

rule! {
    /// A team uses one of its allowed settings to affect more than its own runners. It writes a Namespace, or an object
    /// in another namespace; or it names a job template of its own, which its `limits` and `podSecurity` would not see.
    ///
    /// ```yaml team
    /// objects: {own: {apiVersion: v1, kind: ConfigMap, metadata: {name: own, namespace: kube-system}}}
    /// ```
    "team-overreach", Fixed, Runner
}

fn check(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let Some(team) = &runner.team else { return };
    for object in runner.tree["objects"].values() {
        let is_outside = Kind::of(object) == Kind::NAMESPACE
            || object["metadata"]["namespace"].as_str().is_some_and(|namespace| namespace != runner.namespace);
        if let Some(written) = written_by_team(object).filter(|_| is_outside) {
            let message = format!("the team `{team}` may make objects only in its runner's namespace");
            report.at(&written.origin, message, "ask the fleet's owners to put this in the team's `overrides`");
        }
    }
    let limits_resources = fleet.written()["teams"][team]["limits"].keys().any(|name| !name.ends_with("Runners"));
    let template = runner.container().map(|container| &container["env"][HOOK_TEMPLATE_VARIABLE]);
    if let Some(written) = template.and_then(written_by_team)
        && runner.mode().is_kubernetes()
        && (limits_resources || runner.settings.pod_security.is_some())
    {
        let message = format!("this job template would escape the `limits` and `podSecurity` of the team `{team}`");
        report.at(&written.origin, message, "remove it, and describe the job pod in `job`");
    }
}

/// The first value in `node` that stands in a team's file.
fn written_by_team(node: &Node) -> Option<&Node> {
    let is_teams = node.origin.team().is_some();
    is_teams.then_some(node).or_else(|| node.values().chain(node.items()).find_map(written_by_team))
}
