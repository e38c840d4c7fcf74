//! Namespaces: those of `createNamespaces`, and those among the user's `objects`.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1::Namespace;

use super::object::{Body, Draft, Object, add_option};
use super::order::Stage;
use crate::api::{PodSecurity, key as ours};
use crate::diagnostic::{Diagnostics, kind};
use crate::kubernetes::{ENFORCED_LEVEL, Kind};
use crate::resolve::Fleet;
use crate::yaml::{Node, node};

/// `own` are the Namespaces among the user's `objects`, which take the place of plain ones.
pub(super) fn objects(fleet: &Fleet, own: Vec<Object>, diagnostics: &mut Diagnostics) -> Vec<Object> {
    let plain = |name: &str| Draft::new(fleet, Stage::Namespaces, "", name).typed(&Namespace::default());
    let all = created(fleet).into_iter().map(plain).chain(own);
    let all: BTreeMap<_, _> = all.map(|object| (object.id.name.clone(), object)).collect();
    let levels = fleet.levels();
    let enforcing = |object: Object| match levels.get(object.id.name.as_str()) {
        Some(Some(level)) => enforcing(object, *level, diagnostics),
        _ => object,
    };
    all.into_values().map(enforcing).map(kept).collect()
}

/// A namespace takes the user's Secrets and claims with it, so no host may prune it.
fn kept(object: Object) -> Object {
    let mut manifest = object.manifest();
    manifest.change(&["metadata", "annotations"], &mut |annotations| {
        add_option(annotations, ours::SYNC_OPTIONS, "Prune=false");
        add_option(annotations, ours::SYNC_OPTIONS, "Delete=false");
        // Otherwise Argo CD would stay out of sync for one that it may not prune.
        add_option(annotations, ours::COMPARE_OPTIONS, "IgnoreExtraneous");
        *annotations =
            node!({(ours::FLUX_PRUNE): "disabled", "cli-utils.sigs.k8s.io/on-remove": "keep"}).overlaid(annotations);
    });
    Object { body: Body::Made(manifest), ..object }
}

pub(super) fn is_one(object: &Object) -> bool {
    object.id.is(Kind::NAMESPACE)
}

fn created(fleet: &Fleet) -> BTreeSet<&str> {
    if !fleet.spec.create_namespaces {
        return BTreeSet::new();
    }
    let mut used: BTreeSet<_> = fleet.runners.iter().map(|runner| runner.namespace.as_str()).collect();
    if fleet.spec.controller.install {
        used.insert(&fleet.controller.namespace);
        used.extend(fleet.watched_namespace());
    }
    used.extend(fleet.spec.agent.iter().filter_map(|agent| agent.namespace.as_deref()));
    used
}

/// A label that the user wrote stays, unless it would keep the runners out.
fn enforcing(object: Object, level: PodSecurity, diagnostics: &mut Diagnostics) -> Object {
    let (mut manifest, path) = (object.manifest(), ["metadata", "labels", ENFORCED_LEVEL]);
    let written: &Node = manifest.dig(&path);
    if written.is_null() {
        manifest.set(&path, level.as_str());
    } else if written.to_typed::<PodSecurity>().is_ok_and(|enforced| enforced > level) {
        let message =
            format!("{} enforces `{}`, and has a runner that is `{}`", object.id, written.text(), level.as_str());
        let help = "remove this label, which then follows `podSecurity`; or give the runners that level";
        diagnostics.push(kind::OBJECT_CLASH.at(written.origin.or(&object.origin), message, help));
    }
    Object { body: Body::Made(manifest), ..object }
}
