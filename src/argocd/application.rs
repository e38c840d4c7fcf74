//! An Application for a fleet.

use super::PLUGIN;
use super::config::written_by_controller;
use crate::arc;
use crate::yaml::{Node, node};

pub struct Application<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub project: &'a str,
    pub repository: &'a str,
    pub revision: &'a str,
    pub path: &'a str,
    pub uses_sidecar: bool,
}

impl Application<'_> {
    pub fn manifest(&self) -> Node {
        node!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {
                "name": (self.name),
                "namespace": (self.namespace),
                // Deleting the Application then goes down the waves, and waits for the sets.
                "finalizers": ["resources-finalizer.argocd.argoproj.io"],
            },
            "spec": {
                "project": (self.project),
                "source": {
                    "repoURL": (self.repository),
                    "targetRevision": (self.revision),
                    "path": (self.path),
                    "plugin": (self.uses_sidecar.then(|| node!({"name": PLUGIN}))),
                },
                "destination": {"server": "https://kubernetes.default.svc"},
                "ignoreDifferences": [
                    {"group": (arc::GROUP), "kind": (arc::SET.name), "jsonPointers": (written_by_controller())},
                ],
                "syncPolicy": {
                    // Self-heal is the second apply that a minor upgrade needs.
                    "automated": {"prune": true, "selfHeal": true},
                    "syncOptions": ["ServerSideApply=true", "RespectIgnoreDifferences=true"],
                },
            },
        })
    }
}
