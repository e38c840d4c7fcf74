//! The chart `gha-runner-scale-set`.

use runner_fleet_core::api::ContainerMode;
use runner_fleet_core::arc::{Feature, Version, key};
use runner_fleet_core::diagnostic::Reported;
use runner_fleet_core::schema::Shape;
use runner_fleet_core::view::PodFields;
use runner_fleet_core::yaml::{Node, node};

use super::values::Values;
use super::{account, added, plain, pod};
use crate::deployed::{self, DeployedSet};
use crate::intake::Intake;
use crate::release::Release;
use crate::{generated, pod_fields};

pub fn set(release: &Release, fleet_version: Version, intake: Intake<'_>) -> Result<DeployedSet, Reported> {
    let mut values = Values::new(release, fleet_version, intake);
    let runs_on = match values.take("runnerScaleSetName") {
        name if name.is_null() => Node::from(release.name.as_ref()).at(&release.origin),
        name => values.intake.read(&Shape::Text, &name),
    };
    let name = runs_on.text().replace('_', "-");
    let namespace = values.namespace().unwrap_or_default();
    let url = values.take("githubConfigUrl");
    let scope = deployed::scope(&mut values.intake, &url);
    let (secret_name, secret) = github_secret(&mut values, &format!("{name}-gha-rs-github-secret"), namespace.text());
    let mode = mode(&mut values);
    let mut settings = plain::settings(&mut values);
    let mut spec = values.take("template.spec");
    let own_account = Some(spec.remove(&["serviceAccountName"])).filter(|name| !name.text().is_empty());
    let (account, mut declarations) = match &own_account {
        Some(account) => deployed::existing_account(account),
        None => account::generated(&mut values, &name, mode).declared(&settings["annotations"]),
    };
    let pods = pods(&mut values, &spec, mode, &settings);
    let [account_name, account_namespace] =
        ["name", "namespace"].map(|field| values.take(&format!("controllerServiceAccount.{field}")));
    let controller_account = node!({"name": account_name, "namespace": account_namespace});
    let (scope, pods) = (scope?, pods?);
    declarations.set(&["secrets", secret_name.text()], secret);
    settings = settings
        .overlaid(&node!({"namespace": namespace, "githubConfigSecret": secret_name, "serviceAccountName": account}));
    let charts_labels = node!({
        (key::NAME): (&runs_on),
        (key::INSTANCE): (&runs_on),
        (key::MANAGED_BY): "Helm",
        "helm.sh/chart": (format!("gha-rs-{}", values.version)),
    });
    let set = DeployedSet {
        inherited_labels: charts_labels.overlaid(&release.tools_labels),
        origin: release.origin.clone(),
        scope,
        name: Node::from(name).at(&runs_on.origin),
        runs_on: runs_on.text().to_owned(),
        mode,
        has_own_account: own_account.is_some(),
        settings,
        pods: Some(pods),
        declarations,
        controller_account: controller_account.at(&release.origin),
    };
    let set = set.checked(&mut values.intake);
    values.finish();
    Ok(set)
}

/// The Secret's name, and its declaration if the fleet is to make it. `name` is the one that the chart would give it.
fn github_secret(values: &mut Values<'_>, name: &str, namespace: &str) -> (Node, Node) {
    let written = values.take("githubConfigSecret");
    if written.as_str().is_some() {
        return (written, Node::default());
    }
    let data = written.filtered(|_, value| value.as_str() != Some(""));
    let secret = generated::secret(&mut values.intake, name, namespace, &data);
    (
        name.into(),
        secret.map(|keys| keys.overlaid(&values.take_both("resourceMeta.githubConfigSecret.")).at(&keys.origin)).into(),
    )
}

/// The chart takes any other word for no mode, and that word is then reported as ignored.
fn mode(values: &mut Values<'_>) -> ContainerMode {
    let mode = match values.peek("containerMode.type").text() {
        "dind" => ContainerMode::Dind,
        "kubernetes" => ContainerMode::Kubernetes,
        "kubernetes-novolume" if values.version.has(Feature::NoVolumeMode) => ContainerMode::KubernetesNovolume,
        _ => return ContainerMode::None,
    };
    values.take("containerMode.type");
    mode
}

fn pods(values: &mut Values<'_>, spec: &Node, mode: ContainerMode, settings: &Node) -> Result<Node, Reported> {
    let added =
        added::pod(mode, spec, &settings["githubServerTLS"], values.version, values.intake.options.kubernetes());
    let claim = if mode == ContainerMode::Kubernetes {
        values.take("containerMode.kubernetesModeWorkVolumeClaim")
    } else {
        Node::default()
    };
    let spec = pod::runner_spec(values, spec, mode, PodFields(&added), &claim)?;
    let runner = template(values, "template", &spec);
    let listener = if values.peek("listenerTemplate").is_empty() {
        Node::default()
    } else {
        let spec = values.take("listenerTemplate.spec");
        template(values, "listenerTemplate", &spec)
    };
    Ok(pod_fields::of_set(&mut values.intake, &runner, &listener))
}

/// The pod template with `spec`, and with the metadata that the values have under `key`.
fn template(values: &mut Values<'_>, key: &str, spec: &Node) -> Node {
    let [labels, annotations] = ["labels", "annotations"].map(|field| values.take(&format!("{key}.metadata.{field}")));
    node!({"metadata": {"labels": labels, "annotations": annotations}, "spec": spec})
}
