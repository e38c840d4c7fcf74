//! Puts the fleet together, and checks it before anyone sees it.

use std::collections::{BTreeMap, HashSet};

use runner_fleet_core::api::key;
use runner_fleet_core::arc::{self, Version};
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Reported, Severity, kind};
use runner_fleet_core::resolve::{BuiltIn, Controller, DEFAULT_NAMESPACE, GITHUB, Scope, ScopeKind, default_name};
use runner_fleet_core::schema::Schema;
use runner_fleet_core::view::{ControllerFields, FleetFields, SetFields, Subject};
use runner_fleet_core::yaml::{self, Node, Style, node};
use runner_fleet_core::{documents, pipeline, rules};

use super::chart::controller_name;
use super::deployed::DeployedSet;
use super::release::layered;
use super::trial::{self, Trial};
use super::{Options, fit, lift, short_form};

/// A runner's place in the fleet, and its layer.
#[derive(Clone)]
struct Entry {
    scope: (ScopeKind, String),
    key: String,
    settings: Node,
}

pub(super) fn write(
    options: &Options,
    version: Version,
    controller: Option<Node>,
    sets: Vec<DeployedSet>,
    diagnostics: &mut Diagnostics,
) -> Result<String, Reported> {
    let controller = controller_for(controller, &sets, options, diagnostics);
    let trial = Trial::new(options, version, ControllerFields(&controller).metrics().enabled().is_present());
    let entries = entries(&sets, &controller, &trial, diagnostics);
    let declarations = layered(sets.iter().map(|set| &set.declarations));
    refuse_built_in_names(&options.name, &declarations, diagnostics);
    diagnostics.all_clear()?;
    let entries = entries?;
    let mut head = node!({
        "arcVersion": (version.to_string()),
        "kubernetesVersion": (options.kubernetes_version.as_ref()),
        "controller": (short_form::shorten(&Schema::get().controller, &controller).or_absent()),
    });
    head = head.overlaid(&declarations);
    if let Some(schedule) = sets.iter().find_map(|set| set.settings.get("schedule")) {
        let image = concat!("registry.example.com/runner-fleet:", env!("CARGO_PKG_VERSION"));
        head.set(&["agent", "image"], image);
        let help =
            format!("build runner-fleet's Containerfile, and write its name in `spec.agent.image` in place of {image}");
        diagnostics.push(kind::IMPORT_NOTE.at(
            &schedule.origin,
            "a schedule takes the agent, whose image you have to give",
            help,
        ));
    }
    let document = |head: &Node, layers: Node| {
        let annotations = node!({(key::LOCAL_CONFIG): "true", (key::FUNCTION): "exec:\n  path: runner-fleet\n"});
        trial::fleet(node!({"name": (&options.name), "annotations": annotations}), head.overlaid(&layers))
    };

    // The plain form is checked first, because each of its values still knows the file that it came from.
    let plain = layers(entries.clone(), Lifting::None);
    let mut found = Diagnostics::default();
    let _reported = pipeline::check(&[document(&head, plain.clone())], &Default::default(), &mut found);
    for finding in found {
        let is_tolerable =
            finding.severity == Severity::Error && rules::configurable().any(|rule| rule == finding.rule);
        if is_tolerable {
            head.set(&["checks", finding.rule], "warn");
        }
        let severity = if is_tolerable { Severity::Warning } else { finding.severity };
        diagnostics.push(Diagnostic { severity, ..finding });
    }
    diagnostics.all_clear()?;
    let text = |layers| yaml::to_yaml(&document(&head, layers), Style::Compact);
    let plain = text(plain);
    let expected = manifests(&plain, None).map_err(|(reported, found)| {
        diagnostics.extend(found);
        reported
    })?;
    // Lifting is only a matter of style, so it is not worth a failure.
    let has_legacy = sets.iter().any(|set| set.pods.is_none());
    let liftings = has_legacy.then_some(Lifting::Profiles).into_iter().chain([Lifting::Scopes]);
    let mut lifted = liftings.map(|lifting| text(layers(entries.clone(), lifting)));
    Ok(lifted.find(|lifted| manifests(lifted, None).is_ok_and(|manifests| manifests == expected)).unwrap_or(plain))
}

pub(super) fn manifests(fleet: &str, environment: Option<&str>) -> Result<String, (Reported, Diagnostics)> {
    let mut found = Diagnostics::default();
    let documents = documents::fleets_in("the imported fleet", fleet.as_bytes(), &mut found);
    let selection = pipeline::Selection { environment: environment.map(str::to_owned), today: None };
    pipeline::run(&documents, &selection, &mut found)
        .map(|rendered| pipeline::manifests(&rendered.objects))
        .map_err(|reported| (reported, found))
}

/// `spec.controller`: the imported controller if there is one, and otherwise the account that the sets name.
fn controller_for(
    release: Option<Node>,
    sets: &[DeployedSet],
    options: &Options,
    diagnostics: &mut Diagnostics,
) -> Node {
    let stated = sets.iter().map(|set| &set.controller_account).filter(|account| !account.is_empty());
    let is_imported = release.is_some();
    let controller = release.or_else(|| {
        let given = options.controller.as_ref().map(|release| {
            node!({"namespace": (&release.namespace), "name": (controller_name(&release.name, arc::key::CONTROLLER_PART))})
        });
        // The values know an account that has another name than the chart's.
        let account = stated.clone().find(|account| account.has("name") && account.has("namespace")).cloned().or(given)?;
        let unless = |field: &str, default| account.get(field).filter(|value| value.text() != default);
        let name = unless("name", Controller::DEFAULT_NAME).map(|name| node!({"name": name}));
        Some(node!({"namespace": (unless("namespace", Controller::DEFAULT_NAMESPACE)), "serviceAccount": name}))
    });
    let controller = controller.unwrap_or_default();
    let fields = ControllerFields(&controller);
    let name = fields.service_account().name().as_str().or(fields.name().as_str()).unwrap_or(Controller::DEFAULT_NAME);
    let namespace = fields.namespace().as_str().unwrap_or(Controller::DEFAULT_NAMESPACE);
    for account in stated {
        let differs = [("namespace", namespace), ("name", name)]
            .iter()
            .find_map(|(field, own)| account.get(field).filter(|stated| stated.text() != *own));
        let is_in_its_namespace = Subject(account).namespace().as_str().is_none_or(|stated| stated == namespace);
        if let Some(stated) = differs
            && is_imported
            && is_in_its_namespace
        {
            let message = format!("the chart bound `{}`, and the controller there runs as `{name}`", stated.text());
            let help = "the fleet binds the right account, so a binding that made up for this can go afterwards";
            diagnostics.push(kind::IMPORT_NOTE.at(&stated.origin, message, help));
        } else if let Some(stated) = differs {
            let message =
                format!("this release is for another controller than {namespace}/{name}, and a fleet has one");
            diagnostics.push(kind::NOT_IMPORTED.at(
                &stated.origin,
                message,
                "import each controller's releases separately, or correct `controllerServiceAccount`",
            ));
        }
    }
    controller
}

/// An existing account of that name would be taken for the built-in, and given to every runner.
fn refuse_built_in_names(fleet: &str, declarations: &Node, diagnostics: &mut Diagnostics) {
    for built_in in BuiltIn::ACCOUNTS.map(|account| account.name(fleet)) {
        if let Some(account) = FleetFields(declarations).service_accounts().get(&built_in) {
            diagnostics.push(kind::NOT_IMPORTED.at(
                &account.origin,
                format!("`{built_in}` is the name of a built-in account"),
                "name the fleet otherwise, with `--name`",
            ));
        }
    }
}

/// Policies and monitors select pods by the labels that ARC copied from the set. On the set itself, Argo CD and Flux would
/// track by them.
fn keep_pod_labels(settings: &mut Node, set: &DeployedSet, controller: &Node) {
    let excluded = ControllerFields(controller).flags().exclude_label_propagation_prefixes().items();
    let is_copied = |name: &str| !excluded.iter().any(|start| name.starts_with(start.text()));
    for (name, value) in set.inherited_labels.entries().filter(|(name, _)| is_copied(name)) {
        let is_on_set = SetFields(settings).labels().has(name)
            || SetFields(settings).resource_meta()["autoscalingRunnerSet"]["labels"].has(name);
        if name == arc::key::NAME {
            // A fleet's set has this one too, and no tool tracks by it.
            let differs = !is_on_set && value.text() != set.name.text();
            settings.set(&["resourceMeta", "autoscalingRunnerSet", "labels", name], differs.then_some(value));
            continue;
        }
        if !is_on_set && !SetFields(settings).pod().0["labels"].has(name) {
            settings.set(&["pod", "labels", name], value);
        }
        // On a listener the set's own value wins.
        if !is_on_set && name != arc::key::MANAGED_BY {
            settings.set(&["listener", "pod", "labels", name], value);
        }
    }
}

fn entries(
    sets: &[DeployedSet],
    controller: &Node,
    trial: &Trial,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Entry>, Reported> {
    let server = |scope: &Scope| scope.server.clone().unwrap_or_else(|| GITHUB.to_owned());
    let has_other_server = sets.iter().any(|set| server(&set.scope) != GITHUB);
    let has_other_namespace = sets.iter().any(|set| SetFields(&set.settings).namespace().text() != DEFAULT_NAMESPACE);
    let mut taken = HashSet::new();
    let entry = |set: &DeployedSet| {
        let help = "check its pod template against Kubernetes' rules, or write this runner by hand";
        let settings = fit::settings(set, trial)
            .ok_or_else(|| kind::NOT_IMPORTED.at(&set.origin, "no fleet gives this release's pods", help));
        let mut settings = diagnostics.require(settings)?;
        keep_pod_labels(&mut settings, set, controller);
        let scope = (set.scope.kind, set.scope.key.clone());
        // The key is the `runs-on` name, or the object's where two groups share one.
        let numbered = (2..).map(|number| format!("{}-{number}", set.runs_on));
        let mut keys = [set.runs_on.clone(), set.name.text().to_owned()].into_iter().chain(numbered);
        let key = keys.find(|key| taken.insert((scope.clone(), key.clone()))).unwrap_or_default();
        let name = if set.name.text() == key {
            Node::from(trial::NAMED_BY_KEY).at(&set.name.origin)
        } else {
            set.name.clone()
        };
        settings.set(&["name"], (set.name.text() != default_name(&set.scope, &key)).then_some(name));
        settings.set(&["runsOn"], (set.runs_on != key).then_some(&set.runs_on));
        settings
            .set(&["githubServerUrl"], has_other_server.then(|| Node::from(server(&set.scope)).at(&set.scope.origin)));
        if !has_other_namespace {
            settings.remove(&["namespace"]);
        }
        Ok(Entry { scope, key, settings: settings.at(&set.origin) })
    };
    sets.iter().map(entry).collect::<Vec<_>>().into_iter().collect()
}

/// How far the settings that runners share are moved out of the runners.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lifting {
    /// Each runner keeps all of its settings.
    None,
    /// Shared settings go to `defaults` and to each scope.
    Scopes,
    /// Shared settings go to `defaults`, and to one profile for each container mode.
    Profiles,
}

/// `defaults`, the profiles and the scopes.
fn layers(mut entries: Vec<Entry>, lifting: Lifting) -> Node {
    let shape = &Schema::get().settings;
    let lift_from = |entries: &mut [Entry], kept: &[&str]| {
        let mut layers: Vec<_> = entries.iter().map(|entry| entry.settings.clone()).collect();
        let kept: Vec<_> = layers
            .iter_mut()
            .map(|layer| Node::map(kept.iter().map(|field| ((*field).into(), layer.remove(&[field])))))
            .collect();
        let common = if lifting == Lifting::None { Node::default() } else { lift::lift(shape, &mut layers) };
        for ((entry, layer), kept) in entries.iter_mut().zip(layers).zip(kept) {
            entry.settings = layer.overlaid(&kept).at(&layer.origin);
        }
        common
    };
    // A repository's runner takes no `runnerGroup`, so with a repository in the fleet that field must not move to
    // `defaults`.
    let has_repository = entries.iter().any(|entry| entry.scope.0 == ScopeKind::Repository);
    let defaults = lift_from(&mut entries, if has_repository { &["runnerGroup"] } else { &[] });
    let mut spec = node!({"defaults": (short_form::shorten(shape, &defaults).or_absent())});
    if lifting == Lifting::Profiles {
        let mode = |entry: &Entry| {
            let stated = [&entry.settings, &defaults].into_iter().find_map(|layer| SetFields(layer).mode().as_str());
            stated.unwrap_or("plain").to_owned()
        };
        entries.sort_by_key(mode);
        let all = entries.len();
        for group in entries.chunk_by_mut(|one, other| mode(one) == mode(other)).filter(|group| group.len() < all) {
            let name = group.first().map(mode).unwrap_or_default();
            let profile = lift_from(group, &["runnerGroup"]);
            if !profile.is_empty() {
                spec.set(&["profiles", &name], short_form::shorten(shape, &profile));
                for entry in group.iter_mut() {
                    entry.settings.set(&["extends"], node!([(&name)]));
                }
            }
        }
    }
    let mut scopes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for entry in entries {
        scopes.entry(entry.scope.clone()).or_default().push(entry);
    }
    for ((kind, key), mut entries) in scopes {
        // A profile lies above its runner's scope, and would win over what moved there.
        let mut scope =
            if FleetFields(&spec).profiles().is_present() { Node::default() } else { lift_from(&mut entries, &[]) };
        for entry in &entries {
            scope.set(&["runners", &entry.key], &entry.settings);
        }
        let origin = entries.first().map(|entry| entry.settings.origin.clone()).unwrap_or_default();
        spec.set(&[kind.field(), &key], short_form::shorten(shape, &scope).at(&origin));
    }
    spec
}
