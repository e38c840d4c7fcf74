//! The middle form of import: a set or a controller as it runs today, whatever deployed it.

use runner_fleet_core::api::{self, ContainerMode};
use runner_fleet_core::arc::flags::FLAGS;
use runner_fleet_core::arc::{self, Version, key};
use runner_fleet_core::diagnostic::{Origin, Reported};
use runner_fleet_core::resolve::{Controller, Scope};
use runner_fleet_core::schema::Schema;
use runner_fleet_core::view::{ControllerFields, FleetFields};
use runner_fleet_core::yaml::{Node, node};

use super::intake::Intake;

pub struct DeployedSet {
    pub origin: Origin,
    pub scope: Scope,
    pub name: Node,
    pub runs_on: String,
    pub mode: ContainerMode,
    pub has_own_account: bool,
    /// The fields that are written as they are, whatever the mode.
    pub settings: Node,
    /// The whole runner pod and, under `listener`, the listener's, with nothing left to a preset. Without them,
    /// `settings` hold the mode and all that differs from it: a legacy pod cannot be kept as it is.
    pub pods: Option<Node>,
    /// What it needs in `spec`: accounts, roles and secrets.
    pub declarations: Node,
    pub controller_account: Node,
    /// The labels that tools gave the set, which ARC copies to its pods.
    pub inherited_labels: Node,
}

impl DeployedSet {
    /// Reads the settings as a fleet would, and removes credentials unless the user has asked for them.
    pub(super) fn checked(mut self, intake: &mut Intake<'_>) -> Self {
        let settings = intake.read(&Schema::get().settings, &self.settings);
        self.settings = intake.scrub(&settings);
        self.pods = self.pods.map(|pods| intake.scrub(&pods));
        let accounts = intake.scrub(FleetFields(&self.declarations).service_accounts());
        self.declarations.set(&["serviceAccounts"], accounts);
        self
    }
}

/// The name and the declaration of an account that the fleet uses and does not make.
pub(super) fn existing_account(name: &Node) -> (Node, Node) {
    (name.clone(), node!({"serviceAccounts": {(name.text()): (node!({"create": false}).at(&name.origin))}}))
}

/// The repository, organization or enterprise that a `githubConfigUrl` names.
pub(super) fn scope(intake: &mut Intake<'_>, url: &Node) -> Result<Scope, Reported> {
    let help = match Scope::parse(url.text()) {
        Some(scope) if url.text().contains("://") => return Ok(Scope { origin: url.origin.clone(), ..scope }),
        _ if api::has_placeholder(url.text()) => {
            "it is a placeholder, and a fleet needs to know which kind of scope it is; fill it in"
        }
        _ => "write it like https://github.com/owner/repo",
    };
    Err(intake.refuse(
        &url.origin,
        "`githubConfigUrl` is not the URL of a repository, organization or enterprise",
        help,
    ))
}

pub(super) struct DeployedController {
    pub name: Node,
    pub namespace: Node,
    /// The Deployment's `matchLabels`, which no apply can change.
    pub selector: Node,
    /// The other fields of `spec.controller`. They may repeat a default, and `metrics` is null if they are off.
    pub fields: Node,
}

impl DeployedController {
    /// `spec.controller`, without the values that are the default.
    pub fn written(self, intake: &mut Intake<'_>, version: Version) -> Node {
        let deployed = ControllerFields(&self.fields);
        let usual_selector = Controller::chart_selector(key::CONTROLLER_PART, self.namespace.text(), "arc");
        let selector = (self.selector != usual_selector).then_some(&self.selector);
        let mut fields = node!({"name": (&self.name), "namespace": (&self.namespace), "selector": selector})
            .overlaid(&self.fields)
            .overlaid(&node!({"install": true}));
        if let Some(image) = deployed.image().text().strip_suffix(&format!(":{version}")) {
            fields.set(&["image"], Node::from(image).at(&deployed.image().origin));
        }
        let mut defaults = vec![
            (vec!["name"], Controller::DEFAULT_NAME),
            (vec!["namespace"], Controller::DEFAULT_NAMESPACE),
            (vec!["image"], arc::CONTROLLER_IMAGE),
            (vec!["replicas"], "1"),
            (vec!["serviceAccount", "name"], self.name.text()),
            (vec!["containers", "manager", "imagePullPolicy"], "IfNotPresent"),
        ];
        defaults.extend(FLAGS.iter().filter_map(|flag| Some((flag.path(), flag.default?.0))));
        defaults.retain(|(path, _)| path[0] != "metrics");
        if deployed.metrics().is_present() {
            fields.set(&["metrics", "enabled"], true);
            for (field, default) in METRICS {
                // The chart passes an address that is left out as an empty one.
                fields.set(&["metrics", field], deployed.metrics().0.get(field).cloned().unwrap_or("".into()));
                defaults.push((vec!["metrics", field], default));
            }
        }
        fields = intake.read(&Schema::get().controller, &fields).at(intake.origin);
        for (path, default) in defaults {
            let value = fields.dig(&path);
            if value.as_str() == Some(default) || value.as_int().is_some_and(|number| number.to_string() == default) {
                fields.remove(&path);
            }
        }
        if ControllerFields(&fields).service_account().create().is_true() {
            fields.remove(&["serviceAccount", "create"]);
        }
        if ControllerFields(&fields).containers()["manager"].keys().all(|field| field == "name") {
            fields.remove(&["containers", "manager"]);
        }
        intake.scrub(&fields.mapped(|_, value| value.clone().or_absent())).at(intake.origin)
    }
}

/// The fields of `controller.metrics`, each with its default.
pub(super) const METRICS: [(&str, &str); 3] =
    [("controllerManagerAddr", ":8080"), ("listenerAddr", ":8080"), ("listenerEndpoint", "/metrics")];
