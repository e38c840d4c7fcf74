//! Plain values files: those that no Application takes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use runner_fleet_core::arc::key::CONTROLLER_PART;
use runner_fleet_core::kubernetes::Deployer;
use runner_fleet_core::yaml::Node;
use runner_fleet_local::files::{folder_of, shell_text, shell_word};

use super::charts;
use super::file::{CHART, CHART_MANIFEST, File, has};
use super::input::Input;
use super::recipe::{Recipe, Unsettled};
use crate::Options;
use crate::chart::controller_name;
use crate::release::{Chart, Release, layered};

const CHARTS: &str = "oci://ghcr.io/actions/actions-runner-controller-charts";

/// `is_alone` says that the input deploys ARC in no other way.
pub(super) fn releases(
    input: &Input,
    claimed: &HashSet<PathBuf>,
    is_alone: bool,
    options: &Options,
    recipe: &mut Recipe,
) -> Vec<Release> {
    let [named, found] = [&input.named_values, &input.found_values]
        .map(|files| files.iter().filter(|file| !claimed.contains(&file.identity)).collect::<Vec<_>>());
    let mut releases = of_command_line(&named, options, recipe);
    releases.extend(of_folders(&found, is_alone && named.is_empty(), options, recipe));
    releases
}

fn release(chart: Chart, files: &[&File]) -> Option<Release> {
    let values = layered(files.iter().map(|file| &file.values));
    Some(Release::new(chart, values, Deployer::Helm, &files.last()?.origin()))
}

/// They layer in order, as with Helm's `-f`, into one release of each chart.
fn of_command_line(files: &[&File], options: &Options, recipe: &mut Recipe) -> Vec<Release> {
    let is_own_chart = |folder: &&Path| folder.join(CHART_MANIFEST).is_file() && charts::makes_arc(folder);
    let is_umbrellas = |file: &&&File| Chart::recognise(&file.values).is_none() || options.release.is_none();
    if let Some(chart) = files.iter().filter(is_umbrellas).map(|file| folder_of(&file.path)).find(is_own_chart) {
        let paths: Vec<_> = files.iter().map(|file| file.path.clone()).collect();
        recipe.unsettled.push(charts::refusal(chart, &paths, options));
        return Vec::new();
    }
    let told: Vec<_> = files.iter().map(|file| options.chart.or_else(|| chart_of(&file.values))).collect();
    let known: HashSet<_> = told.iter().flatten().copied().collect();
    let (mut of_set, mut of_controller) = (Vec::new(), Vec::new());
    for (file, told) in files.iter().zip(&told) {
        let values = &file.values;
        // Keys that both charts read are for the only one that is here.
        let only = known.iter().next().copied().filter(|chart| known.len() == 1 && !has_key_of(chart.other(), values));
        match told.or(only) {
            _ if is_for_wrapper(values) => {
                let advice = format!(
                    "import what that makes: `helm template RELEASE CHART -n NAMESPACE -f {} | runner-fleet import -`",
                    shell_word(&file.path)
                );
                recipe.unsettled.push(Unsettled::advised(
                    &file.origin(),
                    "these values are for another chart than ARC's two",
                    &advice,
                ));
            }
            Some(Chart::Set) => of_set.push(*file),
            Some(Chart::Controller) => of_controller.push(*file),
            None => {
                let advice = "say which they are for, with `--chart set` or `--chart controller`";
                recipe.unsettled.push(Unsettled::advised(&file.origin(), "these values could be any chart's", advice));
            }
        }
    }
    release(Chart::Controller, &of_controller).into_iter().chain(release(Chart::Set, &of_set)).collect()
}

/// Whether `values` have a key that only `chart` reads.
fn has_key_of(chart: Chart, values: &Node) -> bool {
    values.keys().any(|key| chart.alone_reads(key))
}

fn chart_of(values: &Node) -> Option<Chart> {
    let is_only = |chart: &Chart| has_key_of(*chart, values) && !has_key_of(chart.other(), values);
    Chart::recognise(values).or([Chart::Set, Chart::Controller].into_iter().find(is_only))
}

/// Whether ARC's values stand under a key of some other chart's.
fn is_for_wrapper(values: &Node) -> bool {
    let is_foreign = |key: &str| !Chart::Set.reads(key) && !Chart::Controller.reads(key);
    let has_url = |document| has("", document, &|key, _| key == "githubConfigUrl");
    !values.has("githubConfigUrl")
        && values.entries().any(|(key, own)| is_foreign(key) && (key.starts_with(CHART) || has_url(own)))
}

/// A folder gives its files no order. So each has to be a whole release, and to say which.
fn of_folders(files: &[&File], is_alone: bool, options: &Options, recipe: &mut Recipe) -> Vec<Release> {
    let is_arcs = |file: &&File| Chart::recognise(&file.values).is_some() || is_for_wrapper(&file.values);
    let folders: HashSet<_> = files.iter().copied().filter(is_arcs).map(|file| folder_of(&file.identity)).collect();
    let is_partial = |file: &&File| {
        let values = &file.values;
        let fits = |chart: Chart| !values.is_empty() && values.keys().all(|key| chart.reads(key));
        folders.contains(folder_of(&file.identity)) && (fits(Chart::Set) || fits(Chart::Controller))
    };
    let files: Vec<_> = files.iter().copied().filter(|file| is_arcs(file) || is_partial(file)).collect();
    let releases: Vec<_> = files.iter().filter_map(|file| release(Chart::recognise(&file.values)?, &[file])).collect();
    let (sets, controllers): (Vec<_>, Vec<_>) = releases.iter().partition(|release| release.chart == Chart::Set);
    let whole: Vec<_> = sets.iter().filter(|set| !set.values["githubConfigUrl"].text().is_empty()).collect();
    let names: HashSet<_> = whole.iter().filter_map(|set| set.set_name()).collect();
    let is_one_each = releases.len() == files.len() && controllers.len() <= 1;
    if is_alone && is_one_each && (sets.len() <= 1 || names.len() == sets.len() && recipe.unsettled.is_empty()) {
        recipe.settled_files.extend(files.iter().map(|file| file.path.clone()));
        return releases;
    }
    match files.first() {
        Some(first) if is_alone && whole.len() <= 1 && controllers.len() <= 1 => {
            let all: String = files.iter().map(|file| format!(" {}", shell_word(&file.path))).collect();
            let advice =
                format!("name those that are in use, in the order that Helm gets them: `runner-fleet import{all}`");
            recipe.unsettled.push(Unsettled::advised(&first.origin(), "nothing says how these values layer", &advice));
        }
        _ => recipe
            .unsettled
            .extend(files.iter().map(|file| match Chart::recognise(&file.values).filter(|_| is_alone) {
            Some(chart) => {
                let cause =
                    "nothing says which release has these values; give Helm its name, and any file beneath this one";
                Unsettled::by(&file.origin(), cause, template(chart, file, options))
            }
            None => Unsettled::left_out(&file.origin(), "nothing here says that these values are in use"),
        })),
    }
    Vec::new()
}

/// A word in capitals stands for what no flag has given.
fn template(chart: Chart, file: &File, options: &Options) -> String {
    let (values, controller) = (&file.values, options.controller.as_ref());
    let (release, namespace) = match chart {
        Chart::Set => {
            (values["runnerScaleSetName"].as_str().map(|name| name.replace('_', "-")), options.namespace.clone())
        }
        Chart::Controller => controller.map(|release| (release.name.clone(), release.namespace.clone())).unzip(),
    };
    let word = |given: Option<String>, blank: &str| shell_text(&given.unwrap_or_else(|| blank.to_owned()));
    let version = word(options.arc_version.map(|version| version.to_string()), "VERSION");
    let (release, namespace, path) = (word(release, "RELEASE"), word(namespace, "NAMESPACE"), shell_word(&file.path));
    let command =
        format!("helm template {release} {CHARTS}/{} --version {version} -n {namespace} -f {path}", chart.name());
    if chart == Chart::Controller || !values["controllerServiceAccount"]["name"].text().is_empty() {
        return command;
    }
    // With no cluster, the chart cannot look the controller up.
    let account = word(controller.map(|release| controller_name(&release.name, CONTROLLER_PART)), "CONTROLLER");
    let place = word(controller.map(|release| release.namespace.clone()), "CONTROLLER_NAMESPACE");
    format!("{command} --set controllerServiceAccount.name={account},controllerServiceAccount.namespace={place}")
}
