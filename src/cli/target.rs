//! What the paths on a command line give to a command that talks to a cluster.

use std::path::PathBuf;

use clap::Args;

use super::connection::Connection;
use super::{console, load};
use crate::cluster::Desired;
use crate::diagnostic::{Diagnostics, Origin, Reported, kind};
use crate::input::{Wanted, files};
use crate::kubernetes::{Kind, ObjectId};
use crate::pipeline;
use crate::yaml::Node;

/// Where a fleet is applied.
#[derive(Args)]
pub(super) struct Target {
    /// The ConfigMap that lists what was applied [default: the fleet's, wherever it is; at first <fleet>-inventory]
    #[arg(long, value_name = "NAMESPACE/NAME", value_parser = config_map)]
    pub inventory: Option<ObjectId>,
    #[command(flatten)]
    pub connection: Connection,
}

fn config_map(text: &str) -> Result<ObjectId, &'static str> {
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.'))
    };
    let names = text.split_once('/').filter(|(namespace, name)| is_name(namespace) && is_name(name));
    names.map(|(namespace, name)| Kind::CONFIG_MAP.id(namespace, name)).ok_or("write it like arc-runners/ci-inventory")
}

impl Target {
    /// Fleets with the manifests that were named beside them, or manifests alone.
    pub(super) fn desired(
        &self,
        paths: &[PathBuf],
        environment: &load::Environment,
        diagnostics: &mut Diagnostics,
    ) -> Result<Desired, Reported> {
        let piped = "apply - --inventory NAMESPACE/NAME";
        let manifests = load::Manifests::read(paths, &[], piped, environment, diagnostics);
        manifests.sources.require_choice_applies(diagnostics)?;
        let rendered = manifests.sources.run(None, diagnostics)?;
        let mut side = load::side_of(&rendered);
        // A folder also holds what is for other tools, such as the Application that deploys it.
        let named = Vec::from_iter(paths.iter().filter(|path| !path.is_dir()).map(|path| files::name(path)));
        let is_named = |manifest: &Node| manifest.origin.source().is_some_and(|source| named.contains(&source.name));
        for manifest in manifests.others.iter().filter(|manifest| !is_for_kustomize(manifest)) {
            let id = ObjectId::of(manifest);
            if side.objects.contains_key(&id) {
                console::say(&format!("note: {id} at {} is left out, since the fleet makes it", manifest.origin));
            } else if rendered.fleets.is_empty() || is_named(manifest) {
                side.extend([manifest.clone()]);
            } else {
                console::say(&format!("note: {id} at {} is left out; to include it, name its file", manifest.origin));
            }
        }
        if rendered.fleets.is_empty() && side.objects.is_empty() {
            let help = "did the command before the pipe fail? To remove a fleet, use `runner-fleet teardown`";
            return Err(diagnostics.fail(kind::NO_FLEET.at(&Origin::BUILT_IN, "there is nothing to apply", help)));
        }
        Ok(Desired::new(side, rendered.fleets, manifests.documents, self.inventory.clone()))
    }
}

fn is_for_kustomize(manifest: &Node) -> bool {
    Kind::of(manifest).api_version == "builtin" || Kind::of(manifest).group() == "kustomize.config.k8s.io"
}

/// For a command that goes by what is there: the fleets at `paths` or, if there are none, the manifests.
pub(super) fn selected(
    paths: &[PathBuf],
    environment: &load::Environment,
    diagnostics: &mut Diagnostics,
) -> Result<Desired, Reported> {
    let input = load::input(paths, Wanted::FleetsOrSets, diagnostics);
    let rendered = pipeline::run(&input.fleets, &environment.selection(), diagnostics)?;
    let mut side = load::side_of(&rendered);
    if rendered.fleets.is_empty() {
        side.extend(input.others.into_iter().filter(|manifest| !ObjectId::of(manifest).name.is_empty()));
    }
    Ok(Desired::new(side, rendered.fleets, input.fleets, None))
}

/// Tells a run from any other, in the inventory.
pub(super) fn run_id() -> String {
    format!("{} {}", jiff::Timestamp::now(), std::process::id())
}
