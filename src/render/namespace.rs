//! Namespaces, with `createNamespaces`.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Namespace;

use super::object::{Draft, Object};
use super::order::Stage;
use crate::resolve::Fleet;

pub(super) fn objects(fleet: &Fleet) -> Vec<Object> {
    if !fleet.spec.create_namespaces {
        return Vec::new();
    }
    let mut used: BTreeSet<_> = fleet.runners.iter().map(|runner| &runner.namespace).collect();
    if fleet.spec.controller.install {
        used.insert(&fleet.controller.namespace);
        used.extend(&fleet.spec.controller.flags.watch_single_namespace);
    }
    used.extend(fleet.spec.agent.iter().filter_map(|agent| agent.namespace.as_ref()));
    used.into_iter().map(|name| Draft::new(fleet, Stage::Namespaces, "", name).typed(&Namespace::default())).collect()
}
