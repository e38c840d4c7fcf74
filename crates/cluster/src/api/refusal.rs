//! From the server's answer to an [`Error`]. This is the only place that reads its English.

use std::time::Duration;

use kube::client::AuthError;
use kube::core::Status;
use runner_fleet_core::api::{credential, key as ours};
use runner_fleet_core::diagnostic::MASK;
use runner_fleet_core::yaml::Node;

use super::error::Error;
use super::request::Request;

/// The server answers a value that it cannot read or store with the same code as its own troubles.
const BAD_VALUES: [&str; 7] = [
    "failed to create typed",
    "failed to convert",
    "failed to merge",
    "failed to prune",
    "unable to convert",
    "request is too large",
    "message larger than max",
];
const LONGEST_MESSAGE: usize = 600;
/// A shorter value is no credential, and masking it would garble the message.
const SHORTEST_MASKED: usize = 4;

/// Why a creation was forbidden.
pub enum Denial<'a> {
    Rights,
    /// A role or a binding grants more than the account has.
    Escalation,
    QuotaIsFull,
    NoAccount,
    /// An admission rule about pods has refused it, for this reason.
    Admission(&'a str),
}

impl<'a> Denial<'a> {
    pub fn of(message: &'a str) -> Self {
        let why = message.split_once("is forbidden: ").map_or(message, |(_, why)| why);
        match why {
            _ if why.contains("cannot create resource") => Self::Rights,
            _ if why.contains("attempting to grant RBAC permissions") => Self::Escalation,
            _ if why.starts_with("exceeded quota") || why.starts_with("status unknown for quota") => Self::QuotaIsFull,
            _ if why.starts_with("error looking up service account") => Self::NoAccount,
            _ => Self::Admission(why),
        }
    }
}

/// For a request that got no answer.
pub(super) fn of_transport(error: kube::Error) -> Error {
    let causes = || std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    // Its own text may quote a credential.
    if causes().any(|cause| cause.is::<AuthError>()) {
        return Error::NoCredentials("the kubeconfig's credentials could not be obtained".to_owned());
    }
    Error::Temporary(causes().last().map(ToString::to_string).unwrap_or_default())
}

/// `request` is the one that failed, unless it was one of discovery. `retry_after` is the pause that the server asks for.
pub(super) fn of_status(status: &Status, request: Option<&Request>, retry_after: Option<Duration>) -> Error {
    let message = || shown(&status.message, request);
    let invalid =
        |reason: String| Error::Invalid(request.map_or(reason.clone(), |request| format!("{}: {reason}", request.id)));
    match status.code {
        401 => Error::Unauthorized,
        403 if status.message.contains(ours::ALLOW_DELETE) => Error::Guarded(message()),
        403 => Error::Forbidden(message()),

        404 if status.details.as_ref().is_some_and(|details| !details.name.is_empty()) => Error::Gone(message()),
        404 => Error::NoSuchPath(message()),
        409 => Error::Conflict(message()),
        500 if request.is_some_and(|request| !request.is_read())
            && BAD_VALUES.iter().any(|words| status.message.contains(words)) =>
        {
            invalid(message())
        }
        // A gateway says that it cannot reach the server.
        502 if retry_after.is_none() => Error::Temporary(format!("it answers {}: {}", status.code, message())),
        // 410: the next page of a list has expired.
        408 | 410 | 429 | 500.. => Error::Busy(format!("it answers {}: {}", status.code, message()), retry_after),
        _ => {
            let causes =
                status.details.iter().flat_map(|details| &details.causes).filter(|cause| !cause.field.is_empty());
            let causes: Vec<_> =
                causes.map(|cause| format!("{}: {}", cause.field, without_dump(&cause.message))).collect();
            invalid(if causes.is_empty() { message() } else { shown(&causes.join("; "), request) })
        }
    }
}

/// Removes the object that the server prints in a message such as `Invalid value: {a whole pod}: field is immutable`.
fn without_dump(message: &str) -> String {
    let Some((kind, rest)) = message.split_once(": ").filter(|(_, rest)| !rest.starts_with('"')) else {
        return message.to_owned();
    };
    match rest.rfind("}: ").max(rest.rfind("]: ")) {
        Some(end) => format!("{kind}{}", &rest[end + 1..]),
        None => message.to_owned(),
    }
}

/// `message` without the values that `request` gave to variables and Secrets, and of a length that can be read.
fn shown(message: &str, request: Option<&Request>) -> String {
    let mut values = Vec::new();
    if let Some(manifest) = request.and_then(Request::manifest) {
        hidden_values(manifest, &credential::masked("", manifest), &mut values);
    }
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    let mut message = message.to_owned();
    for value in values.iter().filter(|value| value.len() >= SHORTEST_MASKED) {
        let quoted = serde_json::Value::from(value.as_str()).to_string();
        message = message.replace(&quoted, MASK).replace(value, MASK);
    }
    if message.len() > LONGEST_MESSAGE {
        message.truncate(message.floor_char_boundary(LONGEST_MESSAGE));
        message += "...";
    }
    message
}

/// The value of each environment variable, and all that `masked` hides.
fn hidden_values(node: &Node, masked: &Node, values: &mut Vec<String>) {
    values.extend(node["env"].items().iter().filter_map(|variable| variable["value"].to_text()).map(String::from));
    if let Some(text) = node.to_text()
        && node != masked
    {
        values.push(text.into());
    }
    for (key, child) in node.entries() {
        hidden_values(child, &masked[key], values);
    }
    for (item, masked) in node.items().iter().zip(masked.items()) {
        hidden_values(item, masked, values);
    }
}
