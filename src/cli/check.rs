use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Output, console, load};
use crate::arc::Version;
use crate::diagnostic::{Diagnostics, Severity, kind, print};
use crate::input::{Input, Wanted};
use crate::pipeline;
use crate::render::pinned_crd_versions;

/// Report every problem of one or more fleets, and print no manifests
#[derive(Args)]
#[command(after_help = "Examples:
  runner-fleet check fleet.yaml
  runner-fleet check --strict --format github fleets/")]
pub(super) struct Check {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Text goes to standard error, the others to standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
}

impl Check {
    pub(super) fn run(self) -> Output {
        let diagnostics = &mut Diagnostics::default();
        let found = load::input(&self.paths, Wanted::Fleets, diagnostics);
        let _reported = pipeline::run(&found.fleets, &Default::default(), diagnostics);
        check_crd_pins(&found, diagnostics);
        let text = match self.format {
            Format::Text => {
                console::report(diagnostics);
                String::new()
            }
            Format::Json => print::json(diagnostics),
            Format::Github => print::github(diagnostics),
        };
        let fails_strict = self.strict && diagnostics.count(Severity::Warning) > 0;
        Output { text, passed: !diagnostics.has_errors() && !fails_strict }
    }
}

fn check_crd_pins(found: &Input, diagnostics: &mut Diagnostics) {
    for stated in found.fleets.iter().map(|fleet| &fleet["spec"]["arcVersion"]) {
        let differs =
            |(_, pinned): &(_, Version)| Version::parse(stated.text()).is_some_and(|stated| stated != *pinned);
        for (url, pinned) in
            found.kustomizations.iter().filter_map(|kustomization| pinned_crd_versions(kustomization).find(differs))
        {
            let message = format!("the CRDs are pinned to {pinned}, and `arcVersion` is {}", stated.text());
            let help = format!("rewrite this file with `runner-fleet crds`; the version is at {}", stated.origin);
            diagnostics.push(kind::CRD_VERSION.at(&url.origin, message, help));
        }
    }
}
