//! A fault, with its cause and cure.

use std::fmt;

use super::Repairs;
use crate::cluster::executor::Step;
use crate::diagnostic::redact;
use crate::kubernetes::ObjectId;

pub struct Finding {
    pub name: &'static str,
    pub object: Option<ObjectId>,
    pub cause: String,
    pub cure: String,
    pub(super) repair: Option<Repair>,
}

pub(super) struct Repair {
    pub step: Step,
    pub needs: Repairs,
}

impl Finding {
    pub(super) fn new(
        name: &'static str,
        object: Option<&ObjectId>,
        cause: impl Into<String>,
        cure: impl Into<String>,
    ) -> Self {
        Self { name, object: object.cloned(), cause: cause.into(), cure: cure.into(), repair: None }
    }

    pub(super) fn repaired_by(mut self, needs: Repairs, step: Step) -> Self {
        self.repair = Some(Repair { step, needs });
        self
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let object = self.object.as_ref().map(|id| format!(": {id}")).unwrap_or_default();
        writeln!(f, "{}{object}\n  cause: {}\n  cure:  {}", self.name, redact(&self.cause), redact(&self.cure))
    }
}
