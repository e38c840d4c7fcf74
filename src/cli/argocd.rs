use clap::{Args, Subcommand};

use super::Output;
use crate::argocd::{self, Application};
use crate::yaml::{self, Style};

/// Print what Argo CD needs
#[derive(Args)]
#[command(after_help = "Example:\n  runner-fleet argocd config | kubectl apply --server-side --field-manager \
        runner-fleet-health -f -")]
pub(super) struct Argocd {
    #[command(subcommand)]
    command: Command,
    /// Argo CD's own namespace
    #[arg(long, global = true, default_value = "argocd")]
    namespace: String,
}

#[derive(Subcommand)]
enum Command {
    /// Health checks and ignore rules, as a ConfigMap to merge into argocd-cm
    #[command(after_help = "Example:\n  runner-fleet argocd config | kubectl apply --server-side --field-manager \
            runner-fleet-health -f -")]
    Config,
    /// An Application that does not drift
    #[command(
        after_help = "Example:\n  runner-fleet argocd application --repo https://github.com/acme/gitops --path runners"
    )]
    Application {
        /// The git repository's URL
        #[arg(long, value_name = "URL")]
        repo: String,
        /// The fleet's folder in it
        #[arg(long)]
        path: String,
        /// The branch, tag or commit
        #[arg(long, default_value = "HEAD")]
        revision: String,
        /// The Application's name
        #[arg(long, default_value = "runner-fleet")]
        name: String,
        /// Its project
        #[arg(long, default_value = "default")]
        project: String,
        /// Render with the config management plugin instead of kustomize
        #[arg(long)]
        sidecar: bool,
    },
    /// The repo-server's set-up, as partial objects to merge into Argo CD's
    ///
    /// By default this installs a legacy kustomize plugin and turns on --enable-alpha-plugins for every repository, so
    /// use it only where you trust them all with the repo-server. The sidecar runs `runner-fleet render` for an
    /// Application that names it, and changes nothing for the others.
    #[command(after_help = "Example:
  runner-fleet argocd plugin --image registry.example.com/runner-fleet:1 |
    kubectl apply --server-side --field-manager runner-fleet-plugin -f -")]
    Plugin {
        /// Your build of the Containerfile; no image is published
        #[arg(long, default_value = "registry.example.com/runner-fleet:latest")]
        image: String,
        /// A config management plugin instead
        #[arg(long)]
        sidecar: bool,
    },
}

impl Argocd {
    pub(super) fn run(self) -> Output {
        let namespace = &self.namespace;
        let manifests = match &self.command {
            Command::Config => vec![argocd::config(namespace)],
            Command::Application { repo, path, revision, name, project, sidecar } => {
                vec![
                    Application { name, namespace, project, repository: repo, revision, path, uses_sidecar: *sidecar }
                        .manifest(),
                ]
            }
            Command::Plugin { image, sidecar: false } => argocd::legacy_plugin(namespace, image),
            Command::Plugin { image, sidecar: true } => argocd::sidecar_plugin(namespace, image),
        };
        manifests
            .iter()
            .map(|manifest| yaml::to_yaml(manifest, Style::Ordered))
            .collect::<Vec<_>>()
            .join("---\n")
            .into()
    }
}
