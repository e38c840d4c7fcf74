//! From Helm releases, legacy ARC, or the objects that are deployed, to one fleet that means the same.
//!
//! `sources` reads the files. `chart` and `legacy` make a `DeployedSet` of each thing found. `fit` says that as
//! differences from a preset, `lift` moves what is common down, and `document` writes the fleet and checks it.

mod chart;
mod deployed;
mod diff;
mod document;
mod environments;
mod fit;
mod intake;
mod legacy;
mod lift;
mod next_steps;
mod release;
mod short_form;
mod sources;
mod trial;

use std::collections::BTreeSet;
use std::path::PathBuf;

use deployed::DeployedSet;
pub use release::Chart;
use release::Release;
pub use sources::Source;

use crate::arc::Version;
use crate::arc::flags::{FLAGS, Flag};
use crate::diagnostic::{Diagnostics, Origin, Reported, kind};
use crate::kubernetes::Deployer;
use crate::resolve::KubernetesVersion;
use crate::yaml::node;

/// What the files do not say.
pub struct Options {
    /// The fleet's.
    pub name: String,
    pub chart: Option<Chart>,
    pub bases: Vec<PathBuf>,
    pub release: Option<String>,
    pub namespace: Option<String>,
    /// Stands in for every release's chart version.
    pub arc_version: Option<Version>,
    pub kubernetes_version: Option<String>,
    pub with_secrets: bool,
    /// A legacy schedule is kept from this day on.
    pub today: jiff::civil::Date,
}

impl Options {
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
}

/// Fails unless every release could be imported: a fleet that lacks one would prune it.
pub fn import(source: Source<'_>, options: &Options, diagnostics: &mut Diagnostics) -> Result<Imported, Reported> {
    let (mut releases, legacy) = sources::find(source, options, diagnostics);
    diagnostics.require(environments::several(&releases).map_or(Ok(()), Err))?;
    place_controller(&mut releases);
    let version = fleet_version(&releases, options, diagnostics);
    let (controllers, sets): (Vec<_>, Vec<_>) = releases.iter().partition(|release| release.chart == Chart::Controller);
    if let [first, second, ..] = controllers.as_slice() {
        let message = format!("a fleet has one controller, and there is another at {}", first.origin);
        diagnostics.push(kind::NOT_IMPORTED.at(&second.origin, message, "import each controller with its own runners"));
    }
    let controller = controllers.first().map(|release| chart::controller(release, options, version, diagnostics));
    let sets: Vec<_> = sets.iter().map(|release| chart::set(release, options, version, diagnostics)).collect();
    let heirs = legacy::sets(&legacy, options, version, diagnostics);
    diagnostics.all_clear()?;
    let secret = |set: &DeployedSet| {
        ["namespace", "githubConfigSecret"].map(|field| set.settings[field].text().to_owned()).into()
    };
    let (legacy_runners, legacy_secrets) = (heirs.len(), heirs.iter().flatten().map(secret).collect());
    let sets: Vec<_> = sets.into_iter().chain(heirs).collect::<Result<_, _>>()?;
    if sets.is_empty() && controller.is_none() {
        let help = "import the RunnerDeployment or RunnerSet too, or use `runner-fleet import --live`";
        return Err(diagnostics.fail(kind::NOT_IMPORTED.at(
            &Origin::BUILT_IN,
            "there are only autoscalers here",
            help,
        )));
    }
    // The legacy controller does not serve sets, so with only that one the fleet brings its own.
    let controller = controller.or(releases.is_empty().then(|| node!({"install": true})));
    let text = document::write(options, version, controller, sets, diagnostics)?;
    let tools = releases.iter().map(|release| release.tool).collect();
    Ok(Imported { text, releases: releases.len(), legacy_runners, legacy_secrets, tools })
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
        releases: each.iter().map(|own| own.releases).sum(),
        legacy_runners: each.iter().map(|own| own.legacy_runners).sum(),
        legacy_secrets: each.iter().flat_map(|own| own.legacy_secrets.clone()).collect(),
        tools: each.into_iter().flat_map(|own| own.tools).collect(),
    })
}

/// What no file states of the controller's release, its sets' `controllerServiceAccount` may.
fn place_controller(releases: &mut [Release]) {
    let mut accounts = releases.iter().map(|release| &release.values["controllerServiceAccount"]);
    let Some(account) = accounts.find(|account| !account.is_empty()).cloned() else { return };
    for controller in releases.iter_mut().filter(|release| release.chart == Chart::Controller) {
        controller.namespace = controller.namespace.take().or(account["namespace"].as_str().map(str::to_owned));
        if let Some(name) = account["name"].text().strip_suffix("-gha-rs-controller")
            && controller.is_name_guessed
        {
            (controller.name, controller.is_name_guessed) = (name.to_owned(), false);
        }
    }
}

/// The controller's version decides, since it deletes every set of another.
fn fleet_version(releases: &[Release], options: &Options, diagnostics: &mut Diagnostics) -> Version {
    let controller = releases.iter().find(|release| release.chart == Chart::Controller);
    let tagged =
        controller.and_then(|release| Version::of_image(&format!(":{}", release.values["image"]["tag"].text())));
    let stated =
        controller.and_then(|release| release.version).or(releases.iter().filter_map(|release| release.version).max());
    let Some(version) = tagged.or(options.arc_version).or(stated) else {
        // A flag that ARC has dropped shows that the release is older than that.
        let reads_all = |version: &Version| {
            let is_set = |flag: &&Flag| controller.is_some_and(|release| !release.values.dig(&flag.path()).is_null());
            FLAGS.iter().filter(is_set).all(|flag| flag.versions.contains(*version))
        };
        let assumed = Version::RELEASED.iter().copied().rfind(reads_all).unwrap_or(Version::NEWEST);
        if !releases.is_empty() {
            let message = format!("nothing states ARC's version, so {assumed} is assumed");
            let help = "pass `--arc-version`: the controller deletes any set of another version than its own";
            diagnostics.push(kind::IMPORT_NOTE.at(&Origin::BUILT_IN, message, help));
        }
        return assumed;
    };
    for (release, own) in releases.iter().filter_map(|release| Some((release, release.version?))) {
        if version < Version::OLDEST {
            let message = format!("`{}` is ARC {own}, and a fleet needs {} or later", release.name, Version::OLDEST);
            diagnostics.push(kind::NOT_IMPORTED.at(
                &release.origin,
                message,
                "pass `--arc-version` with the version to upgrade to",
            ));
        } else if own != version {
            let message = format!(
                "version skew: `{}` states chart {own}, and the fleet has one version, {version}",
                release.name
            );
            let help = "applying the fleet moves it to that version; `runner-fleet plan` says what that does";
            diagnostics.push(kind::IMPORT_NOTE.at(&release.origin, message, help));
        }
    }
    version
}
