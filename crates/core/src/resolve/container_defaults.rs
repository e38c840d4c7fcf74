//! `containerDefaults`: fills what a container lacks, and never makes it invalid.

use crate::api::Amount;
use crate::view::{ContainerContext, ContainerFields};
use crate::yaml::Node;

/// `unset` holds the paths, from the container, that some layer removed.
pub(super) fn apply(container: &mut Node, defaults: &Node, unset: &[Vec<&str>]) {
    let fitted = fitted(defaults, ContainerFields(container));
    fill(container, &fitted, &mut Vec::new(), unset);
}

/// The defaults, less or adjusted for what would contradict this container's own values.
fn fitted(defaults: &Node, container: ContainerFields<'_>) -> Node {
    let mut fitted = defaults.clone();
    let amount = |node: &Node| node.as_str().and_then(Amount::parse);
    for (own_kind, default_kind) in [("limits", "requests"), ("requests", "limits")] {
        for (resource, own) in container.resources().0[own_kind].entries() {
            let path = ["resources", default_kind, resource];
            let default = defaults.dig(&path);
            let (request, limit) = if own_kind == "limits" { (default, own) } else { (own, default) };
            if default.is_present() && (amount(request) > amount(limit) || !is_overcommittable(resource)) {
                fitted.set(&path, own);
            }
        }
    }
    let own = ContainerContext(container.security().0);
    let mut skip = |field| drop(fitted.remove(&["securityContext", field]));
    if own.run_as_user().as_int() == Some(0) {
        skip("runAsNonRoot");
    }
    if own.run_as_non_root().is_true() && ContainerFields(defaults).security().run_as_user().as_int() == Some(0) {
        skip("runAsUser");
    }
    if own.capabilities().added().items().iter().any(|added| added.text().ends_with("SYS_ADMIN")) {
        skip("allowPrivilegeEscalation");
    }
    if own.allow_privilege_escalation().is_present() && !own.allow_privilege_escalation().is_true() {
        skip("privileged");
    }
    for profile in ["seccompProfile", "appArmorProfile"].into_iter().filter(|profile| own.0.has(profile)) {
        skip(profile);
    }
    if own.privileged().is_true() {
        fitted.remove(&["securityContext"]);
    }
    fitted
}

/// Whether a request may be below the limit. For a GPU or huge pages the two must be equal.
pub fn is_overcommittable(resource: &str) -> bool {
    !resource.contains('/') && !resource.starts_with("hugepages-")
}

fn fill<'a>(container: &mut Node, defaults: &'a Node, path: &mut Vec<&'a str>, unset: &[Vec<&str>]) {
    for (key, default) in defaults.entries() {
        path.push(key);
        let own = container.dig(path);
        if unset.iter().any(|unset| unset == path) {
            // The user took this away.
        } else if own.is_null() && !unset.iter().any(|unset| unset.starts_with(path)) {
            container.set(path, default.clone().or_absent());
        } else {
            fill(container, default, path, unset);
        }
        path.pop();
    }
}
