//! The kinds of finding. Their names are in `status --format json`, in Events and in the runbook, and never change.

macro_rules! problems {
    ($($variant:ident: $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Problem {
            $($variant,)*
        }

        impl Problem {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

problems! {
    AgentFailed: "agent-failed",
    AgentNotRunning: "agent-not-running",
    AtMaximum: "at-maximum",
    ChartLeftover: "chart-leftover",
    ContainerConfig: "container-config",
    ControllerNotReady: "controller-not-ready",
    Crashing: "crashing",
    DeadListener: "dead-listener",
    Draining: "draining",
    FailedRunner: "failed-runner",
    ImagePull: "image-pull",
    JobPod: "job-pod",
    LeftoverMinimum: "leftover-minimum",
    ListenerCrashing: "listener-crashing",
    ListenerStarting: "listener-starting",
    ListenerWithheld: "listener-withheld",
    LongJob: "long-job",
    LostRunner: "lost-runner",
    MalformedSecret: "malformed-secret",
    MinimumAboveMaximum: "minimum-above-maximum",
    MissingConfigMap: "missing-config-map",
    MissingCrd: "missing-crd",
    MissingManagerRole: "missing-manager-role",
    MissingRight: "missing-right",
    MissingSecret: "missing-secret",
    NeverStarted: "never-started",
    NoController: "no-controller",
    NoListener: "no-listener",
    NotApplied: "not-applied",
    NotRegistered: "not-registered",
    OldEphemeralSet: "old-ephemeral-set",
    OrphanedFinalizer: "orphaned-finalizer",
    OrphanedListener: "orphaned-listener",
    OrphanedRunners: "orphaned-runners",
    OutdatedRunner: "outdated-runner",
    OverQuota: "over-quota",
    Paused: "paused",
    RunsOnClash: "runs-on-clash",
    StaleCrd: "stale-crd",
    StaleCredentials: "stale-credentials",
    StaleLabels: "stale-labels",
    StaleListener: "stale-listener",
    StraySet: "stray-set",
    StuckFinalizer: "stuck-finalizer",
    StuckPod: "stuck-pod",
    StuckTerminating: "stuck-terminating",
    UnreadableSchedule: "unreadable-schedule",
    Unschedulable: "unschedulable",
    VersionMismatch: "version-mismatch",
}
