use std::collections::HashMap;

use crate::api::PodSecurity;
use crate::arc::HOOK_TEMPLATE_VARIABLE;
use crate::kubernetes::Kind;
use crate::resolve::{Fleet, RUNNER, Runner};
use crate::rules::{Report, rule};
use crate::yaml::Node;

rule! {
    /// A team affects more than its own runners. It writes a Namespace, or an object in another namespace. It names a job
    /// template of its own, which its `limits` and `podSecurity` would not see. Its runner answers to a name or label
    /// of another's in one repository, or lowers the Pod Security level of a namespace that it shares.
    ///
    /// ```yaml team
    /// objects: {own: {apiVersion: v1, kind: ConfigMap, metadata: {name: own, namespace: kube-system}}}
    /// ```
    "team-overreach", Fixed, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    if fleet.runners.iter().all(|runner| runner.team.is_none()) {
        return;
    }
    for runner in &fleet.runners {
        if let Some(team) = &runner.team {
            check_objects(runner, team, report);
            check_job_template(fleet, runner, team, report);
        }
    }
    check_labels(fleet, report);
    check_levels(fleet, report);
}

/// What the team's file has at `path`, if the runner still has anything there.
fn written_by_team<'a>(runner: &'a Runner, path: &[&str]) -> Option<&'a Node> {
    let written = runner.layers.iter().filter(|layer| layer.is_teams()).map(|layer| layer.values.dig(path));
    written.rev().find(|value| value.is_present() && runner.tree.dig(path).is_present())
}

fn check_objects(runner: &Runner, team: &str, report: &mut Report<'_>) {
    for (key, (id, _)) in runner.fields().objects().keys().zip(runner.objects()) {
        let is_outside = id.is(Kind::NAMESPACE) || id.namespace != runner.namespace;
        if let Some(written) = written_by_team(runner, &["objects", key])
            && is_outside
        {
            let message = format!("the team `{team}` may make objects only in its runner's namespace");
            report.at(&written.origin, message, "ask the fleet's owners to put this in the team's `overrides`");
        }
    }
}

fn check_job_template(fleet: &Fleet, runner: &Runner, team: &str, report: &mut Report<'_>) {
    let limits_resources = fleet.written().teams()[team]["limits"].keys().any(|name| !name.ends_with("Runners"));
    if let Some(written) = written_by_team(runner, &["containers", RUNNER, "env", HOOK_TEMPLATE_VARIABLE])
        && runner.mode().is_kubernetes()
        && (limits_resources || runner.settings.pod_security.is_some())
    {
        let message = format!("this job template would escape the `limits` and `podSecurity` of the team `{team}`");
        report.at(&written.origin, message, "remove it, and describe the job pod in `job`");
    }
}

/// The names by which a job can ask for `runner`, with whether its team chose each.
fn addresses(runner: &Runner) -> impl Iterator<Item = (&str, bool)> {
    let chosen = runner.layers.iter().filter(|layer| layer.is_teams()).any(|layer| layer.values.has("scaleSetLabels"));
    let labels = runner.fields().scale_set_labels().items().iter().map(move |label| (label.text(), chosen));
    labels.chain([(runner.runs_on.as_str(), runner.team.is_some())])
}

fn check_labels(fleet: &Fleet, report: &mut Report<'_>) {
    // For each repository and name, the first runner of each owner.
    let mut served: HashMap<_, Vec<&Runner>> = HashMap::new();
    let key = |runner: &Runner, name: &str| (runner.url.to_lowercase(), name.to_lowercase());
    for runner in &fleet.runners {
        for (name, _) in addresses(runner) {
            let owners = served.entry(key(runner, name)).or_default();
            if owners.len() < 2 && owners.iter().all(|other| other.team != runner.team) {
                owners.push(runner);
            }
        }
    }
    for runner in &fleet.runners {
        for (name, _) in addresses(runner).filter(|(_, is_chosen)| *is_chosen) {
            if let Some(other) =
                served.get(&key(runner, name)).into_iter().flatten().find(|other| other.team != runner.team)
            {
                let message = format!("as `{name}`, this runner takes jobs that are meant for `{}`", other.title());
                report.at(&runner.origin, message, "give it another name");
            }
        }
    }
}

/// A namespace that the fleet makes enforces the most permissive level among its runners.
fn check_levels(fleet: &Fleet, report: &mut Report<'_>) {
    let mut lowest = HashMap::<_, HashMap<_, (Option<PodSecurity>, &Runner)>>::new();
    for runner in &fleet.runners {
        let level = (runner.settings.pod_security, runner);
        let known = lowest.entry(&runner.namespace).or_default().entry(runner.team.as_deref()).or_insert(level);
        if level.0 < known.0 {
            *known = level;
        }
    }
    let objects = fleet.objects();
    for (namespace, owners) in lowest {
        let is_made = fleet.spec.create_namespaces || objects.contains_key(&Kind::NAMESPACE.id("", namespace));
        let mut levels: Vec<_> = owners.into_values().collect();
        levels.sort_by_key(|(level, runner)| (*level, &runner.team));
        if let [(level, runner), (Some(others), _), ..] = levels[..]
            && is_made
            && runner.team.is_some()
            && level.unwrap_or(PodSecurity::Privileged) < others
        {
            let message =
                format!("this runner lowers the level of {namespace}, which is `{}` without it", others.as_str());
            report.at(
                &runner.origin,
                message,
                "the fleet's owners can give the team that `podSecurity`, or a namespace of its own",
            );
        }
    }
}
