use crate::resolve::Fleet;
use crate::rules::{Report, rule};

rule! {
    /// The agent shares its namespace with a kubernetes-mode runner. That runner's jobs can start pods as any account
    /// there, and so could use the agent's rights.
    ///
    /// ```yaml
    /// agent: {image: registry.example.com/runner-fleet:0.2.0, namespace: arc-runners}
    /// defaults: {containerMode: kubernetes}
    /// ```
    "agent-namespace", Fixed, Neighbours
}

fn check(fleet: &Fleet, fleets: &[Fleet], report: &mut Report<'_>) {
    let Some(agent) = &fleet.agent else { return };
    let mut runners = fleets.iter().flat_map(|fleet| &fleet.runners);
    if let Some(runner) = runners.find(|runner| runner.mode().is_kubernetes() && runner.namespace == agent.namespace) {
        let written = fleet.written().agent().0;
        report.at(
            written["namespace"].origin.or(&written.origin),
            format!("in {}, the jobs of `{}` could start pods as the agent's account", agent.namespace, runner.title()),
            "set `agent.namespace` to one that has no kubernetes-mode runner",
        );
    }
}
