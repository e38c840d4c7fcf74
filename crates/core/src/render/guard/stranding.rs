//! Refuses a change of a set that the controller would not pass on to its scale set at GitHub.

use super::cel::{quoted, select, text_at};
use super::policy::{Guard, matching};
use crate::api::key as ours;
use crate::arc::{self, key, rights};
use crate::render::object::Object;
use crate::yaml::{Node, node};

const NAME: &str = "scale-sets";
const STEPS: &str = "Delete the set, wait until it has gone, and make it again; `runner-fleet apply` does that.";

pub fn objects(guard: &Guard<'_>) -> [Object; 2] {
    let id = |root| text_at(root, &["metadata", "annotations", key::SCALE_SET_ID]);
    let keeps_id = format!(
        "{old} != \"\" && {new} == {old} && !has(oldObject.metadata.deletionTimestamp)",
        old = id("oldObject"),
        new = id("object")
    );
    // `apply` tries the change out before it deletes the set.
    let is_trial = format!("request.dryRun && request.options.?fieldManager.orValue(\"\") == {}", quoted(ours::TOOL));
    // GitHub heeds neither case nor the order of labels.
    let text = |root, field| format!("{}.lowerAscii()", text_at(root, &["spec", field]));
    let url = |root| format!("{}.split(\"/\").filter(part, part != \"\")", text(root, "githubConfigUrl"));
    let labels = |root| {
        format!("{}.orValue([]).map(label, label.lowerAscii())", select(root, &["spec", "runnerScaleSetLabels"]))
    };
    let validations = [
        (
            format!("{} == {}", url("object"), url("oldObject")),
            format!("With a new githubConfigUrl the set would keep the id of its old scale set. {STEPS}"),
        ),
        (
            format!(
                "{} != \"\" || {} in [\"\", \"default\"]",
                text("object", "runnerGroup"),
                text("oldObject", "runnerGroup")
            ),
            "Without runnerGroup the scale set would stay in its old group. Write `runnerGroup: Default`.".to_owned(),
        ),
        (
            format!("sets.equivalent({}, {})", labels("object"), labels("oldObject")),
            format!("GitHub takes a scale set's labels only when that is first made. {STEPS}"),
        ),
    ];
    let validation =
        |(expression, message)| node!({"expression": expression, "reason": "Forbidden", "message": message});
    let rule = node!({
        "apiGroups": [(arc::GROUP)],
        "apiVersions": ["*"],
        "operations": ["UPDATE"],
        "resources": [(rights::SETS)],
        "scope": "*",
    });
    let spec = node!({
        // A fault here must not keep every set from being changed.
        "failurePolicy": "Ignore",
        "matchConstraints": (matching(&node!({"namespaceSelector": (guard.selector()), "resourceRules": [rule]}))),
        "matchConditions": [
            {"name": "keeps-its-scale-set", "expression": keeps_id},
            {"name": "not-the-controller", "expression": (guard.is_someone_else())},
            {"name": "not-a-trial", "expression": (format!("!({is_trial})"))},
        ],
        "validations": (validations.into_iter().map(validation).collect::<Node>()),
    });
    [guard.policy(NAME, spec), guard.binding(NAME, None, Node::ABSENT)]
}
