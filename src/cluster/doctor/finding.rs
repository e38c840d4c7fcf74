//! A fault, with its cause and cure.

use std::fmt;

use serde_json::{Value as Json, json};

use super::Repairs;
use crate::cluster::live::{Kind, Live};
use crate::diagnostic::redact;
use crate::render::ObjectId;

pub struct Finding {
    pub name: &'static str,
    pub object: Option<ObjectId>,
    pub cause: String,
    pub cure: String,
    pub(super) repair: Option<Repair>,
}

pub(super) struct Repair {
    pub object: Live,
    pub action: Action,
    pub needs: Repairs,
    /// What to say once it is made.
    pub outcome: String,
}

pub(super) enum Action {
    Delete,
    Patch(Json),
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

    pub(super) fn repaired_by(
        mut self,
        needs: Repairs,
        object: &Live,
        action: Action,
        outcome: impl Into<String>,
    ) -> Self {
        self.repair = Some(Repair { object: object.clone(), action, needs, outcome: outcome.into() });
        self
    }
}

impl Action {
    pub fn metadata(object: &Live, metadata: Json) -> Self {
        let mut patch = json!({"metadata": metadata});
        // Stored before the field was required, it refuses any patch that does not set it.
        if object.id.kind == Kind::EPHEMERAL_SET.name && !object["spec"].has("patchID") {
            patch["spec"] = json!({"patchID": 0});
        }
        Self::Patch(patch)
    }

    pub fn strip_finalizers(object: &Live, is_stripped: impl Fn(&str) -> bool) -> Self {
        let kept: Vec<_> = object.finalizers().filter(|finalizer| !is_stripped(finalizer)).collect();
        Self::metadata(object, json!({"finalizers": kept}))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let object = self.object.as_ref().map(|id| format!(": {id}")).unwrap_or_default();
        writeln!(f, "{}{object}\n  cause: {}\n  cure:  {}", self.name, redact(&self.cause), redact(&self.cure))
    }
}
