//! Charts of the user's own that hold ARC's, or make its objects. Only Helm can say what they come to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use runner_fleet_core::diagnostic::{Diagnostics, Origin};
use runner_fleet_core::view::ApplicationSource;
use runner_fleet_core::yaml::Node;
use runner_fleet_local::files::{self, Links, identity, shell_text, shell_word};

use super::file::{CHART, CHART_MANIFEST, File, WORDS, in_repository};
use super::recipe::Unsettled;
use super::{argo, flux};
use crate::Options;

/// One for each time that a chart of `all` is installed, or else one with the flags' release. `all` is keyed by
/// identity. Each of `files` comes with whether it is deployed as it is, where no kustomization can patch it.
pub(super) fn refusals<'a>(
    all: &BTreeMap<&PathBuf, &PathBuf>,
    files: impl Iterator<Item = (&'a File, bool)>,
    options: &Options,
) -> Vec<Unsettled> {
    let (mut unused, mut refusals) = (all.clone(), Vec::new());
    if !all.is_empty() {
        for (file, is_final) in files {
            let mut installs = |path: &Node, command: &dyn Fn(&Path) -> String| {
                let Some(id) = in_repository(path.text(), &file.identity).map(|chart| identity(&chart)) else { return };
                refusals.extend(all.get(&id).map(|chart| Unsettled::by(&path.origin, cause(chart), command(chart))));
                unused.remove(&id);
            };
            for object in &file.documents {
                if flux::is_release(object) {
                    installs(&object["spec"]["chart"]["spec"]["chart"], &|_| flux::manifests_command(object));
                } else if argo::is_application(object) {
                    for source in argo::sources(object) {
                        installs(ApplicationSource(source).path(), &|chart| {
                            let command = of_application(object, ApplicationSource(source), chart).filter(|_| is_final);
                            command.unwrap_or_else(|| argo::manifests_command(object))
                        });
                    }
                }
            }
        }
    }
    refusals.extend(unused.values().map(|chart| refusal(chart, &[], options)));
    refusals
}

fn cause(chart: &Path) -> String {
    format!("{} is a chart of its own, and only Helm can say what that makes", shell_word(chart))
}

/// For `chart` with the `values` files that the user has named.
pub(super) fn refusal(chart: &Path, values: &[PathBuf], options: &Options) -> Unsettled {
    let [release, namespace] = [(&options.release, "RELEASE"), (&options.namespace, "NAMESPACE")]
        .map(|(given, blank)| given.as_deref().unwrap_or(blank));
    let origin = Origin::named(files::name(&chart.join(CHART_MANIFEST)));
    let cause = format!("{}; give it the release, the namespace and each `-f` that it is installed with", cause(chart));
    Unsettled::by(&origin, cause, template(chart, release, namespace, values))
}

/// `None` if the Application has values that are in no file of the chart's.
fn of_application(application: &Node, source: ApplicationSource<'_>, chart: &Path) -> Option<String> {
    let values: Vec<_> = source.helm().value_files().items().iter().map(|file| chart.join(file.text())).collect();
    let is_plain = argo::has_only_files(source.helm().0);
    let (release, namespace) = argo::release_id(application, source.0);
    (is_plain && values.iter().all(|file| file.is_file())).then_some(template(chart, &release?, &namespace?, &values))
}

fn template(chart: &Path, release: &str, namespace: &str, values: &[PathBuf]) -> String {
    let (release, namespace) = (shell_text(release), shell_text(namespace));
    let folder = shell_word(chart);
    let lacks_dependencies = !dependencies(chart).is_empty() && !chart.join("charts").exists();
    let fetch = if lacks_dependencies { format!("helm dependency update {folder} >&2 && ") } else { String::new() };
    let values: String = values.iter().map(|file| format!(" -f {}", shell_word(file))).collect();
    format!("{fetch}helm template {release} {folder} -n {namespace}{values}")
}

fn dependencies(chart: &Path) -> Node {
    let manifest = File::read(&chart.join(CHART_MANIFEST), false, &mut Diagnostics::default());
    manifest.and_then(|file| Some(file.documents.first()?["dependencies"].clone())).unwrap_or_default()
}

/// Its values alone show nothing: a template has to read them.
pub(super) fn makes_arc(chart: &Path) -> bool {
    let texts = files::files_in(chart, &["yaml", "yml", "tpl"], Links::PassOver, &mut Diagnostics::default());
    // A file that cannot be read may be the one.
    let mentions_arc = |file: &PathBuf| files::read(file).map_or(true, |bytes| files::mentions(&bytes, &WORDS));
    dependencies(chart).items().iter().any(|dependency| dependency["name"].text().starts_with(CHART))
        || texts.iter().filter(|file| files::is_chart_template(file)).any(mentions_arc)
}
