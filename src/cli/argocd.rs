use clap::{Args, Subcommand, ValueEnum};
use runner_fleet_core::argocd::{self, Application, RepoServer};
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Reported, kind};
use runner_fleet_core::yaml::{self, Style};

use super::Output;

const CONFIG_EXAMPLE: &str = "Example:
  runner-fleet argocd config | kubectl patch configmap argocd-cm -n argocd --patch-file /dev/stdin";

/// Print what Argo CD needs
#[derive(Args)]
#[command(after_help = CONFIG_EXAMPLE)]
pub(super) struct Argocd {
    #[command(subcommand)]
    command: Command,
    /// Argo CD's own namespace
    #[arg(long, global = true, default_value = "argocd")]
    namespace: String,
}

#[derive(Subcommand)]
enum Command {
    /// Health checks and ignore rules, as a patch for argocd-cm
    #[command(after_help = CONFIG_EXAMPLE)]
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
        /// The environment: the sidecar builds the overlay in --path that has it; for kustomize it is the folder of that
        /// name there
        #[arg(long, value_name = "NAME")]
        env: Option<String>,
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
        /// The fleet has no guard of its own, and runs under another fleet's
        #[arg(long)]
        tenant: bool,
        /// Your Argo CD's version, if it is older than 3.2: those cannot retry with the newest commit
        #[arg(long, value_name = "VERSION", value_parser = major_and_minor)]
        argocd_version: Option<(u32, u32)>,
    },
    /// The repo-server's set-up, as patches for Argo CD's objects
    ///
    /// By default this adds a sidecar, which runs `runner-fleet render` for an Application that names it, and changes
    /// nothing for the others.
    #[command(after_help = "Example:
  runner-fleet argocd plugin --image registry.example.com/runner-fleet:1 --only deployment |
    kubectl patch deployment argocd-repo-server -n argocd --patch-file /dev/stdin")]
    Plugin {
        /// Your build of the Containerfile; no image is published
        #[arg(long, default_value = "registry.example.com/runner-fleet:latest")]
        image: String,
        /// A config management plugin, which is the default
        #[arg(long, conflicts_with = "legacy_plugin")]
        sidecar: bool,
        /// Your repo-server's image, from which the sidecar gets its kustomize
        #[arg(
            long,
            value_name = "IMAGE",
            default_value = "quay.io/argoproj/argocd:v3.5.1",
            conflicts_with = "legacy_plugin"
        )]
        argocd_image: String,
        /// A legacy kustomize plugin instead. It turns on --enable-alpha-plugins for every repository, so use it only
        /// where you trust them all with the repo-server
        #[arg(long, visible_alias = "legacy")]
        legacy_plugin: bool,
        /// The release's name, if Argo CD's Helm chart installed it; the chart has other names
        #[arg(long, value_name = "NAME")]
        helm_release: Option<String>,
        /// What kustomize.buildOptions in argocd-cm holds now, or "". The legacy plugin's patch for argocd-cm needs it
        #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, requires = "legacy_plugin")]
        build_options: Option<String>,
        /// Print one of the two documents, as kubectl patch takes it
        #[arg(long, value_enum, value_name = "PART")]
        only: Option<Part>,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// A new ConfigMap; with --legacy-plugin, the patch for argocd-cm
    Configmap,
    /// The patch for the repo-server
    Deployment,
}

fn major_and_minor(version: &str) -> Result<(u32, u32), &'static str> {
    let mut numbers = version.trim_start_matches('v').split('.').map(|number| number.parse().ok());
    numbers.next().flatten().zip(numbers.next().flatten()).ok_or("write it as 3.1 or v3.1.8")
}

impl Argocd {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let namespace = &self.namespace;
        let manifests = match &self.command {
            Command::Config => vec![argocd::config(namespace)],
            Command::Application { repo, path, env, revision, name, project, sidecar, tenant, argocd_version } => {
                vec![
                    Application {
                        name,
                        namespace,
                        project,
                        repository: repo,
                        revision,
                        path,
                        environment: env.as_deref(),
                        uses_sidecar: *sidecar,
                        is_tenant: *tenant,
                        retries_newest: argocd_version.is_none_or(|version| version >= (3, 2)),
                    }
                    .manifest(),
                ]
            }
            Command::Plugin { image, sidecar: _, argocd_image, legacy_plugin, helm_release, build_options, only } => {
                let server = &RepoServer { namespace, helm_release: helm_release.as_deref() };
                if *legacy_plugin && build_options.is_none() && !matches!(only, Some(Part::Deployment)) {
                    let message = "the patch for argocd-cm would replace your `kustomize.buildOptions`";
                    let help = "add `--build-options` with what that holds now, or with \"\" if it is not set";
                    return Err(diagnostics.fail(kind::INVALID_ARGUMENT.at(&Origin::BUILT_IN, message, help)));
                }
                let [config_map, deployment] = if *legacy_plugin {
                    argocd::legacy_plugin(server, image, build_options.as_deref().unwrap_or_default())
                } else {
                    argocd::sidecar_plugin(server, image, argocd_image)
                };
                match only {
                    None => vec![config_map, deployment],
                    Some(Part::Configmap) => vec![config_map],
                    Some(Part::Deployment) => vec![deployment],
                }
            }
        };
        let documents: Vec<_> = manifests.iter().map(|manifest| yaml::to_yaml(manifest, Style::Ordered)).collect();
        Ok(documents.join("---\n").into())
    }
}
