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
        [ROLL.to_owned()].into_iter().chain(self.tools.iter().map(steps)).collect::<Vec<_>>().join("\n")
    }
}
