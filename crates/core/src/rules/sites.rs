//! The places in a fleet that several rules look at.

use crate::resolve::{Fleet, Set};
use crate::view::SetFields;
use crate::yaml::Node;

/// Something written with `labels` and `annotations`.
pub struct MetadataSite<'a> {
    pub node: &'a Node,
    pub is_pod: bool,
}

/// Every such place, in layers that nothing uses too.
pub fn metadata(fleet: &Fleet) -> Vec<MetadataSite<'_>> {
    let spec = fleet.written();
    let mut objects = vec![spec.0, spec.controller().0, spec.controller().service_account().0];
    objects.extend(["roles", "secrets"].iter().flat_map(|field| spec.0[field].values()).chain(&fleet.accounts));
    let mut pods = vec![spec.controller().pod(), spec.agent().pod()];
    for layer in fleet.layers.iter().map(SetFields) {
        objects.extend(layer.resource_meta().values().chain([layer.0]));
        pods.extend([layer, layer.listener(), layer.job()].map(|owner| owner.pod().0));
    }
    let objects = objects.into_iter().map(|node| MetadataSite { node, is_pod: false });
    objects.chain(pods.into_iter().map(|node| MetadataSite { node, is_pod: true })).collect()
}

/// Each `serviceAccountName` in any layer.
pub fn account_names(fleet: &Fleet) -> impl Iterator<Item = &Node> {
    let names = fleet.layers.iter().flat_map(|layer| [SetFields(layer).account(), SetFields(layer).job().account()]);
    names.filter(|name| name.is_present())
}

/// The proxy servers on the way to GitHub and to the vault.
pub fn proxy_servers(set: &Set) -> impl Iterator<Item = &Node> {
    let proxies = [set.fields().proxy(), &set.fields().vault()["proxy"]];
    proxies.into_iter().flat_map(|proxy| [&proxy["http"], &proxy["https"]]).filter(|server| server.is_present())
}

/// Visits each text of the fleet, its environment and its teams as it was written, before any expression is filled in.
pub fn each_written_text<'a>(fleet: &'a Fleet, visit: &mut impl FnMut(&'a Node)) {
    for (_, spec) in &fleet.parts {
        spec.walk(&mut |node| {
            if node.as_str().is_some() {
                visit(node);
            }
        });
    }
}
