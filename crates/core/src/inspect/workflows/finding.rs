//! What can be wrong between a job and the runners.

use super::job::Target;
use crate::diagnostic::Severity;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Finding {
    Unserved {
        target: Target,
        advice: String,
    },
    /// A label that GitHub's larger runners could have, and that is nearly a set's.
    Misspelt {
        label: String,
        meant: String,
    },
    Stopped(Target),
    NoContainers(Target),
    NoDaemon(Target),
    NoJobContainer(Target),
    ServicesAlone(Target),
    /// A folder that a step gives to Docker, and that the daemon does not have.
    Unshared(Target, String),
}

impl Finding {
    /// A guess, or a state that may be meant, is a warning at most.
    pub fn severity(&self, level: Severity) -> Severity {
        match self {
            Self::Misspelt { .. } | Self::Stopped(_) | Self::NoDaemon(_) | Self::Unshared(..) => Severity::Warning,
            Self::Unserved { .. } | Self::NoContainers(_) | Self::NoJobContainer(_) | Self::ServicesAlone(_) => level,
        }
    }

    /// Whether one change to the fleet mends it for every job that has it.
    pub fn is_about_fleet(&self) -> bool {
        matches!(self, Self::Unserved { .. } | Self::Misspelt { .. } | Self::Stopped(_))
    }

    pub fn message(&self) -> String {
        match self {
            Self::Unserved { target, .. } => format!("no runner serves `{target}`, so this job would stay queued"),
            Self::Misspelt { label, .. } => {
                format!("`{label}` is no runner of the fleet's, and none of GitHub's usual ones")
            }
            Self::Stopped(target) => format!("the runner `{target}` has a maximum of 0, so this job would stay queued"),
            Self::NoContainers(target) => format!("this needs containers, and the runner `{target}` cannot start any"),
            Self::NoDaemon(target) => format!("this needs a Docker daemon, and the runner `{target}` has none"),
            Self::Unshared(target, path) => {
                format!(
                    "the daemon of the runner `{target}` does not see {path}, so the container gets an empty folder"
                )
            }
            Self::NoJobContainer(target) => format!("the runner `{target}` refuses a job that has no container"),
            Self::ServicesAlone(target) => {
                format!("the runner `{target}` starts services only beside a job's container")
            }
        }
    }

    pub fn help(&self) -> String {
        const ELSEWHERE: &str = "If something outside the fleet serves it, list it in `spec.otherRunners`";
        match self {
            Self::Unserved { advice, .. } => format!("{advice}\n{ELSEWHERE}"),
            Self::Misspelt { meant, .. } => format!("did you mean `{meant}`?\n{ELSEWHERE}"),
            Self::Stopped(_) => "raise its `maxRunners`, or end its pause".into(),
            Self::NoContainers(_) => "give that runner a `containerMode`, or choose one that has it".into(),
            Self::NoDaemon(_) => "choose a runner with `containerMode: dind`, or build with a remote BuildKit".into(),
            Self::Unshared(..) => "list its folder in `dind.sharedPaths`, or use `$RUNNER_TEMP`".into(),
            Self::NoJobContainer(_) => {
                "add `container:` to the job, or give the runner `ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER: \"false\"`"
                    .into()
            }
            Self::ServicesAlone(_) => {
                "add `container:` to the job, or choose a runner with `containerMode: dind`".into()
            }
        }
    }
}
