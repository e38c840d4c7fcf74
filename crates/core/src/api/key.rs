//! The labels and annotations that this tool writes.

pub const PREFIX: &str = "runnerfleet.dev/";

/// The value of `app.kubernetes.io/managed-by`.
pub const TOOL: &str = "runner-fleet";
/// Label: the fleet that made an object.
pub const FLEET: &str = "runnerfleet.dev/fleet";
/// On a runner pod template: a hash of all that should roll it and otherwise would not.
pub const STAMP: &str = "runnerfleet.dev/stamp";
/// On a set: the shared manager Role that it needs.
pub const MANAGER_ROLE: &str = "runnerfleet.dev/manager-role";
/// The `app.kubernetes.io/component` of a shared manager Role and its binding.
pub const MANAGER_COMPONENT: &str = "shared-manager-role";
/// On the Role of a kubernetes mode and its binding: the accounts that hold it, each with a comma, for the guard.
pub const HOOK_ACCOUNTS: &str = "runnerfleet.dev/hook-accounts";
/// Label, in a namespace with many sets: the guard lists what this set needs, or this is such an object.
pub const LISTED: &str = "runnerfleet.dev/listed";
/// Set to `true` by a user, lets an object past the guard.
pub const ALLOW_DELETE: &str = "runnerfleet.dev/allow-delete";
/// Label: this ConfigMap is an inventory of `apply`.
pub const INVENTORY: &str = "runnerfleet.dev/inventory";
/// Under kpt: the file, in the same package, of the fleet that made an object.
pub const SOURCE: &str = "runnerfleet.dev/source";
/// On a set: the environment that it was rendered for, if any.
pub const ENVIRONMENT: &str = "runnerfleet.dev/environment";
/// On a set: its schedule, as JSON.
pub const SCHEDULE: &str = "runnerfleet.dev/schedule";
/// On a set: `true` while the fleet has paused it.
pub const PAUSED: &str = "runnerfleet.dev/paused";
/// On a set: where its fleet's agent runs.
pub const AGENT_NAMESPACE: &str = "runnerfleet.dev/agent-namespace";
/// The `app.kubernetes.io/component` of the agent's objects.
pub const AGENT_COMPONENT: &str = "runner-fleet-agent";

/// On a set: a line for each finding.
pub const FINDINGS: &str = "runnerfleet.dev/findings";
/// On a set: the finding that keeps it from serving.
pub const DEGRADED: &str = "runnerfleet.dev/degraded";
/// On a set: its generation when the findings were recorded. They say nothing of a later one.
pub const FINDINGS_GENERATION: &str = "runnerfleet.dev/findings-generation";
/// On a set: when the findings stop counting, unless the agent has renewed them.
pub const FINDINGS_EXPIRE: &str = "runnerfleet.dev/findings-expire";
/// On a set: how often and when each finding was last repaired, as JSON.
pub const REPAIRS: &str = "runnerfleet.dev/repairs";
pub const RECORDED_BY_AGENT: [&str; 5] = [FINDINGS, DEGRADED, FINDINGS_GENERATION, FINDINGS_EXPIRE, REPAIRS];

pub const SYNC_WAVE: &str = "argocd.argoproj.io/sync-wave";
pub const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
pub const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";
pub const FLUX_PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";
pub const FUNCTION: &str = "config.kubernetes.io/function";
