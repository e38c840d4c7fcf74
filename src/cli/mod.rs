//! The command line: one file a command, each thin over the modules that do the work.

mod argocd;
mod check;
#[cfg(feature = "cluster")]
mod cluster;
mod completions;
mod console;
#[cfg(feature = "crds")]
mod crd_schemas;
mod crds;
mod explain;
mod function;
mod gather;
mod import;
mod init;
mod install_plugin;
mod judge;
mod list;
mod load;
mod plan;
mod render;
mod schema;
mod sides;

use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};
use runner_fleet_core::diagnostic::{Diagnostics, Reported};

/// Renders GitHub Actions Runner Controller objects from RunnerFleet files.
///
/// With no command it is a KRM function for kustomize and kpt: a ResourceList on standard input, and one on
/// standard output.
#[derive(Parser)]
#[command(name = "runner-fleet", version)]
#[command(after_help = "Examples:
  runner-fleet init https://github.com/acme/web
  runner-fleet render fleet.yaml
  kustomize build --enable-alpha-plugins --enable-exec .

Exit status: 0 on success, 1 for a bad fleet or a failed check, 2 for bad usage.")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Render(render::Render),
    Check(check::Check),
    List(list::List),
    Explain(explain::Explain),
    Plan(plan::Plan),
    Import(import::Import),
    #[cfg(feature = "cluster")]
    #[command(flatten)]
    Cluster(cluster::Command),
    Argocd(argocd::Argocd),
    Crds(crds::Crds),
    Schema(schema::Schema),
    InstallPlugin(install_plugin::InstallPlugin),
    Completions(completions::Completions),
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

fn time(text: &str) -> Result<jiff::Timestamp, &'static str> {
    text.parse()
        .map_err(|_| "write it as in RFC 3339, with its offset: 2027-01-04T09:00:00Z or 2027-01-04T09:00:00+01:00")
}

/// What a command has for standard output. One that failed outright has nothing, and has said why in a diagnostic.
struct Output {
    text: String,
    /// False when the answer itself is bad news.
    passed: bool,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, passed: true }
    }
}

impl Command {
    fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        match self {
            Self::Init(command) => command.run(diagnostics),
            Self::Render(command) => command.run(diagnostics),
            Self::Check(command) => Ok(command.run()),
            Self::List(command) => command.run(diagnostics),
            Self::Explain(command) => command.run(diagnostics),
            Self::Plan(command) => command.run(diagnostics),
            Self::Import(command) => command.run(diagnostics),
            #[cfg(feature = "cluster")]
            Self::Cluster(command) => command.run(diagnostics),
            Self::Argocd(command) => command.run(diagnostics),
            Self::Crds(command) => command.run(diagnostics),
            Self::Schema(command) => Ok(command.run()),
            Self::InstallPlugin(command) => command.run(diagnostics),
            Self::Completions(command) => Ok(command.run()),
        }
    }
}

/// Runs the program on this process's arguments and standard streams.
pub fn main() -> ExitCode {
    let mut diagnostics = Diagnostics::default();
    let output = match function::legacy_config() {
        Some(config) => function::legacy(&config, &mut diagnostics),
        None => match Cli::parse().command {
            Some(command) => command.run(&mut diagnostics),
            None => function::run(&mut diagnostics),
        },
    };
    let written = output.as_ref().map_or(Ok(()), |output| console::print(&output.text));
    diagnostics.ok(written);
    console::report(&diagnostics);
    ExitCode::from(u8::from(diagnostics.has_errors() || !output.is_ok_and(|output| output.passed)))
}

/// In UTC, so that all machines agree.
fn today() -> jiff::civil::Date {
    jiff::Timestamp::now().to_zoned(jiff::tz::TimeZone::UTC).date()
}
