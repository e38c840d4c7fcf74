//! One ConfigMap for each distinct daemon.json or job template in a namespace.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::ConfigMap;

use super::object::{Draft, Object};
use super::order::Stage;
use crate::resolve::{ConfigFile, Fleet};

pub(super) fn objects(fleet: &Fleet) -> Vec<Object> {
    let mut used: BTreeMap<(&str, &str), &ConfigFile> = BTreeMap::new();
    for runner in &fleet.runners {
        used.extend(runner.files.iter().map(|file| ((runner.namespace.as_str(), file.config_map.as_str()), file)));
    }
    let object = |((namespace, name), file): ((&str, &str), &ConfigFile)| {
        let config_map = ConfigMap { data: Some([(file.key.to_owned(), file.text())].into()), ..ConfigMap::default() };
        Draft::new(fleet, Stage::Shared, namespace, name).typed(&config_map)
    };
    used.into_iter().map(object).collect()
}
