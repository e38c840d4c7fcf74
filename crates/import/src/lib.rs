//! Turns Helm releases, deployed objects or legacy ARC into one fleet that means the same.
//!
//! `sources` reads the files and finds what belongs to ARC. `chart`, `manifests` and `legacy` each convert one kind of
//! input to a `DeployedSet`. `fit` finds the container mode nearest to each set's pod, `lift` moves shared settings
//! into lower layers, and `document` writes the fleet and checks it.

mod chart;
mod deployed;
mod diff;
mod document;
mod environments;
mod fit;
mod gains;
mod generated;
mod intake;
mod legacy;
mod lift;
mod manifests;
mod missing;
mod next_steps;
mod pod_fields;
mod release;
mod short_form;
mod sources;
mod tool_fields;
mod trial;

use std::collections::BTreeSet;
use std::path::PathBuf;

use deployed::DeployedSet;
use intake::Intake;
pub use release::Chart;
use release::Identity;
use runner_fleet_core::arc::Version;
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Reported, kind};
use runner_fleet_core::kubernetes::Deployer;
use runner_fleet_core::resolve::KubernetesVersion;
use runner_fleet_core::yaml::node;
pub use sources::{Assignment, Source};

/// What the files do not say.
pub struct Options {
    /// The name of the fleet.
    pub name: String,
    pub chart: Option<Chart>,
    pub bases: Vec<PathBuf>,
    /// They lie over every release's values.
    pub assignments: Vec<Assignment>,
    pub release: Option<String>,
    pub namespace: Option<String>,
    /// The controller's release, where it differs from `release` and `namespace`.
    pub controller: Option<ReleaseId>,
    /// Stands in for every release's chart version.
    pub arc_version: Option<Version>,
    pub kubernetes_version: Option<String>,
    pub with_secrets: bool,
    /// A legacy schedule is kept from this day on.
    pub today: jiff::civil::Date,
}

#[derive(Clone)]
pub struct ReleaseId {
    pub namespace: String,
    pub name: String,
}

impl Options {
    /// The fleet's, unless it is given another.
    pub const NAME: &str = "fleet";

    fn assigns(&self, path: &str) -> bool {
        self.assignments.iter().any(|assignment| assignment.path == path)
    }

    fn kubernetes(&self) -> KubernetesVersion {
        self.kubernetes_version.as_deref().and_then(KubernetesVersion::parse).unwrap_or(KubernetesVersion::RECENT)
    }
}

pub struct Imported {
    pub text: String,
    pub releases: usize,
    pub legacy_runners: usize,
    /// The namespace and name of each Secret that the legacy runners' sets need.
    legacy_secrets: BTreeSet<(String, String)>,
    tools: BTreeSet<Deployer>,
    /// The namespace and name of each release that Helm has a record of.
    helm_records: BTreeSet<(String, String)>,
}

/// Fails unless every release could be imported: a fleet that lacks one would prune it.
pub fn import(source: Source<'_>, options: &Options, diagnostics: &mut Diagnostics) -> Result<Imported, Reported> {
    let input = sources::find(source, options, diagnostics)?;
    let found: Vec<_> = input.identities().collect();
    diagnostics
        .require(environments::several(&found).or_else(|| missing::flags(&input, options)).map_or(Ok(()), Err))?;
    let version = fleet_version(&found, options, diagnostics);
    let mut controllers = found.iter().filter(|one| one.chart == Chart::Controller);
    if let (Some(first), Some(second)) = (controllers.next(), controllers.next()) {
        let message = format!("a fleet has one controller, and there is another at {}", first.origin);
        diagnostics.push(kind::NOT_IMPORTED.at(second.origin, message, "import each controller with its own runners"));
    }
    let (mut controller, mut sets) = (None, Vec::new());
    for release in &input.releases {
        let intake = Intake { origin: &release.origin, options, diagnostics };
        match release.chart {
            Chart::Controller => controller = Some(chart::controller(release, version, intake)),
            Chart::Set => sets.push(chart::set(release, version, intake)),
        }
    }
    for manifest in &input.manifests {
        let intake = &mut Intake { origin: &manifest.object.origin, options, diagnostics };
        match manifest.chart {
            Chart::Controller => controller = Some(manifests::controller(manifest, version, intake)),
            Chart::Set => sets.push(manifests::set(manifest, intake)),
        }
    }
    let legacy_sets = legacy::sets(&input.legacy, options, version, diagnostics);
    diagnostics.all_clear()?;
    let secret = |set: &DeployedSet| {
        ["namespace", "githubConfigSecret"].map(|field| set.settings[field].text().to_owned()).into()
    };
    let (legacy_runners, legacy_secrets) = (legacy_sets.len(), legacy_sets.iter().flatten().map(secret).collect());
    let sets: Vec<_> = sets.into_iter().chain(legacy_sets).collect::<Result<_, _>>()?;
    if sets.is_empty() && controller.is_none() {
        let help = "import the RunnerDeployment or RunnerSet too, or use `runner-fleet import --live`";
        return Err(diagnostics.fail(kind::NOT_IMPORTED.at(
            &Origin::BUILT_IN,
            "there are only autoscalers here",
            help,
        )));
    }
    // The legacy controller does not serve sets, so with only that one the fleet brings its own.
    let controller =
        controller.or((found.is_empty() && options.controller.is_none()).then(|| node!({"install": true})));
    let text = document::write(options, version, controller, sets, diagnostics)?;
    let tools = found.iter().map(|one| one.tool).collect();
    let recorded = found.iter().filter(|one| [Deployer::Helm, Deployer::Flux].contains(&one.tool));
    let helm_records = recorded.map(Identity::helm_record).collect();
    Ok(Imported { text, releases: found.len(), legacy_runners, legacy_secrets, tools, helm_records })
}

/// One fleet with an environment for each of `places`, which has its name and its paths.
pub fn import_environments(
    places: &[(&str, Vec<PathBuf>)],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Result<Imported, Reported> {
    let each: Vec<_> = places.iter().map(|(_, paths)| import(Source::Paths(paths), options, diagnostics)).collect();
    let each = each.into_iter().collect::<Result<Vec<_>, _>>()?;
    let fleets: Vec<_> = places.iter().zip(&each).map(|((name, _), own)| (*name, own.text.clone())).collect();
    Ok(Imported {
        text: environments::combine(&fleets, diagnostics)?,
        releases: each.iter().map(|imported| imported.releases).sum(),
        legacy_runners: each.iter().map(|imported| imported.legacy_runners).sum(),
        legacy_secrets: each.iter().flat_map(|imported| imported.legacy_secrets.clone()).collect(),
        helm_records: each.iter().flat_map(|imported| imported.helm_records.clone()).collect(),
        tools: each.into_iter().flat_map(|imported| imported.tools).collect(),
    })
}

/// The fleet's `arcVersion`. The controller's version wins, because the controller deletes every set of another
/// version.
fn fleet_version(found: &[Identity<'_>], options: &Options, diagnostics: &mut Diagnostics) -> Version {
    let controller = found.iter().find(|one| one.chart == Chart::Controller);
    let tagged = controller.and_then(|controller| controller.image_version);
    let stated = controller.and_then(|one| one.version).or(found.iter().filter_map(|one| one.version).max());
    // The missing flags have been asked for.
    let version = tagged.or(options.arc_version).or(stated).unwrap_or(Version::NEWEST);
    for (release, own) in found.iter().filter_map(|release| Some((release, release.version?))) {
        if version < Version::OLDEST {
            let message = format!("`{}` is ARC {own}, and a fleet needs {} or later", release.name, Version::OLDEST);
            diagnostics.push(kind::NOT_IMPORTED.at(
                release.origin,
                message,
                "pass `--arc-version` with the version to upgrade to",
            ));
        } else if own != version {
            let message = format!(
                "version skew: `{}` states chart {own}, and the fleet has one version, {version}",
                release.name
            );
            let help = "applying the fleet moves it to that version; `runner-fleet plan` says what that does";
            diagnostics.push(kind::IMPORT_NOTE.at(release.origin, message, help));
        }
    }
    version
}
