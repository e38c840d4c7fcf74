//! Why a command could not go on.

use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::{Diagnostic, Origin, kind, redact};
use runner_fleet_core::kubernetes::GroupKind;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The API server says that an object does not exist: the one asked for, or one that it needs.
    #[error("{0}")]
    Gone(String),
    /// Discovery says that the cluster has no such kind, or not in this version.
    #[error("the cluster does not serve the kind {} of {api_version}", kind.name)]
    NotServed { kind: GroupKind, api_version: String },
    /// RBAC or an admission policy has refused the request.
    #[error("{0}")]
    Forbidden(String),
    /// Our own guard has refused a deletion. It goes by a cache, so it still refuses for a moment after the last set
    /// has gone.
    #[error("{0}")]
    Guarded(String),
    /// Someone else has changed the object since it was read, or has created it.
    #[error("{0}")]
    Conflict(String),
    /// The server will never take this object.
    #[error("the cluster refuses {0}")]
    Invalid(String),
    #[error("the cluster does not accept the kubeconfig's credentials, which may have expired")]
    Unauthorized,
    #[error("{0}")]
    NoCredentials(String),
    /// The server is in trouble or under load, and may ask for a pause. The request is worth sending again.
    #[error("the cluster cannot serve this now: {0}")]
    Busy(String, Option<std::time::Duration>),
    /// The connection has failed. The request is worth sending again.
    #[error("cannot reach the cluster: {0}")]
    Temporary(String),
    /// The time is up, for this reason.
    #[error("timed out: {0}")]
    TimedOut(String),
    /// A proxy, or a path that is not served, has answered 404 and named no object.
    #[error("the cluster gave an unexpected answer: {0} (404)")]
    NoSuchPath(String),
    /// An answer that no API server gives.
    #[error("the cluster gave an unexpected answer: {0}")]
    Unexpected(String),
    /// The fleet's inventory cannot be understood.
    #[error("{0}")]
    Inventory(String),
    /// We refuse to go on. Each diagnostic says why, and what the user can do.
    #[error("the command was refused")]
    Refused(Vec<Diagnostic>),
}

impl From<Diagnostic> for Error {
    fn from(refusal: Diagnostic) -> Self {
        Self::Refused(vec![refusal])
    }
}

impl Error {
    /// Whether any other request would fail in the same way, so that the command has to end.
    pub fn is_fatal(&self) -> bool {
        matches!(
            self,
            Self::Unauthorized | Self::NoCredentials(_) | Self::Busy(..) | Self::Temporary(_) | Self::TimedOut(_)
        )
    }

    /// `server` is the cluster's address.
    pub fn diagnostics(self, server: &str) -> Vec<Diagnostic> {
        let help = match &self {
            Self::Refused(refusals) => return refusals.clone(),
            Self::Temporary(_) | Self::NoSuchPath(_) | Self::Unexpected(_) => {
                "check the network, `--kubeconfig` and `--context`"
            }
            Self::Busy(..) => "see to what it names, or wait; running the command again is safe",
            Self::TimedOut(_) => "running the command again is safe, and carries on; `--timeout` gives it longer",
            Self::NotServed { kind, .. } if kind.group == arc::GROUP => {
                "check `--context`; for ARC's CRDs, `runner-fleet crds` prints their kustomization"
            }
            Self::NotServed { .. } => "install what brings that kind's CRD, or correct the object's `apiVersion`",
            Self::Inventory(_) => "upgrade runner-fleet, or name another with `--inventory`; nothing was pruned",
            Self::Unauthorized | Self::NoCredentials(_) => "sign in again; running the command again is safe",
            Self::Gone(_) => "create it, or for a namespace write `createNamespaces: true`",
            Self::Invalid(_) | Self::Guarded(_) => "correct what it names; running the command again is safe",
            Self::Conflict(_) => "stop whatever else writes that object; running the command again is safe",
            Self::Forbidden(message) if message.contains("validatingadmissionpolic") => {
                "the guard is cluster-wide; if you may not make such objects, write `lifecycle: {guard: false}`"
            }
            Self::Forbidden(_) => "check the account and its rights; running the command again is safe",
        };
        vec![kind::CLUSTER.at(&Origin::named(redact(server)), self.to_string(), help)]
    }
}
