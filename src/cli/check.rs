use clap::{Args, ValueEnum};

use super::{Output, console, load};
use crate::arc::Version;
use crate::diagnostic::{Diagnostics, Severity, kind, print};
use crate::input::{Input, Wanted};
use crate::pipeline::Sources;
use crate::render::pinned_crd_versions;
use crate::yaml::Node;

/// Report every problem of one or more fleets, and print no manifests
///
/// Unless an environment is chosen, it covers each in turn.
#[derive(Args)]
#[command(after_help = "Examples:
  runner-fleet check fleet.yaml
  runner-fleet check --strict --format github fleets/")]
pub(super) struct Check {
    #[command(flatten)]
    fleets: load::Fleets,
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
        let found = load::input(&self.fleets.paths, Wanted::Fleets, diagnostics);
        let sources = Sources::read(&found.fleets, &self.fleets.environment.selection(), diagnostics);
        let _reported = sources.require_choice_applies(diagnostics);
        let versions = sources.check_each(diagnostics, |rendered, _| {
            Vec::from_iter(rendered.fleets.iter().map(|fleet| fleet.written()["arcVersion"].clone()))
        });
        check_crd_pins(&found, &versions, diagnostics);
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

/// `versions` are the fleets' in each environment. A pin has to suit one of those, whose it may be.
fn check_crd_pins(found: &Input, versions: &[Vec<Node>], diagnostics: &mut Diagnostics) {
    let mut seen = std::collections::HashSet::new();
    let pins = found.kustomizations.iter().flat_map(pinned_crd_versions);
    for (url, pinned) in pins.filter(|(url, pinned)| seen.insert((url.origin.addresses().last(), *pinned))) {
        let differs = |stated: &&Node| Version::parse(stated.text()) != Some(pinned);
        let others: Option<Vec<_>> = versions.iter().map(|versions| versions.iter().find(differs)).collect();
        if let Some(stated) = others.iter().flatten().next() {
            let message = format!("the CRDs are pinned to {pinned}, and `arcVersion` is {}", stated.text());
            let help = format!("rewrite this file with `runner-fleet crds`; the version is at {}", stated.origin);
            diagnostics.push(kind::CRD_VERSION.at(&url.origin, message, help));
        }
    }
}
