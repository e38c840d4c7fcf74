use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use runner_fleet_core::arc::Version;
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Reported, kind};
use runner_fleet_core::resolve::KubernetesVersion;
use runner_fleet_import::{self as import, Assignment, Imported, Options, ReleaseId, Source};

use super::{Output, console};

/// Print one fleet that means the same as some Helm releases, manifests, legacy ARC, or a cluster
///
/// Reads a cluster, rendered objects, values files, and HelmReleases and Applications of ARC's charts. kustomize builds a
/// kustomization. For anything else, the error gives the command whose output can be imported.
#[derive(Args)]
#[command(group = ArgGroup::new("source").required(true))]
#[command(after_help = "Examples:
  runner-fleet import --live > fleet.yaml
  runner-fleet import clusters/ci > fleet.yaml
  runner-fleet import --env staging=clusters/staging --env production=clusters/production
  runner-fleet import base.yaml web.yaml --release web --namespace ci --arc-version 0.14.2 --controller arc-systems/arc")]
pub(super) struct Import {
    /// Files, folders, or - for standard input. Values files layer in order, as with Helm
    #[arg(group = "source", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// An environment and where its releases are; may be repeated
    #[arg(long = "env", group = "source", value_name = "NAME=PATH", value_parser = environment)]
    environments: Vec<(String, PathBuf)>,
    /// Read the cluster, whatever deployed to it; with --namespace, only that one
    #[cfg(feature = "cluster")]
    #[arg(long, group = "source")]
    live: bool,
    #[cfg(feature = "cluster")]
    #[command(flatten)]
    connection: super::cluster::connection::Connection,
    /// The chart that plain values are for [default: told from their keys]
    #[arg(long, value_enum)]
    chart: Option<Chart>,
    /// Values that lie beneath every release; may be repeated
    #[arg(long, value_name = "FILE")]
    base: Vec<PathBuf>,
    /// A value over those of every release, as with Helm; may be repeated
    #[arg(long = "set", value_name = "PATH=VALUE")]
    assignments: Vec<String>,
    /// The release's name, where the file does not say
    #[arg(long)]
    release: Option<String>,
    /// The release's namespace, where the file does not say
    #[arg(long)]
    namespace: Option<String>,
    /// The controller's release and its namespace, where the files do not say
    #[arg(long, value_name = "NAMESPACE/RELEASE", value_parser = release_id)]
    controller: Option<ReleaseId>,
    /// The charts' version, in place of any that the files state
    #[arg(long, value_name = "X.Y.Z", value_parser = arc_version)]
    arc_version: Option<Version>,
    /// The cluster's version, which decides whether dind is a native sidecar [default: recent]
    #[arg(long, value_name = "1.Y", value_parser = kubernetes_version)]
    kubernetes_version: Option<String>,
    /// Write literal credentials into the fleet
    #[arg(long)]
    with_secrets: bool,
    /// The fleet's name, which starts the names of its shared objects
    #[arg(long, default_value = Options::NAME)]
    name: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum Chart {
    /// gha-runner-scale-set
    Set,
    /// gha-runner-scale-set-controller
    Controller,
}

fn environment(text: &str) -> Result<(String, PathBuf), &'static str> {
    let parts = text.split_once('=').filter(|(name, path)| !name.is_empty() && !path.is_empty());
    parts.map(|(name, path)| (name.to_owned(), path.into())).ok_or("write it like staging=clusters/staging")
}

fn release_id(text: &str) -> Result<ReleaseId, &'static str> {
    match text.split('/').collect::<Vec<_>>().as_slice() {
        [namespace, name] if !namespace.is_empty() && !name.is_empty() => {
            Ok(ReleaseId { namespace: (*namespace).to_owned(), name: (*name).to_owned() })
        }
        _ => Err("write it like arc-systems/arc"),
    }
}

fn arc_version(text: &str) -> Result<Version, String> {
    Version::parse(text)
        .filter(|version| *version >= Version::OLDEST)
        .ok_or_else(|| format!("write X.Y.Z, {} or later", Version::OLDEST))
}

fn kubernetes_version(text: &str) -> Result<String, &'static str> {
    KubernetesVersion::parse(text).map(|_| text.to_owned()).ok_or("write it like 1.30")
}

impl Import {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        // The message quotes none of them, since one may hold a credential.
        let assignments: Option<Vec<_>> = self.assignments.iter().map(|text| Assignment::parse(text)).collect();
        let (message, help) = ("this is not what Helm's `--set` takes", "write it like `--set maxRunners=4`");
        let assignments = diagnostics
            .require(assignments.ok_or_else(|| kind::INVALID_ARGUMENT.at(&Origin::named("--set"), message, help)))?;
        let options = Options {
            assignments: assignments.concat(),
            name: self.name.clone(),
            chart: self.chart.map(|chart| match chart {
                Chart::Set => import::Chart::Set,
                Chart::Controller => import::Chart::Controller,
            }),
            bases: self.base.clone(),
            release: self.release.clone(),
            namespace: self.namespace.clone(),
            controller: self.controller.clone(),
            arc_version: self.arc_version,
            kubernetes_version: self.kubernetes_version.clone(),
            with_secrets: self.with_secrets,
            today: super::today(),
        };
        let imported = self.import(&options, diagnostics)?;
        let counts = [(imported.releases, "release"), (imported.legacy_runners, "legacy runner")].into_iter();
        let counts: Vec<_> =
            counts.filter(|(count, _)| *count > 0).map(|(count, what)| console::plural(count, what)).collect();
        console::say(&format!("imported {}\n{}", counts.join(" and "), imported.next_steps()));
        Ok(imported.text.into())
    }

    fn import(&self, options: &Options, diagnostics: &mut Diagnostics) -> Result<Imported, Reported> {
        #[cfg(feature = "cluster")]
        if self.live {
            let deployed = self.connection.with(None, diagnostics, |cluster| {
                runner_fleet_cluster::deployed::read(cluster, self.namespace.as_deref(), self.with_secrets)
            })?;
            if let Some(why) = &deployed.unseen {
                console::say(&format!("note: any legacy runners are left out: {why}"));
            }
            return import::import(Source::Objects(deployed.objects), options, diagnostics);
        }
        if self.environments.is_empty() {
            return import::import(Source::Paths(&self.paths), options, diagnostics);
        }
        let mut places = indexmap::IndexMap::<_, Vec<_>>::new();
        for (name, path) in &self.environments {
            places.entry(name.as_str()).or_default().push(path.clone());
        }
        import::import_environments(&places.into_iter().collect::<Vec<_>>(), options, diagnostics)
    }
}
