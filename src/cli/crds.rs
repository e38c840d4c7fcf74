use clap::Args;
use runner_fleet_core::diagnostic::{Diagnostics, Reported, kind};
use runner_fleet_core::documents;
use runner_fleet_core::render::crd_kustomization;
use runner_fleet_core::yaml::{self, Style};

use super::{Output, load};

/// Print the kustomization that pins ARC's CRDs to a fleet's arcVersion
#[derive(Args)]
#[command(after_help = "Example:\n  mkdir -p crds && runner-fleet crds fleet.yaml > crds/kustomization.yaml")]
pub(super) struct Crds {
    #[command(flatten)]
    fleets: load::Fleets,
}

impl Crds {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let fleets = self.fleets.render(diagnostics)?.fleets;
        let fleet = fleets.iter().find(|fleet| fleet.spec.controller.install).or(fleets.first());
        let fleet = diagnostics.require(fleet.ok_or_else(|| documents::no_fleet("the input", &[])))?;
        if let Some(other) = fleets.iter().find(|other| other.version != fleet.version) {
            let message = format!(
                "the fleet `{}` is for ARC {}, and `{}` for {}",
                other.name, other.version, fleet.name, fleet.version
            );
            return Err(diagnostics.fail(kind::CRD_VERSION.at(
                &other.written().arc_version().origin,
                message,
                "a cluster has one version: name one fleet",
            )));
        }
        Ok(yaml::to_yaml(&crd_kustomization(fleet), Style::Ordered).into())
    }
}
