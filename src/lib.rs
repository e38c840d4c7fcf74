//! Renders GitHub Actions Runner Controller objects from `RunnerFleet` files.
//!
//! The product is the `runner-fleet` program. The library offers its two pure operations, and the program itself.
//!
//! ```
//! let fleet = "
//! apiVersion: runnerfleet.dev/v1alpha1
//! kind: RunnerFleet
//! metadata: {name: ci}
//! spec:
//!   arcVersion: 0.14.2
//!   defaults: {githubConfigSecret: github-app}
//!   repositories:
//!     acme/web: {runners: {small: {}}}
//! ";
//! let outcome = runner_fleet::render(fleet.as_bytes());
//! assert!(outcome.is_success);
//! assert!(outcome.output.contains("name: web-small"));
//! ```
#![warn(missing_docs)]

mod cli;

#[cfg(fuzzing)]
pub mod fuzzing;

pub use cli::main;
use runner_fleet_core::diagnostic::{self, Diagnostics};
use runner_fleet_core::{documents, krm, pipeline};

/// What the program would print for one input.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// False if there was an error.
    pub is_success: bool,
    /// YAML, as on standard output.
    pub output: String,
    /// Errors and warnings, as on standard error.
    pub diagnostics: String,
}

impl Outcome {
    fn new(output: String, diagnostics: &Diagnostics) -> Self {
        Self { is_success: !diagnostics.has_errors(), output, diagnostics: diagnostic::print::text(diagnostics, false) }
    }
}

/// The manifests of the RunnerFleets in one file, as `runner-fleet render` prints them; none after an error.
pub fn render(file: &[u8]) -> Outcome {
    let mut diagnostics = Diagnostics::default();
    let documents = documents::fleets_in("input", file, &mut diagnostics);
    let rendered = pipeline::run(&documents, &Default::default(), &mut diagnostics);
    Outcome::new(rendered.map(|rendered| pipeline::manifests(&rendered.objects)).unwrap_or_default(), &diagnostics)
}

/// The KRM function: a ResourceList in, a ResourceList out.
pub fn process(resource_list: &[u8]) -> Outcome {
    let mut diagnostics = Diagnostics::default();
    let output = krm::run(resource_list, &mut diagnostics);
    Outcome::new(output, &diagnostics)
}
