//! An Application for a fleet.

use super::PLUGIN;
use super::config::written_by_controller;
use crate::arc;
use crate::yaml::{Node, node};

/// The Application's variable that chooses the environment. The sidecar gets it with the prefix `ARGOCD_ENV_`.
const ENVIRONMENT: &str = "RUNNER_FLEET_ENVIRONMENT";

pub struct Application<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    pub project: &'a str,
    pub repository: &'a str,
    pub revision: &'a str,
    pub path: &'a str,
    pub environment: Option<&'a str>,
    pub uses_sidecar: bool,
    /// Whether it runs under the guard of another fleet.
    pub is_tenant: bool,
    /// Whether Argo CD is 3.2 or later, where a retry can take the newest commit.
    pub retries_newest: bool,
}

impl Application<'_> {
    pub fn manifest(&self) -> Node {
        // The sidecar is told the environment; under kustomize, each has a folder.
        let variables = self.environment.map(|name| node!([{"name": ENVIRONMENT, "value": name}]));
        let path = match self.environment {
            Some(name) if !self.uses_sidecar => format!("{}/{name}", self.path.trim_end_matches('/')),
            _ => self.path.to_owned(),
        };
        node!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {
                "name": (self.name),
                "namespace": (self.namespace),
                // Deleting the Application then goes down the waves, and waits for the sets. In the foreground,
                // which is the default here and for pruning, the garbage collector would kill running jobs.
                "finalizers": ["resources-finalizer.argocd.argoproj.io/background"],
            },
            "spec": {
                "project": (self.project),
                "source": {
                    "repoURL": (self.repository),
                    "targetRevision": (self.revision),
                    "path": path,
                    "plugin": (self.uses_sidecar.then(|| node!({"name": PLUGIN, "env": variables}))),
                },
                "destination": {"server": "https://kubernetes.default.svc"},
                "ignoreDifferences": [
                    {"group": (arc::GROUP), "kind": (arc::SET.name), "jsonPointers": (written_by_controller())},
                ],
                "syncPolicy": {
                    // Self-heal is the second apply that a minor upgrade needs.
                    "automated": {"prune": true, "selfHeal": true},
                    // Not `RespectIgnoreDifferences`, which would copy a deleted set's id to the one that replaces it.
                    "syncOptions": [
                        "ServerSideApply=true",
                        "PrunePropagationPolicy=background",
                        (self.is_tenant.then_some("PruneLast=true")),
                    ],
                    "retry": (self.retry()),
                },
            },
        })
    }

    /// No other sync starts while one is being retried.
    ///
    /// The guard refuses to prune what a job still uses, and GitHub lets a job run for six hours. But where each retry
    /// repeats the old commit, the retries have to end soon, or a bad commit would block its own revert.
    fn retry(&self) -> Node {
        node!({
            "refresh": (self.retries_newest.then_some(true)),
            "limit": (if self.retries_newest { 200 } else { 4 }),
            "backoff": {"duration": "10s", "factor": 2, "maxDuration": "2m"},
        })
    }
}
