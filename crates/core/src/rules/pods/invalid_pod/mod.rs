//! What Kubernetes 1.34 checks of a pod. As there, it goes type by type: `fields` has what one field must be, and the
//! other files what the fields of one value must be together.

mod containers;
mod fields;
mod scheduling;
mod spec;
mod volumes;

use std::collections::HashSet;
use std::hash::Hash;

use crate::diagnostic::one_of;
use crate::resolve::{Pod, PodRole};
use crate::rules::{Platform, Report, rule};
use crate::schema::{Schema, Shape};
use crate::yaml::Node;

rule! {
    /// Kubernetes refuses this in a pod: a port out of range, a path that leaves its volume, a selector with no terms.
    /// ARC stores a template unchecked, so it would fail only when a job is waiting. The checks are those of 1.34.
    ///
    /// ```yaml
    /// defaults:
    ///   containers: {runner: {ports: [{containerPort: 80800}]}}
    /// ```
    "invalid-pod", Error, Pod
}

struct Checker<'a, 'r> {
    platform: &'a Platform<'a>,
    pod: &'a Pod,
    report: &'a mut Report<'r>,
}

fn check(platform: &Platform<'_>, pod: &Pod, report: &mut Report<'_>) {
    let mut checker = Checker { platform, pod, report };
    let shape = &Schema::get().settings;
    let container = shape.dig(&["containers", ""]);
    let inits = pod.init_containers.iter().map(|container| (container, true));
    for (own, is_init) in inits.chain(pod.containers.iter().map(|container| (container, false))) {
        checker.walk(container, own);
        checker.container(own, is_init);
    }
    checker.walk(shape.at("volumes"), &pod.volumes);
    checker.walk(shape.at("pod"), &pod.fields);
    checker.host_ports();
    checker.spec();
    if pod.role != PodRole::Listener {
        checker.pod_resources();
    }
}

impl Checker<'_, '_> {
    fn walk(&mut self, shape: &Shape, node: &Node) {
        if let Shape::List { item, .. } = shape {
            return node.items().iter().for_each(|child| self.walk(item, child));
        }
        if let Some(record) = shape.record()
            && node.is_map()
        {
            let name = record.short_name();
            fields::check(name, node, self.report);
            self.part_of_container(name, node);
            self.part_of_volume(name, node);
            self.part_of_scheduling(name, node);
        }
        for (key, child) in node.entries().filter(|(_, child)| child.is_map() || child.is_list()) {
            if let Some(shape) = shape.child(key) {
                self.walk(shape, child);
            }
        }
    }

    /// Reports `field` of `owner`, or `owner` if it lacks that.
    fn refuse(&mut self, owner: &Node, field: &str, message: impl AsRef<str>, help: &str) {
        self.report.at(owner[field].origin.or(&owner.origin), message, help);
    }

    fn exactly_one(&mut self, owner: &Node, fields: &[&str]) {
        if fields.iter().filter(|field| owner.has(field)).count() != 1 {
            let choices = one_of(fields.iter().copied());
            self.report.at(&owner.origin, format!("this needs exactly one of {choices}"), "write one, and only one");
        }
    }

    /// Of the `items` that have a `key`.
    fn no_repeats<'n, K: Hash + Eq>(
        &mut self,
        items: impl IntoIterator<Item = &'n Node>,
        what: &str,
        key: impl Fn(&'n Node) -> Option<K>,
    ) {
        let mut seen = HashSet::new();
        for item in items.into_iter().filter(|item| key(item).is_some_and(|key| !seen.insert(key))) {
            self.report.at(
                &item.origin,
                format!("an earlier entry has the same {what}"),
                "remove or change one of the two",
            );
        }
    }
}
