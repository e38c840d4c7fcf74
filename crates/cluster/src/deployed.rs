//! What `import --live` reads: the sets, the controller, what they refer to, and legacy ARC's objects.

use runner_fleet_core::arc::{self, legacy};
use runner_fleet_core::diagnostic::Origin;
use runner_fleet_core::kubernetes::Kind;
use runner_fleet_core::yaml::Node;

use super::api::{Cluster, Error, Request};
use super::live::Live;
use super::survey::{EVERYWHERE, Survey};

pub struct Deployed {
    pub objects: Vec<Node>,
    /// Why legacy ARC's objects could not be looked for, if so.
    pub unseen: Option<String>,
}

/// With a `namespace`, only its sets and a controller that runs in it. A Secret is read only if `with_secrets`.
pub fn read(cluster: &Cluster<'_>, namespace: Option<&str>, with_secrets: bool) -> Result<Deployed, Error> {
    let (mut survey, place) = (Survey::new(cluster), namespace.unwrap_or_default());
    let kinds = [arc::SET, Kind::DEPLOYMENT, Kind::ACCOUNT, Kind::ROLE, Kind::BINDING];
    kinds.into_iter().try_for_each(|kind| survey.list(kind, &[place]))?;
    survey.list(Kind::CLUSTER_BINDING, EVERYWHERE)?;
    legacy::KINDS.into_iter().try_for_each(|kind| survey.list(kind, &[place]))?;
    // A cluster may have either ARC without the other.
    let has_legacy = legacy::KINDS.iter().any(|kind| survey.snapshot.of(*kind).next().is_some());
    let needed: Vec<_> = kinds.into_iter().filter(|kind| survey.snapshot.serves(*kind) || !has_legacy).collect();
    if let Some(why) = survey.snapshot.blind_spot(&needed, place) {
        return Err(Error::Forbidden(why));
    }
    let served: Vec<_> = legacy::KINDS.into_iter().filter(|kind| survey.snapshot.serves(*kind)).collect();
    let unseen = survey.snapshot.blind_spot(&served, place);
    if let Some(why) = unseen.clone()
        && has_legacy
    {
        return Err(Error::Forbidden(why));
    }
    let controllers = if has_legacy { legacy_controllers_elsewhere(&survey)? } else { Vec::new() };
    let charts_secrets = survey.snapshot.sets().filter(|_| with_secrets).filter_map(|set| {
        let name = Some(set.annotation(arc::key::CLEANUP_SECRET)).filter(|name| !name.is_empty())?;
        Some(Request::get(Kind::SECRET, &Kind::SECRET.id(&set.id.namespace, name)).whole())
    });
    survey.get_each(&charts_secrets.into_iter().collect::<Vec<_>>())?;
    let mut objects: Vec<_> = survey.snapshot.all().collect();
    objects.sort_by_key(|object| &object.id);
    let objects = objects
        .into_iter()
        .chain(&controllers)
        .map(|object| object.tree().moved_to(Origin::named(object.id.to_string())));
    Ok(Deployed { objects: objects.collect(), unseen })
}

/// The legacy controller's settings affect every runner, so it is looked for in all namespaces.
fn legacy_controllers_elsewhere(survey: &Survey<'_>) -> Result<Vec<Live>, Error> {
    let is_one = |deployment: &&Live| legacy::is_legacy_controller(deployment.tree());
    if survey.snapshot.of(Kind::DEPLOYMENT).any(|deployment| is_one(&deployment)) {
        return Ok(Vec::new());
    }
    let mut wider = survey.empty_copy();
    wider.list(Kind::DEPLOYMENT, EVERYWHERE)?;
    Ok(wider.snapshot.of(Kind::DEPLOYMENT).filter(is_one).cloned().collect())
}

/// Whether there is a deployment or a set of legacy ARC, as far as this account can see.
pub fn has_legacy(cluster: &Cluster<'_>) -> Result<bool, Error> {
    let (mut survey, kinds) = (Survey::new(cluster), [legacy::DEPLOYMENT, legacy::STATEFUL_SET]);
    kinds.into_iter().try_for_each(|kind| survey.list(kind, EVERYWHERE))?;
    Ok(survey.snapshot.all().next().is_some())
}
