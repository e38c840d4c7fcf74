//! A fence stops a run's steps if any inventory has changed since the run looked.
//!
//! A run reads the inventories first, then the objects, and makes its steps later still. Every run of every fleet
//! writes its inventory before it takes or makes an object. So a step is safe while no inventory has changed.

use std::collections::BTreeMap;

use runner_fleet_core::api::key as ours;
use runner_fleet_core::kubernetes::{Kind, ObjectId};

use super::stored::{Inventories, is_head};
use crate::api::{Cluster, Error, Request};
use crate::live::Live;

pub struct Fence {
    request: Request,
    versions: BTreeMap<ObjectId, String>,
}

impl Fence {
    /// A fence around every inventory, for an account that may list them across the cluster.
    pub fn around_all(inventories: &Inventories) -> Self {
        let request = Request::list(Kind::CONFIG_MAP, "", ours::INVENTORY).metadata();
        Self { request, versions: versions(inventories.config_maps()) }
    }

    pub fn around(inventory: &Live) -> Self {
        Self { request: Request::get(Kind::CONFIG_MAP, &inventory.id).metadata(), versions: versions([inventory]) }
    }

    pub fn stands(&self, cluster: &Cluster<'_>) -> Result<bool, Error> {
        match cluster.send_each(std::slice::from_ref(&self.request)).pop() {
            Some(Ok(now)) => Ok(versions(&now) == self.versions),
            None | Some(Err(Error::Gone(_))) => Ok(false),
            Some(Err(error)) => Err(error),
        }
    }
}

fn versions<'a>(config_maps: impl IntoIterator<Item = &'a Live>) -> BTreeMap<ObjectId, String> {
    let heads = config_maps.into_iter().filter(|config_map| is_head(config_map));
    heads.map(|head| (head.id.clone(), head.resource_version().to_owned())).collect()
}
