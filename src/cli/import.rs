use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Output, console};
use crate::arc::Version;
use crate::diagnostic::{Diagnostics, Reported};
use crate::import::{self, Options};
use crate::resolve::KubernetesVersion;

/// Print one fleet that means the same as some Helm releases
///
/// Reads plain values, an umbrella chart's, Flux HelmReleases, Argo CD Applications and kustomize helmCharts. What
/// the chart ignored, or the fleet leaves out, is listed on standard error.
#[derive(Args)]
#[command(after_help = "Examples:
  runner-fleet import clusters/ci > fleet.yaml
  helm get values web -n arc-runners | runner-fleet import --release web --namespace arc-runners --arc-version 0.14.2 -")]
pub(super) struct Import {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The chart that plain values are for [default: told from their keys]
    #[arg(long, value_enum)]
    chart: Option<Chart>,
    /// Values that lie beneath every release; may be repeated
    #[arg(long, value_name = "FILE")]
    base: Vec<PathBuf>,
    /// The release's name, where the file does not say
    #[arg(long)]
    release: Option<String>,
    /// The release's namespace, where the file does not say
    #[arg(long)]
    namespace: Option<String>,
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
    #[arg(long, default_value = "fleet")]
    name: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum Chart {
    /// gha-runner-scale-set
    Set,
    /// gha-runner-scale-set-controller
    Controller,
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
        let options = Options {
            name: self.name,
            chart: self.chart.map(|chart| match chart {
                Chart::Set => import::Chart::Set,
                Chart::Controller => import::Chart::Controller,
            }),
            bases: self.base,
            release: self.release,
            namespace: self.namespace,
            arc_version: self.arc_version,
            kubernetes_version: self.kubernetes_version,
            with_secrets: self.with_secrets,
        };
        let imported = import::import(&self.paths, &options, diagnostics)?;
        console::say(&format!(
            "imported {}; before you apply, compare with `runner-fleet plan`",
            console::plural(imported.releases, "release")
        ));
        Ok(imported.text.into())
    }
}
