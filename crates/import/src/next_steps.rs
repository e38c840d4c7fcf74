//! How to take over from the tool that deployed what was imported.

use runner_fleet_core::kubernetes::Deployer;
use runner_fleet_local::files::shell_text;

use super::Imported;

impl Imported {
    /// These are the manual's, in its order.
    pub fn next_steps(&self) -> String {
        let mut steps = Vec::new();
        if self.releases > 0 {
            steps.push(
                "Runners will roll once: idle ones are replaced, and running jobs finish. With the fleet in fleet.yaml:
  1. Compare; each set should roll its runners:
       runner-fleet plan --live fleet.yaml
  2. Make the old tool let go. Never uninstall or prune the old release, which would delete the sets."
                    .to_owned(),
            );
            steps.extend(self.tools.iter().map(|tool| self.letting_go(*tool)));
            steps.push(
                "  3. Apply; under Argo CD or Flux, commit the fleet instead:
       runner-fleet apply fleet.yaml --adopt --yes
  4. Once the old runners have finished their jobs, clean up, and delete what is then listed of these releases:
       runner-fleet doctor --fix
       kubectl get serviceaccounts,roles,rolebindings -A -l app.kubernetes.io/managed-by=Helm,app.kubernetes.io/part-of=gha-rs"
                    .to_owned(),
            );
        }
        if self.legacy_runners > 0 {
            steps.push(self.beside_legacy());
        }
        steps.join("\n")
    }

    fn letting_go(&self, tool: Deployer) -> String {
        let record = |(namespace, release): &(String, String)| {
            let selector = shell_text(&format!("owner=helm,name={release}"));
            format!("\n       kubectl delete secret -n {} -l {selector}", shell_text(namespace))
        };
        let records: String = self.helm_records.iter().map(record).collect();
        match tool {
            Deployer::Helm => format!("     From Helm: delete its records.{records}"),
            Deployer::Flux => format!(
                "     From Flux: set `spec.suspend: true` in git and let it apply, then remove the HelmRelease, then delete \
                    Helm's records.{records}"
            ),
            Deployer::ArgoCd => {
                "     From Argo CD: remove each Application's `resources-finalizer` in git, and then the \
                Application; or run `argocd app delete NAME --cascade=false`."
                    .to_owned()
            }
            Deployer::Other => {
                "     From another tool: make it forget these objects, as `terraform state rm` does.".to_owned()
            }
        }
    }

    fn beside_legacy(&self) -> String {
        let secrets: Vec<_> =
            self.legacy_secrets.iter().map(|(namespace, name)| format!("{namespace}/{name}")).collect();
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
