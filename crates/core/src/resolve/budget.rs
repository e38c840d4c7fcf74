//! The one limit on what a run makes. Every product of counts is charged to it before the work is done.

use crate::diagnostic::{Diagnostic, Origin, kind};

/// In [`Node::weight`](crate::yaml::Node::weight).
const LIMIT: usize = 256 << 20;
/// What an object costs beyond its text.
pub(super) const OBJECT: usize = 4 << 10;

pub struct Budget {
    /// `None` once it is exceeded.
    left: Option<usize>,
    environments: usize,
}

impl Budget {
    /// For one of the `environments` that a run covers in turn. Each has an equal share, so that the first can tell.
    pub fn for_one_of(environments: usize) -> Self {
        Self { left: Some(LIMIT / environments.max(1)), environments }
    }

    pub fn is_exceeded(&self) -> bool {
        self.left.is_none()
    }

    pub(super) fn charge(&mut self, weight: usize, origin: &Origin) -> Result<(), Diagnostic> {
        self.left = self.left.and_then(|left| left.checked_sub(weight));
        if !self.is_exceeded() {
            return Ok(());
        }
        let help = match self.environments {
            0 | 1 => "split the fleet, or give fewer runners and namespaces what is large".to_owned(),
            count => format!("that is for all {count} environments together: choose one with `--env`"),
        };
        Err(kind::LIMIT.at(origin, "this run would make more than the limit of 256 MiB", help))
    }
}
