//! Which items of a package are this run's to render and to replace.
//!
//! kpt passes a parent all of its subpackages. One that has rendered its own fleet, perhaps for another environment,
//! is left as it is.

use std::collections::HashSet;
use std::path::Path;

use super::bookkeeping::{package_of, path_of};
use super::request::Request;
use crate::api::{self, is_ours, key as ours};
use crate::yaml::Node;

#[derive(Default)]
pub(super) struct Packages<'a> {
    is_package: bool,
    /// The one whose pipeline is running.
    running: &'a str,
    /// Those whose objects another pipeline has made.
    closed: HashSet<&'a str>,
    /// The files that earlier output names as its source, each with its package.
    sources: HashSet<(&'a str, &'a str)>,
    /// The name of a fleet that is given from outside the package, whose objects can name no source.
    outside: Option<&'a str>,
}

fn source_of(item: &Node) -> Option<&str> {
    item.metadata().annotations()[ours::SOURCE].as_str().filter(|_| api::has_our_label(item))
}

impl<'a> Packages<'a> {
    pub(super) fn of(request: &'a Request) -> Self {
        if !request.is_package {
            return Self::default();
        }
        let items = || request.items.iter().map(|item| &item.node);
        let all = items().chain([&request.config]).map(package_of).filter(|package| !package.is_empty());
        let is_outside = api::has_our_api_group(&request.config) && !items().any(|item| request.is_config(item));
        let mut packages = Self {
            is_package: true,
            running: all.min_by_key(|package| package.len()).unwrap_or_default(),
            closed: HashSet::new(),
            sources: items().filter_map(|item| Some((package_of(item), source_of(item)?))).collect(),
            outside: request.config.metadata().name().as_str().filter(|_| is_outside),
        };
        let is_idle = |item: &&Node| item.kind().text() == "Kptfile" && item["pipeline"]["mutators"].is_empty();
        let idle: HashSet<_> = items().filter(is_idle).map(package_of).collect();
        let fleets: HashSet<_> =
            items().filter(|item| is_ours(item)).map(|item| (package_of(item), path_of(item))).collect();
        // A source is a path from the package that rendered it. A package with no pipeline has rendered nothing.
        let is_others = |(package, source): &&(&str, &str)| {
            let is_unaccounted = idle.contains(package) && fleets.contains(&(*package, Some(*source)));
            !source.starts_with(&packages.folder_of(package)) && !is_unaccounted
        };
        packages.closed = packages.sources.iter().filter(is_others).map(|(package, _)| *package).collect();
        packages
    }

    /// The way from the running package to another. It is empty, or ends with a slash.
    fn folder_of(&self, package: &str) -> String {
        let within = Path::new(package).strip_prefix(self.running).into_iter().flatten();
        within.map(|part| part.to_string_lossy() + "/").collect()
    }

    /// What the objects of `fleet` name as their source.
    pub(super) fn source_for(&self, fleet: &Node) -> Option<String> {
        Some(self.folder_of(package_of(fleet)) + path_of(fleet)?)
    }

    pub(super) fn is_open(&self, item: &Node) -> bool {
        !self.closed.contains(package_of(item))
    }

    /// A fleet that has been rendered stays one if its `apiVersion` is then misspelt, so that it gets an error and its
    /// objects are not dropped.
    pub(super) fn renders(&self, item: &Node) -> bool {
        let is_source = || self.source_for(item).is_some_and(|path| self.sources.contains(&(package_of(item), &path)));
        self.is_open(item) && (is_ours(item) || api::has_our_api_group(item) && is_source())
    }

    pub(super) fn is_earlier_output(&self, item: &Node) -> bool {
        let is_outsiders = self.outside.is_some() && item.metadata().labels()[ours::FLEET].as_str() == self.outside;
        self.is_package && self.is_open(item) && (source_of(item).is_some() || is_outsiders)
    }
}
