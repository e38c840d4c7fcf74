//! What a Helm release leaves behind: `cleanup-*` annotations, `cleanup-protection` finalizers and field ownership.

use std::collections::HashSet;

use runner_fleet_core::api::{self, key as ours};
use runner_fleet_core::arc::{self, key};
use runner_fleet_core::inspect::plan;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use serde_json::{Map, Value as Json, json};

use super::{Context, Finding, Problem};
use crate::live::{Live, Manager};
use crate::step::Step;
use crate::{difference, field_set, takeover};

const ANNOTATIONS: [(&str, Kind<'_>); 7] = [
    (key::CLEANUP_MANAGER_ROLE, Kind::ROLE),
    (key::CLEANUP_MANAGER_BINDING, Kind::BINDING),
    (key::CLEANUP_SECRET, Kind::SECRET),
    ("actions.github.com/cleanup-kubernetes-mode-role-binding-name", Kind::BINDING),
    ("actions.github.com/cleanup-kubernetes-mode-role-name", Kind::ROLE),
    (key::CLEANUP_KUBERNETES_ACCOUNT, Kind::ACCOUNT),
    (key::CLEANUP_PLAIN_ACCOUNT, Kind::ACCOUNT),
];

pub(super) fn check(context: &Context<'_>) -> Vec<Finding> {
    let sets = || context.snapshot.of(arc::SET);
    let named: HashSet<_> = sets()
        .flat_map(|set| ANNOTATIONS.map(|(annotation, kind)| kind.id(&set.id.namespace, set.annotation(annotation))))
        .collect();
    let snapshot = context.snapshot;
    let of_sets = snapshot.needs(sets().filter(|set| !set.is_terminating()));
    let of_any = snapshot.needs(snapshot.arc_objects());
    let sees_users = |object: &Live| {
        snapshot.blind_spot(&[arc::SET, arc::EPHEMERAL_SET, arc::RUNNER], &object.id.namespace).is_none()
    };
    let abandoned = snapshot.protected().filter(|object| sees_users(object) && !named.contains(&object.id));
    let finalizers = abandoned.map(|object| finalizer(object, of_sets.user_of(&object.id), of_any.user_of(&object.id)));
    let owned = sets().chain(context.controllers.iter().map(|controller| controller.live)).filter_map(helm_ownership);
    sets().filter_map(annotations).chain(owned).chain(finalizers).collect()
}

/// A set that a fleet has taken over keeps whatever of Helm's the fleet does not set.
fn annotations(set: &Live) -> Option<Finding> {
    let shares_manager = !set.annotation(ours::MANAGER_ROLE).is_empty();
    let is_leftover = |annotation: &&str| {
        let is_manager = [key::CLEANUP_MANAGER_ROLE, key::CLEANUP_MANAGER_BINDING].contains(annotation);
        !set.annotation(annotation).is_empty() && (shares_manager || !is_manager)
    };
    let leftovers = ANNOTATIONS.iter().map(|(annotation, _)| *annotation).filter(is_leftover);
    let removal: Map<_, _> = leftovers.map(|annotation| (annotation.to_owned(), Json::Null)).collect();
    (api::has_our_label(set.tree()) && !set.is_terminating() && !removal.is_empty()).then(|| {
        let cause = "the chart's cleanup-* annotations name objects that the fleet does not make";
        let finding =
            Problem::ChartLeftover.at(&set.id, cause, "`--fix` removes them, and then those objects' finalizers");
        let step = Step::patch_metadata(set, json!({"annotations": removal}), "cleanup-* annotations removed");
        finding.repaired_by(step)
    })
}

/// Server-side apply removes a field only when its last owner drops it, and Helm never will. Only a server-side apply of
/// the fleet records all of the fleet's fields, so without one nothing says which are left over.
fn helm_ownership(object: &Live) -> Option<Finding> {
    let is_helm = |manager: &&Manager| ["helm", "helm-controller"].contains(&manager.name());
    let (helms, others): (Vec<_>, Vec<_>) = object.managers().iter().partition(is_helm);
    let label = format!("f:{}", ours::FLEET);
    let applies_fleet = |manager: &&Manager| {
        manager.is_apply() && manager.fields().has("f:spec") && manager.fields()["f:metadata"]["f:labels"].has(&label)
    };
    if helms.is_empty() || object.is_terminating() || !others.iter().any(applies_fleet) {
        return None;
    }
    let (reserved, dropped) =
        field_set::split(&field_set::union(helms.iter().map(|manager| manager.fields())), &takeover::is_reserved);
    let kept = field_set::union(others.iter().map(|manager| manager.fields()).chain([&reserved]));
    let (before, mut cause) =
        (object.content(), "Helm still owns some of its fields, so they stay although the fleet drops them".to_owned());
    let after = field_set::without(&before, &dropped, &kept);
    let left_over = field_set::beyond(&dropped, &kept)
        .iter()
        .map(ToString::to_string)
        .filter(|path| path.starts_with("spec"))
        .collect::<Vec<_>>();
    if object.id.is(arc::SET) && !left_over.is_empty() {
        cause += &format!(", such as {}", left_over.join(", "));
    }
    let finding = |cure| Problem::ChartLeftover.at(&object.id, cause, cure);
    if object.id.is(arc::SET) && plan::replacement(&before, &after).is_some() {
        return Some(finding("write those in the fleet; without them, the set has to be made again"));
    }
    let mut patch = difference::merge_patch(&before, &after);
    patch["metadata"]["managedFields"] = others.iter().map(|manager| json!(manager.0)).collect();
    let step = Step::Patch(
        object.clone(),
        patch,
        "Helm's ownership removed, with the fields that only Helm had set".to_owned(),
    );
    Some(finding("`--fix` removes Helm as their owner, and the fields that the fleet lacks").repaired_by(step))
}

/// `set` is a live set that needs the object; `user` may also be a runner that drains.
fn finalizer(object: &Live, set: Option<&ObjectId>, user: Option<&ObjectId>) -> Finding {
    let finding = |cause: &str, cure: &str| {
        Problem::OrphanedFinalizer.at(&object.id, format!("{cause} {}", key::CLEANUP_PROTECTION), cure)
    };
    match (set, user) {
        (Some(set), _) if object.is_terminating() => finding(
            &format!("it has been deleted while {set} still uses it, and all that keeps it is"),
            "copy it under a new name, and point the fleet at the copy",
        ),
        (None, Some(user)) => finding(
            &format!("{user} uses it until its jobs end, and until then it keeps"),
            "run `--fix` again once the old runners have gone",
        ),
        _ => {
            let strip =
                Step::strip_finalizers(object, |finalizer| finalizer == key::CLEANUP_PROTECTION, "finalizer removed");
            finding("no set names it, so nothing will ever remove its finalizer", "`--fix` removes the finalizer")
                .repaired_by(strip)
        }
    }
}
