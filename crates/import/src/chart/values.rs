//! A release's values. Each is taken as the chart reads it, and whatever is left over is reported.

use runner_fleet_core::api;
use runner_fleet_core::arc::{Feature, Version, Versions};
use runner_fleet_core::diagnostic::nearest;
use runner_fleet_core::yaml::Node;

use crate::intake::Intake;
use crate::release::{Chart, Release};

pub(super) struct Values<'a> {
    pub release: &'a Release,
    /// The chart's version.
    pub version: Version,
    rest: Node,
    pub intake: Intake<'a>,
}

impl<'a> Values<'a> {
    pub fn new(release: &'a Release, fleet_version: Version, intake: Intake<'a>) -> Self {
        let version = intake.options.arc_version.or(release.version).unwrap_or(fleet_version).max(Version::OLDEST);
        Self { release, version, rest: release.values.without_nulls(), intake }
    }

    pub fn peek(&self, path: &str) -> &Node {
        self.rest.dig(&path.split('.').collect::<Vec<_>>())
    }

    /// Takes a value exactly as it was written.
    pub fn take_exactly(&mut self, path: &str) -> Node {
        self.rest.remove(&path.split('.').collect::<Vec<_>>())
    }

    /// Takes a value as a template's `with` sees it: one that is empty, zero or false gives null.
    pub fn take(&mut self, path: &str) -> Node {
        let value = self.take_exactly(path);
        if value.is_blank() || value.is_false() || value.as_int() == Some(0) { Node::default() } else { value }
    }

    /// Takes a value if the chart's version is among `versions`. Otherwise it stays, and is reported as ignored.
    pub fn take_in(&mut self, versions: Versions, path: &str) -> Node {
        if versions.contains(self.version) { self.take(path) } else { Node::default() }
    }

    /// Takes a value if it has the type that the chart checks for.
    pub fn take_if(&mut self, path: &str, has_type: impl Fn(&Node) -> bool) -> Node {
        if has_type(self.peek(path)) { self.take_exactly(path) } else { Node::default() }
    }

    /// Takes labels or annotations, without those that a fleet cannot set.
    pub fn take_metadata(&mut self, path: &str, is_pod: bool) -> Node {
        let metadata = self.take(path);
        self.intake.without_reserved(&metadata, path.to_lowercase().ends_with("labels"), is_pod)
    }

    /// Takes the `labels` and `annotations` whose paths start with `prefix`.
    pub fn take_both(&mut self, prefix: &str) -> Node {
        Node::map(
            ["labels", "annotations"]
                .map(|field| (field.into(), self.take_metadata(&format!("{prefix}{field}"), false))),
        )
    }

    /// The namespace of the release's objects, if anything states it.
    pub fn namespace(&mut self) -> Option<Node> {
        let written = self.take_in(Feature::ChartMetadata.versions(), "namespaceOverride");
        let of_release = || Some(Node::from(self.release.namespace.as_ref()?).at(&self.release.origin));
        if written.is_null() { of_release() } else { Some(written) }
    }

    /// Reports what the chart never read.
    pub fn finish(mut self) {
        self.take("global");
        let rest = self.rest.clone();
        for (key, value) in rest.entries() {
            if self.release.chart.reads(key) {
                self.ignored(key, value);
            } else {
                let help = match nearest(key, self.release.chart.keys()) {
                    Some(known) => format!("it had no effect; `{known}` would have"),
                    None if self.release.chart == Chart::Set && key.starts_with("kubernetesMode") => {
                        "it had no effect; the chart wants it under `containerMode`".into()
                    }
                    None => "it had no effect, so it is left out; add what you meant to the fleet".into(),
                };
                let inner: Vec<_> = value.keys().take(8).map(|inner| format!("{key}.{inner}")).collect();
                let inner = if inner.is_empty() { String::new() } else { format!(" ({})", inner.join(", ")) };
                self.intake.left_out(&value.origin, format!("`{key}` is not a key of this chart{inner}"), help);
            }
        }
    }

    fn ignored(&mut self, path: &str, value: &Node) {
        if value.is_map() {
            return value.entries().for_each(|(key, value)| self.ignored(&format!("{path}.{key}"), value));
        }
        if api::has_placeholder(value.text()) {
            let message = format!("`{path}` is a placeholder, whose value decides what is deployed");
            self.intake.refuse(
                &value.origin,
                message,
                "fill it in, or import what is deployed: `runner-fleet import --live`",
            );
        } else if !value.is_blank() {
            let help = "the chart has no such key in this version or mode, or wants another type; add what you meant to the fleet";
            self.intake.left_out(&value.origin, format!("chart {} ignores `{path}`", self.version), help);
        }
    }
}
