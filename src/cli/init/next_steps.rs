//! What to do with a fleet that `init` has just written.

use std::path::Path;

use runner_fleet_core::resolve::ScopeKind;
use runner_fleet_local::files::shell_word;

const APP: &str = "Create the Secret with a GitHub App's credentials (or one key, github_token):
       kubectl create namespace arc-runners
       kubectl create secret generic github-app -n arc-runners \\
         --from-literal=github_app_id=ID --from-literal=github_app_installation_id=ID \\
         --from-file=github_app_private_key=KEY.pem";
const TOKEN: &str = "Create the Secret with a classic token that has the scope manage_runners:enterprise.
     A GitHub App cannot serve an enterprise.
       kubectl create namespace arc-runners
       kubectl create secret generic github-app -n arc-runners --from-literal=github_token=TOKEN";

/// `dir` is the folder that `init` wrote to. `environment` is the first of the fleet's environments, if it has any.
pub(super) fn text(
    dir: &Path,
    scope: ScopeKind,
    installs_controller: bool,
    environment: Option<&str>,
    is_for_plugin: bool,
) -> String {
    let (fleet, folder, label) = match environment {
        Some(name) => (format!("fleet --env {name}"), name, format!("{name}-small")),
        None => ("fleet.yaml".to_owned(), ".", "small".to_owned()),
    };
    let secret = if scope == ScopeKind::Enterprise { TOKEN } else { APP };
    let install = if installs_controller {
        format!(
            "Install ARC's CRDs, its controller and the runners:
       mkdir crds && runner-fleet crds {fleet} > crds/kustomization.yaml
       kubectl kustomize crds | runner-fleet apply {fleet} --crds - --yes"
        )
    } else {
        format!(
            "Set arcVersion in fleet.yaml to the version of the cluster's ARC, and apply the fleet.
     If the cluster has no ARC, start again with `init --controller`.
       runner-fleet apply {fleet} --yes"
        )
    };
    let build = if is_for_plugin {
        "runner-fleet install-plugin && kubectl kustomize --enable-alpha-plugins"
    } else {
        "kustomize build --enable-alpha-plugins --enable-exec"
    };
    let place = match shell_word(dir).as_str() {
        "." => "in this folder".to_owned(),
        dir => format!("after `cd {dir}`"),
    };
    format!(
        "Next, {place}:
  1. {secret}
  2. {install}
     For GitOps, with runner-fleet on the PATH, this builds the same objects:
       {build} {folder}
  3. Write `runs-on: {label}` in a workflow."
    )
}
