//! What `import --live` reads: the sets, the controller, and what they refer to.

use super::api::{Cluster, Error, Request};
use super::survey::{EVERYWHERE, Survey};
use crate::arc;
use crate::diagnostic::Origin;
use crate::kubernetes::Kind;
use crate::yaml::Node;

/// With a `namespace`, only its sets and a controller that runs in it. A Secret is read only if `with_secrets`.
pub fn read(cluster: &Cluster<'_>, namespace: Option<&str>, with_secrets: bool) -> Result<Vec<Node>, Error> {
    let (mut survey, place) = (Survey::new(cluster), namespace.unwrap_or_default());
    let kinds = [arc::SET, Kind::DEPLOYMENT, Kind::ACCOUNT, Kind::ROLE, Kind::BINDING];
    kinds.into_iter().try_for_each(|kind| survey.list(kind, &[place]))?;
    survey.list(Kind::CLUSTER_BINDING, EVERYWHERE)?;
    if let Some(why) = survey.snapshot.blind_spot(&kinds, place) {
        return Err(Error::Forbidden(why));
    }
    let charts_secrets = survey.snapshot.sets().filter(|_| with_secrets).filter_map(|set| {
        let name = Some(set.annotation(arc::key::CLEANUP_SECRET)).filter(|name| !name.is_empty())?;
        Some(Request::get(Kind::SECRET, &Kind::SECRET.id(&set.id.namespace, name)).whole())
    });
    survey.get_each(&Vec::from_iter(charts_secrets))?;
    let mut objects = Vec::from_iter(survey.snapshot.all());
    objects.sort_by_key(|object| &object.id);
    Ok(objects.iter().map(|object| object.tree().moved_to(Origin::named(object.id.to_string()))).collect())
}
