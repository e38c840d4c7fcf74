//! Why a request failed.

use super::live::Live;
use crate::kubernetes::Kind;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The API server says that this very object does not exist.
    #[error("{0}")]
    Gone(String),
    /// Discovery says that the cluster has no such kind.
    #[error("the cluster does not serve the kind {0}")]
    NotServed(String),
    /// By RBAC or by an admission policy.
    #[error("{0}")]
    Forbidden(String),
    /// Someone else changed the object since it was read.
    #[error("{0}")]
    Conflict(String),
    /// The inventory of `apply` cannot be understood.
    #[error("{0}")]
    Inventory(String),
    #[error("the cluster does not accept the kubeconfig's credentials, which may have expired")]
    Unauthorized,
    #[error("the cluster refused a request: {message} ({code})")]
    Refused { code: u16, message: String },
    #[error("cannot reach the cluster: {0}")]
    Unreachable(String),
}

impl Error {
    /// Names the object that was refused. The reason may quote its values, so a Secret's is left out.
    pub(super) fn about(self, object: &Live) -> Self {
        match self {
            Self::Refused { code, .. } if object.id.is(Kind::SECRET) => {
                Self::Refused { code, message: format!("{} is not valid", object.id) }
            }
            Self::Refused { code, message } => Self::Refused { code, message: format!("{}: {message}", object.id) },
            other => other,
        }
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => match status.code {
                // A proxy, or a path that is not served, answers 404 too, but names no object.
                404 if status.details.as_ref().is_some_and(|details| !details.name.is_empty()) => {
                    Self::Gone(status.message)
                }
                401 => Self::Unauthorized,
                403 => Self::Forbidden(status.message),
                409 => Self::Conflict(status.message),
                code => Self::Refused { code, message: status.message },
            },
            // Its text may quote what a credential plugin printed.
            kube::Error::Auth(_) => Self::Unreachable("the kubeconfig's credentials could not be obtained".to_owned()),
            other => {
                let causes = std::iter::successors(Some(&other as &dyn std::error::Error), |error| error.source());
                Self::Unreachable(causes.last().map(ToString::to_string).unwrap_or_default())
            }
        }
    }
}
