//! Rendered manifests, as the rules see them.

use std::collections::HashSet;

use super::platform::{Levels, Platform};
use crate::api::key as ours;
use crate::arc::{self, ControllerPod, Version, key};
use crate::diagnostic::Diagnostics;
use crate::kubernetes::{Kind, ObjectId};
use crate::resolve::{Fleet, KubernetesVersion, Objects, Pod, PodRole, Set};
use crate::yaml::Node;

pub struct Manifests<'a> {
    pub objects: Objects<'a>,
    pub sets: Vec<(Set, &'a Node)>,
    /// Each controller's Deployment and each agent's CronJob, with its pod.
    pub workloads: Vec<(Pod, &'a Node)>,
    /// The fleets that they were rendered from, where those are known.
    pub fleets: &'a [Fleet],
    /// The kind and name of each object as those fleets made it.
    pub made: HashSet<(&'a str, &'a str)>,
    pub levels: Levels,
    today: Option<jiff::civil::Date>,
}

pub fn label<'a>(manifest: &'a Node, key: &str) -> &'a Node {
    &manifest.metadata().labels()[key]
}

impl<'a> Manifests<'a> {
    pub fn read(
        manifests: &[&'a Node],
        fleets: &'a [Fleet],
        made: &'a [Node],
        today: Option<jiff::civil::Date>,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let objects: Objects<'a> = manifests.iter().map(|manifest| (ObjectId::of(manifest), *manifest)).collect();
        let (mut sets, mut workloads) = (Vec::new(), Vec::new());
        for (id, &manifest) in &objects {
            let spec = &manifest["spec"];
            if id.is(arc::SET) {
                sets.push((Set::of_manifest(manifest, &objects, diagnostics), manifest));
            } else if arc::is_controller(manifest) {
                workloads.push((Pod::of_template(PodRole::Controller, &spec["template"], diagnostics), manifest));
            } else if id.is(Kind::CRON_JOB) && label(manifest, key::COMPONENT).text() == ours::AGENT_COMPONENT {
                let template = &spec["jobTemplate"]["spec"]["template"];
                workloads.push((Pod::of_template(PodRole::Agent, template, diagnostics), manifest));
            }
        }
        let made = made.iter().map(|manifest| (manifest.kind().text(), manifest.metadata().name().text())).collect();
        let levels = fleets.iter().flat_map(|fleet| fleet.spec.checks.clone()).collect();
        Self { objects, sets, workloads, fleets, made, levels, today }
    }

    pub fn workloads(&self, role: PodRole) -> impl Iterator<Item = &(Pod, &'a Node)> {
        self.workloads.iter().filter(move |(pod, _)| pod.role == role)
    }

    /// The fleets that have the name in `manifest`'s label.
    pub fn fleets_of(&self, manifest: &'a Node) -> impl Iterator<Item = &'a Fleet> {
        self.fleets.iter().filter(move |fleet| fleet.name == label(manifest, ours::FLEET).text())
    }

    /// The controller that serves `namespace`, or else any that is here.
    pub fn controller_for(&self, namespace: &str) -> Option<&(Pod, &'a Node)> {
        let serves = |(_, deployment): &&(Pod, &Node)| ControllerPod::of_deployment(deployment).serves(namespace);
        self.workloads(PodRole::Controller).find(serves).or(self.workloads(PodRole::Controller).next())
    }

    /// What is known around a set or a workload.
    pub fn platform_of(&self, manifest: &'a Node) -> Platform<'_> {
        let fleet = self.fleets_of(manifest).next();
        let controller = self.controller_for(manifest.metadata().namespace().text());
        let flags = controller.map(|(_, deployment)| ControllerPod::of_deployment(deployment));
        let stated_version = label(manifest, key::VERSION);
        let has_metrics =
            flags.map(|flags| flags.flag("listener-metrics-addr").any(|address| !matches!(address, "" | "0")));
        Platform {
            version: fleet
                .map(|fleet| fleet.version)
                .or(Version::parse(stated_version.text()))
                .unwrap_or(Version::NEWEST),
            stated_version,
            kubernetes: fleet.map_or(KubernetesVersion::RECENT, |fleet| fleet.kubernetes),
            today: self.today,
            controller: controller.map(|(pod, _)| pod),
            controller_image: flags
                .map(ControllerPod::image)
                .or(fleet.map(|fleet| &*fleet.controller.image))
                .unwrap_or_default(),
            watched_namespace: flags.and_then(ControllerPod::watched_namespace).into(),
            has_metrics: has_metrics.or(fleet.map(|fleet| fleet.spec.controller.metrics.enabled)).unwrap_or(false),
            levels: fleet.map_or(&self.levels, |fleet| &fleet.spec.checks),
            stated_levels: fleet.map_or(Node::ABSENT, |fleet| fleet.written().checks()),
        }
    }
}
