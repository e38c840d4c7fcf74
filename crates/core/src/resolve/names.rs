//! The names of a set and of the agent. They must never change: a renamed set deletes its scale set at GitHub.

use super::Scope;
use crate::yaml::sha256_hex;

/// Longer names make the job pods of the kubernetes modes collide.
const LONGEST_DEFAULT: usize = 35;
const KEPT: usize = 28;

/// The scope's short name and the runner's key, made into a valid name. It depends on nothing but those two.
pub fn default_name(scope: &Scope, runner: &str) -> String {
    let lower = format!("{}-{runner}", scope.short_name()).to_lowercase();
    let words: Vec<_> = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("-");
    if name.len() <= LONGEST_DEFAULT {
        return name;
    }
    let hash = sha256_hex(format!("{}/{runner}", scope.key).as_bytes());
    format!("{}-{}", name[..KEPT].trim_end_matches('-'), &hash[..6])
}

/// `<fleet>-agent`, within the 52 characters that a CronJob's name may have.
pub(super) fn agent_name(fleet: &str) -> String {
    match fleet.get(..39).filter(|_| fleet.len() > 46) {
        Some(start) => format!("{}-{}-agent", start.trim_end_matches(['-', '.']), &sha256_hex(fleet.as_bytes())[..6]),
        None => format!("{fleet}-agent"),
    }
}
