//! The legacy controller's own settings. They change every runner, and are in no runner's object.

use runner_fleet_core::arc::{ControllerPod, legacy};
use runner_fleet_core::diagnostic::{Diagnostics, Origin, kind};
use runner_fleet_core::yaml::Node;

const DEFAULT_SECRET: &str = "controller-manager";
const SERVER_VARIABLES: [&str; 2] = ["GITHUB_ENTERPRISE_URL", "GITHUB_URL"];

#[derive(Clone, Default)]
pub struct Controller {
    pub origin: Origin,
    pub runner_image: Option<String>,
    pub docker_image: Option<String>,
    pub mirror: Option<String>,
    pub pull_secrets: Vec<String>,
    pub labels: Vec<String>,
    /// GitHub's address, without a path.
    pub server: Option<String>,
    secret: Option<String>,
}

fn stated(text: &str) -> Option<String> {
    Some(text.to_owned()).filter(|text| !text.is_empty())
}

/// The setting names the API, as `https://github.example.com/api/v3` or `https://api.github.com`.
fn server(url: &str) -> Option<String> {
    let url = url.trim_end_matches('/').trim_end_matches("/api/v3");
    stated(&url.replacen("://api.", "://", usize::from(url.ends_with("github.com") || url.ends_with(".ghe.com"))))
}

impl Controller {
    pub fn of_deployment(deployment: &Node) -> Self {
        let pod = ControllerPod::of_deployment(deployment);
        let variable = |name: &str| pod.container.variable(name);
        let secret =
            ["GITHUB_TOKEN", "GITHUB_APP_ID"].map(|name| variable(name).source()["secretKeyRef"]["name"].text());
        Self {
            origin: deployment.origin.clone(),
            runner_image: pod.flag("runner-image").last().and_then(stated),
            docker_image: pod.flag("docker-image").last().and_then(stated),
            mirror: pod.flag("docker-registry-mirror").last().and_then(stated),
            pull_secrets: pod.flag("runner-image-pull-secret").filter_map(stated).collect(),
            labels: pod.flag("common-runner-labels").flat_map(|list| list.split(',')).filter_map(stated).collect(),
            server: SERVER_VARIABLES.iter().find_map(|name| server(variable(name).value().text())),
            secret: secret.into_iter().find_map(stated),
        }
    }

    /// Reads the values of the chart `actions-runner-controller`. It returns `None` if `values` could be another
    /// chart's.
    pub fn of_values(values: &Node) -> Option<Self> {
        let (image, variables) = (&values["image"], &values["env"]);
        let is_its =
            ["enabled", "create", "github_token", "github_app_id"].iter().any(|key| values["authSecret"].has(key))
                || image.keys().any(|key| key.starts_with("actionsRunner") || key.starts_with("dindSidecar"))
                || ["githubEnterpriseServerURL", "githubWebhookServer"].iter().any(|key| values.has(key))
                || values["authSecret"].has("name")
                    && ["syncPeriod", "scope", "certManagerEnabled"].iter().any(|key| values.has(key));
        let variable =
            |name: &str| variables.named(name).map_or(Node::ABSENT, |entry| entry.get("value").unwrap_or(entry));
        let servers = [&values["githubEnterpriseServerURL"], &values["githubURL"]]
            .into_iter()
            .chain(SERVER_VARIABLES.map(variable));
        let pull_secret = |item: &Node| stated(item.get("name").unwrap_or(item).text());
        is_its.then(|| Self {
            origin: values.origin.clone(),
            runner_image: stated(image["actionsRunnerRepositoryAndTag"].text()),
            docker_image: stated(image["dindSidecarRepositoryAndTag"].text()),
            mirror: stated(values["dockerRegistryMirror"].text()),
            pull_secrets: image["actionsRunnerImagePullSecrets"].items().iter().filter_map(pull_secret).collect(),
            labels: Vec::new(),
            server: servers.into_iter().find_map(|url| server(url.text())),
            secret: stated(values["authSecret"]["name"].text()),
        })
    }

    /// The settings of the controller that serves the runners. If the input has several, they must agree.
    pub(super) fn among(all: &[Self], diagnostics: &mut Diagnostics) -> Self {
        let Some(first) = all.first() else {
            let message =
                "the legacy controller is not here, so the fleet has its defaults: github.com, and the usual images";
            let help = "if it has other settings, import its Deployment or its values too, or use `runner-fleet import --live`";
            diagnostics.push(kind::IMPORT_NOTE.at(&Origin::BUILT_IN, message, help));
            return Self::default();
        };
        if let Some(other) = all.iter().find(|other| other.terms() != first.terms()) {
            let message = format!("the legacy controller at {} has other settings than this one", first.origin);
            let help =
                "import each controller with its own runners: name their files, or pass `--namespace` with `--live`";
            diagnostics.push(kind::NOT_IMPORTED.at(&other.origin, message, help));
        }
        first.clone()
    }

    pub(super) fn secret(&self) -> &str {
        self.secret.as_deref().unwrap_or(DEFAULT_SECRET)
    }

    fn terms(&self) -> impl PartialEq {
        (
            self.own_runner_image(),
            self.own_docker_image(),
            &self.mirror,
            &self.pull_secrets,
            &self.labels,
            &self.server,
            self.secret(),
        )
    }

    /// The default runner image, unless it is one of legacy ARC's own.
    pub(super) fn own_runner_image(&self) -> Option<&str> {
        self.runner_image.as_deref().filter(|image| !legacy::is_runner_image(image))
    }

    /// The default Docker image, unless the preset has the same one.
    pub(super) fn own_docker_image(&self) -> Option<&str> {
        self.docker_image.as_deref().filter(|image| *image != "docker:dind")
    }
}
