//! What the paths on a command line give to a command that talks to a cluster.

use std::path::PathBuf;

use clap::Args;
use runner_fleet_cluster::Desired;
use runner_fleet_core::arc;
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Reported, Severity, kind};
use runner_fleet_core::inspect::plan::Side;
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::pipeline::Rendered;
use runner_fleet_core::yaml::Node;
use runner_fleet_local::files;
use runner_fleet_local::input::Wanted;

use super::connection::Connection;
use crate::cli::gather::Gathered;
use crate::cli::{console, judge, load};

/// Where a fleet is applied.
#[derive(Args)]
pub struct Target {
    /// The ConfigMap that lists what was applied [default: <fleet>-inventory, in the fleet's default namespace]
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
    pub(in crate::cli) fn desired(
        &self,
        paths: &[PathBuf],
        reading: &load::Reading,
        diagnostics: &mut Diagnostics,
    ) -> Result<Desired, Reported> {
        let loaded = reading.load(paths, Wanted::FleetsOrManifests, diagnostics);
        let Gathered { input, builds, .. } = &loaded.gathered;
        let others = if builds.is_empty() {
            load::manifests(input, paths, diagnostics)
        } else {
            load::whole(input.others.iter().cloned(), diagnostics)
        };
        for (_, build) in builds {
            let findings = judge::build(build, &build.fleets(), None).into_iter();
            diagnostics.extend(findings.filter(|finding| finding.severity != Severity::Note));
        }
        let rendered = loaded.render(diagnostics)?;
        let mut side = load::side_of(&rendered);
        // A folder also holds what is for other tools, such as the Application that deploys it.
        let named: Vec<_> = paths.iter().filter(|path| !path.is_dir()).map(|path| files::name(path)).collect();
        let is_named = |manifest: &Node| manifest.origin.source().is_some_and(|source| named.contains(&source.name));
        for manifest in others.iter().filter(|manifest| !is_for_kustomize(manifest)) {
            let id = ObjectId::of(manifest);
            if side.objects.contains_key(&id) {
                console::say(&format!("note: {id} at {} is left out, since the fleet makes it", manifest.origin));
            } else if rendered.objects.is_empty() && rendered.fleets.is_empty() || is_named(manifest) {
                side.extend([manifest.clone()]);
            } else {
                console::say(&format!("note: {id} at {} is left out; to include it, name its file", manifest.origin));
            }
        }
        if rendered.fleets.is_empty() && side.objects.is_empty() {
            let help = "did the command before the pipe fail? To remove a fleet, use `runner-fleet teardown`";
            return Err(diagnostics.fail(kind::NO_FLEET.at(&Origin::BUILT_IN, "there is nothing to apply", help)));
        }
        Ok(desired(side, rendered, self.inventory.clone()))
    }
}

fn is_for_kustomize(manifest: &Node) -> bool {
    Kind::of(manifest).api_version == "builtin" || Kind::of(manifest).group() == "kustomize.config.k8s.io"
}

/// For a command that goes by what is there: the fleets at `paths` or, if there are none, the manifests.
pub(super) fn selected(
    paths: &[PathBuf],
    reading: &load::Reading,
    diagnostics: &mut Diagnostics,
) -> Result<Desired, Reported> {
    let loaded = reading.load(paths, Wanted::FleetsOrSets, diagnostics);
    let rendered = loaded.render(diagnostics)?;
    let mut side = load::side_of(&rendered);
    if rendered.fleets.is_empty() && rendered.objects.is_empty() {
        side.extend(
            loaded.gathered.input.others.iter().filter(|manifest| !ObjectId::of(manifest).name.is_empty()).cloned(),
        );
    }
    Ok(desired(side, rendered, None))
}

/// `None` without paths, where a command is about all sets.
pub(super) fn selected_if_named(
    paths: &[PathBuf],
    reading: &load::Reading,
    diagnostics: &mut Diagnostics,
) -> Result<Option<Desired>, Reported> {
    if paths.is_empty() { Ok(None) } else { selected(paths, reading, diagnostics).map(Some) }
}

/// Sets that an overlay has renamed or moved after the function count as manifests: their fleet does not say which
/// inventory is theirs, and two such overlays would share one.
fn desired(side: Side, rendered: Rendered, inventory: Option<ObjectId>) -> Desired {
    let mut runners = rendered.fleets.iter().flat_map(|fleet| &fleet.runners);
    if !runners.all(|runner| side.objects.contains_key(&arc::SET.id(&runner.namespace, &runner.name))) {
        return Desired::new(side, [].into(), inventory);
    }
    Desired::new(side, rendered.fleets, inventory)
}

/// Tells a run from any other, in the inventory.
pub(super) fn run_id() -> String {
    format!("{} {}", jiff::Timestamp::now(), std::process::id())
}
