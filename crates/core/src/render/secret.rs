//! Inline credentials, in each namespace that uses them.

use std::collections::BTreeSet;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;

use super::object::{Draft, Object};
use super::order::Stage;
use crate::arc::credentials;
use crate::resolve::Fleet;
use crate::view::Contents;

pub(super) fn objects(fleet: &Fleet) -> Vec<Object> {
    let used: BTreeSet<_> =
        fleet.runners.iter().filter_map(|runner| Some((&runner.namespace, runner.secret()?))).collect();
    let object = |(namespace, name): (&String, &str)| {
        let declared = fleet.written().secrets().get(name)?;
        // The API server would rewrite `stringData` to this, and Argo CD would see drift.
        let data = Contents(declared).string_data().entries();
        let data =
            data.map(|(key, value)| (key.to_string(), ByteString(credentials::trimmed(key, value.text()).into())));
        let secret = Secret { data: Some(data.collect()), type_: Some("Opaque".to_owned()), ..Secret::default() };
        Some(Draft::new(fleet, Stage::Shared, namespace, name).declared_by(declared).typed(&secret))
    };
    used.into_iter().filter_map(object).collect()
}
