//! What `import --live` reads: the sets, the controller, and what they refer to.

use super::client::Cluster;
use super::error::Error;
use super::survey::{EVERYWHERE, Survey};
use crate::arc;
use crate::diagnostic::Origin;
use crate::kubernetes::Kind;
use crate::yaml::Node;

/// With a `namespace`, only its sets and a controller that runs in it. A Secret is read only if `with_secrets`.
pub fn read(cluster: &Cluster, namespace: Option<&str>, with_secrets: bool) -> Result<Vec<Node>, Error> {
    let (mut survey, place) = (Survey::new(cluster), namespace.unwrap_or_default());
    let kinds = [arc::SET, Kind::DEPLOYMENT, Kind::ACCOUNT, Kind::ROLE, Kind::BINDING];
    kinds.into_iter().try_for_each(|kind| survey.list(kind, &[place]))?;
    survey.list(Kind::CLUSTER_BINDING, EVERYWHERE)?;
    let mut snapshot = survey.snapshot;
    if let Some(why) = snapshot.blind_spot(&kinds, place) {
        return Err(Error::Forbidden(why));
    }
    let charts_secret = |set: &super::live::Live| {
        let name = set.annotation(arc::key::CLEANUP_SECRET);
        (with_secrets && !name.is_empty()).then(|| Kind::SECRET.id(&set.id.namespace, name))
    };
    for id in Vec::from_iter(snapshot.of(arc::SET).filter_map(charts_secret)) {
        snapshot.extend(cluster.get_secret(&id)?);
    }
    Ok(snapshot.all().map(|object| object.moved_to(Origin::named(object.id.to_string()))).collect())
}
