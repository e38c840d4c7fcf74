//! A level of Pod Security, a LimitRange or a quota that the run brings must admit the pods of the sets beside it.

use runner_fleet_core::diagnostic::Message;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::resolve::Objects;
use runner_fleet_core::rules;

use super::named::Surroundings;
use super::{Candidate, Flaw, Part, Report};
use crate::api::{Cluster, Error};
use crate::survey::{Survey, distinct};

/// The namespace whose pods the object admits or refuses, if it is of such a kind.
pub fn gated_namespace(id: &ObjectId) -> Option<&str> {
    if id.is(Kind::NAMESPACE) {
        Some(&id.name)
    } else {
        (id.is(Kind::LIMIT_RANGE) || id.is(Kind::QUOTA)).then_some(&id.namespace)
    }
}

pub(super) fn check<'a>(
    cluster: &Cluster<'_>,
    candidates: &'a [Candidate<'a>],
    surroundings: &Surroundings<'_>,
    report: &mut Report<'a>,
) -> Result<(), Error> {
    let coming = surroundings.coming;
    let namespaces = distinct(coming.due.iter().filter_map(|id| gated_namespace(id)).map(Into::into));
    if candidates.is_empty() {
        return Ok(());
    }
    // The defaults of any LimitRange count toward the others, and toward a quota.
    let mut survey = Survey::new(cluster);
    survey.list(Kind::LIMIT_RANGE, &namespaces)?;
    let mut gates: Objects<'_> = survey.snapshot.all().map(|live| (live.id.clone(), live.tree())).collect();
    let is_gate =
        |id: &ObjectId| gated_namespace(id).is_some() && (coming.due.contains(id) || id.is(Kind::LIMIT_RANGE));
    gates.extend(
        coming.objects.values().filter(|manifest| is_gate(&manifest.id)).map(|gate| (gate.id.clone(), &gate.tree)),
    );
    for candidate in candidates {
        let template = surroundings.job_config_map(candidate).into_iter();
        let files = template.map(|(config_map, _)| (ObjectId::of(config_map), config_map)).collect();
        let home = candidate.controller.map(|(home, _)| home);
        for why in rules::refusals_of_pods(candidate.tree, home, &gates, &files) {
            let cause = format!("its namespace would refuse a pod after this run: {why}");
            let message = Message::new(cause, "change the pod, or the rules of that namespace");
            report.flaws.push((candidate, Flaw { part: Part::Runners, is_old: false, message }));
        }
    }
    Ok(())
}
