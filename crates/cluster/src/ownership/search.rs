//! Reads a cluster's inventories.

use std::collections::BTreeSet;

use runner_fleet_core::api::key as ours;
use runner_fleet_core::kubernetes::Kind;

use crate::api::{Error, Request};
use crate::desired::Desired;
use crate::inventory::{Inventories, part_ids};
use crate::survey::{EVERYWHERE, Survey};

/// Reads all inventories in the cluster if the account may, and otherwise those in the fleet's namespaces.
pub fn read_inventories(survey: &mut Survey<'_>, desired: &Desired) -> Result<Inventories, Error> {
    let places = desired.addresses();
    survey.list_labelled(Kind::CONFIG_MAP, EVERYWHERE, ours::INVENTORY)?;
    let is_seen = survey.snapshot.sees_labelled(Kind::CONFIG_MAP, "", ours::INVENTORY);
    if !is_seen {
        let namespaces = places.iter().map(|place| place.namespace.clone()).chain(desired.namespaces());
        survey.list_labelled(
            Kind::CONFIG_MAP,
            &namespaces.into_iter().collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>(),
            ours::INVENTORY,
        )?;
    }
    // A ConfigMap of that name which is no inventory must not be overwritten.
    for place in places.iter().filter(|place| survey.snapshot.get(place).is_none()).collect::<Vec<_>>() {
        survey.get_if_allowed(&[Request::get(Kind::CONFIG_MAP, place)])?;
        let Some(found) = survey.snapshot.get(place).filter(|config_map| !config_map.label(ours::INVENTORY).is_empty())
        else {
            continue;
        };
        if survey.snapshot.sees_labelled(Kind::CONFIG_MAP, &place.namespace, ours::INVENTORY) {
            // The inventory was created after the list, so its parts were not read. Treating it as absent makes our
            // write fail, and the run look again.
            survey.snapshot.add_absent(place);
        } else {
            survey.get_each(&part_ids(found).map(|part| Request::get(Kind::CONFIG_MAP, &part)).collect::<Vec<_>>())?;
        }
    }
    Ok(Inventories::of(&survey.snapshot, &places))
}
