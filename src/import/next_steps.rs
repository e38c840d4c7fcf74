//! How to take over from the tool that deployed what was imported.

use super::Imported;
use crate::kubernetes::Deployer;

const ROLL: &str =
    "Runners will roll once: idle ones are replaced, and running jobs finish. With the fleet in fleet.yaml:
  1. See what changes: runner-fleet plan --live fleet.yaml";
const FREE: &str = "Once the old runners have gone, free the chart's leftovers: runner-fleet doctor --fix";

impl Imported {
    pub fn next_steps(&self) -> String {
        let steps = |tool: &Deployer| match tool {
            Deployer::Helm => format!(
                "From Helm:
  2. runner-fleet apply fleet.yaml --adopt --yes
  3. Remove Helm's record, and never run `helm uninstall`, which would delete the sets:
       kubectl delete secret -n NAMESPACE -l owner=helm,name=RELEASE
  4. {FREE}"
            ),
            Deployer::Flux => format!(
                "From Flux:
  2. flux suspend helmrelease RELEASE -n NAMESPACE; one that is suspended is not uninstalled when it is deleted
  3. In one commit, replace each HelmRelease with the output of: runner-fleet render fleet.yaml --output-dir DIR
  4. Remove Helm's record: kubectl delete secret -n NAMESPACE -l owner=helm,name=RELEASE
  5. {FREE}"
            ),
            Deployer::ArgoCd => format!(
                "From Argo CD:
  2. Delete each old Application and keep its objects: argocd app delete NAME --cascade=false
  3. Create the fleet's: runner-fleet argocd application --repo URL --path DIR
  4. {FREE}"
            ),
            Deployer::Other => format!(
                "From any other tool:
  2. Make it forget these objects without deleting them, as `terraform state rm` does
  3. runner-fleet apply fleet.yaml --adopt --yes
  4. {FREE}"
            ),
        };
        let takeover = (self.releases > 0).then(|| ROLL.to_owned()).into_iter().chain(self.tools.iter().map(steps));
        Vec::from_iter(takeover.chain((self.legacy_runners > 0).then(|| self.beside_legacy()))).join("\n")
    }

    fn beside_legacy(&self) -> String {
        let secrets = Vec::from_iter(self.legacy_secrets.iter().map(|(namespace, name)| format!("{namespace}/{name}")));
        format!(
            "From legacy ARC, side by side; nothing here changes or deletes a legacy object. With the fleet in fleet.yaml:
  1. Each runner needs its Secret in its own namespace, with a token or an App's keys and not both: {}
     If one of them has a `github_url` or `github_enterprise_url`, write that server as `githubServerUrl`.
     A runner that named no account had the namespace's `default`, and now has one with no rights or pull secrets.
  2. Check that each job keeps a runner: runner-fleet check fleet.yaml --workflows .github/workflows
  3. Install it; unless the cluster has the controller for scale sets already, with that and its CRDs:
       kubectl create namespace arc-systems
       mkdir crds && runner-fleet crds fleet.yaml > crds/kustomization.yaml
       kubectl kustomize crds | runner-fleet apply fleet.yaml --crds - --yes
  4. Old and new runners now both take jobs. Watch the new ones: runner-fleet status fleet.yaml
  5. Retire the old: delete each HorizontalRunnerAutoscaler, scale its runners to 0, and delete them once their jobs have ended.
  6. Last, uninstall the legacy controller and its webhook server. Copy its Secret first, if the fleet uses that one.",
            secrets.join(", ")
        )
    }
}
