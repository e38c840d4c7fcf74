use crate::resolve::{Fleet, Part, Scope, ScopeKind};
use crate::rules::{Report, rule};

rule! {
    /// An environment names a scope that the fleet lacks, and the fleet has one that differs by a letter. The new scope
    /// gets the runners of `defaults`, and the old one is left as it was. `enabled: true` says that it is meant.
    ///
    /// ```yaml
    /// defaults: {runners: {build: {}}}
    /// environments: {production: {repositories: {acme/wbe: {maxRunners: 50}}}}
    /// ```
    "misspelt-scope", Warn, Fleet
}

/// More would take long, in a fleet with thousands of new scopes and thousands of old ones.
const MOST_JUDGED: usize = 100;

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for field in ScopeKind::ALL.map(ScopeKind::field) {
        let merged = &fleet.written().0[field];
        let environments = fleet.parts.iter().filter(|(part, _)| matches!(part, Part::Environment(_)));
        let added = environments.flat_map(|(_, spec)| spec[field].entries());
        let added = added.filter(|(key, scope)| merged[key].origin.is(&scope.origin));
        for (key, scope) in added.take(MOST_JUDGED) {
            let is_meant = scope["runners"].values().chain([scope]).any(|layer| layer["enabled"].is_true());
            let others = fleet.parts.iter().filter(|(part, _)| !matches!(part, Part::Environment(_)));
            let known = others.flat_map(|(_, spec)| spec[field].entries()).map(|(known, _)| known);
            // A team's repository is not in `spec`.
            let is_meant = is_meant || known.clone().any(|known| known.eq_ignore_ascii_case(key));
            let meant = known.clone().find(|known| is_slip(key, known));
            if let Some(meant) = meant
                && !is_meant
            {
                let help = format!("did you mean `{meant}`? To add a scope, write `enabled: true` in it");
                report.at(&scope.origin, format!("this environment is the first to name `{key}`"), help);
            }
        }
    }
}

/// `web2` beside `web`, and `app` beside `api`, are names of their own.
fn is_slip(written: &str, known: &str) -> bool {
    let [written, known] =
        [written, known].map(|key| Scope::parse(key).map(|scope| scope.identity()).unwrap_or_default());
    let letters = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    let is_short = written.rsplit('/').next().is_some_and(|name| name.len() < 5);
    strsim::osa_distance(&written, &known) == 1
        && letters(&written) != letters(&known)
        && !(is_short && strsim::hamming(&written, &known) == Ok(1))
}
