//! The chart `gha-runner-scale-set`.

use super::values::Values;
use super::{account, added, credentials, plain, pod};
use crate::api::{self, ContainerMode};
use crate::arc::{Feature, Version};
use crate::diagnostic::{Diagnostics, Reported};
use crate::import::Options;
use crate::import::deployed::DeployedSet;
use crate::import::release::Release;
use crate::resolve::{DEFAULT_NAMESPACE, Scope};
use crate::schema::{self, Schema, Shape};
use crate::yaml::{Node, node};

pub fn set(
    release: &Release,
    options: &Options,
    fleet_version: Version,
    diagnostics: &mut Diagnostics,
) -> Result<DeployedSet, Reported> {
    let mut values = Values::new(release, options, fleet_version, diagnostics);
    let runs_on = match values.take("runnerScaleSetName") {
        name if name.is_null() => Node::from(values.release_name()).at(&release.origin),
        name => values.read(&Shape::Text, &name),
    };
    let name = release.exact["name"].as_str().map_or_else(|| runs_on.text().replace('_', "-"), str::to_owned);
    let namespace = values.namespace(DEFAULT_NAMESPACE);
    let scope = scope(&mut values);
    let secret = credentials::github_secret(
        &mut values,
        release,
        options,
        &format!("{name}-gha-rs-github-secret"),
        namespace.text(),
    );
    let mode = mode(&mut values);
    let mut settings = plain::settings(&mut values);
    let mut spec = values.take("template.spec");
    let own_account = Some(spec.remove(&["serviceAccountName"])).filter(|name| !name.text().is_empty());
    let (account, mut declarations) = match &own_account {
        Some(account) => (
            account.clone(),
            node!({"serviceAccounts": {(account.text()): (node!({"create": false}).at(&account.origin))}}),
        ),
        None => account::generated(&mut values, &name, mode, &settings["annotations"]),
    };
    let pods = pods(&mut values, &spec, mode, &settings, options);
    let [account_name, account_namespace] =
        ["name", "namespace"].map(|field| values.take(&format!("controllerServiceAccount.{field}")));
    let controller_account = node!({"name": account_name, "namespace": account_namespace});
    let ((secret_name, secret), scope, mut pods) = (secret?, scope?, pods?);
    declarations.set(&["secrets", secret_name.text()], secret);
    settings = settings
        .overlaid(&node!({"namespace": namespace, "githubConfigSecret": secret_name, "serviceAccountName": account}));
    settings = values.read(&Schema::get().settings, &settings);
    if !options.with_secrets {
        [settings, pods] = [settings, pods].map(|tree| values.intake().scrub("", &tree));
        let accounts = values.intake().scrub("", &declarations["serviceAccounts"]);
        declarations.set(&["serviceAccounts"], accounts);
    }
    values.finish();
    Ok(DeployedSet {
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
    })
}

fn scope(values: &mut Values<'_>) -> Result<Scope, Reported> {
    let url = values.take("githubConfigUrl");
    let help = match Scope::parse(url.text()) {
        Some(scope) if url.text().contains("://") => return Ok(Scope { origin: url.origin, ..scope }),
        _ if url.is_null() => {
            "it is not set; if it is given on Helm's command line, put it in a file and pass that as `--base`"
        }
        _ if api::has_placeholder(url.text()) => {
            "it is a placeholder, and a fleet needs to know which kind of scope it is; fill it in"
        }
        _ => "write it like https://github.com/owner/repo",
    };
    Err(values.refuse(
        &url.origin,
        "`githubConfigUrl` is not the URL of a repository, organization or enterprise",
        help,
    ))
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

fn pods(
    values: &mut Values<'_>,
    spec: &Node,
    mode: ContainerMode,
    settings: &Node,
    options: &Options,
) -> Result<Node, Reported> {
    let added = added::pod(mode, spec, &settings["githubServerTLS"], values.version, options.kubernetes());
    let claim = if mode == ContainerMode::Kubernetes {
        values.take("containerMode.kubernetesModeWorkVolumeClaim")
    } else {
        Node::default()
    };
    let spec = pod::runner_spec(values, spec, mode, &added, &claim)?;
    let mut pods = with_metadata(values, "template", &spec);
    if !values.peek("listenerTemplate").is_empty() {
        let mut spec = values.take("listenerTemplate.spec");
        for account in [spec.remove(&["serviceAccountName"]), spec.remove(&["serviceAccount"])]
            .iter()
            .filter(|account| !account.is_null())
        {
            values.left_out(
                &account.origin,
                "the controller ignores a listener's account",
                "it makes one for each listener",
            );
        }
        pods.set(&["listener"], with_metadata(values, "listenerTemplate", &spec));
    }
    let shape = &Schema::get().settings;
    let mut pods = values.read(shape, &pods);
    schema::require_fields(shape, &mut pods, &spec.origin, values.diagnostics);
    Ok(pods)
}

fn with_metadata(values: &mut Values<'_>, template: &str, spec: &Node) -> Node {
    let mut pod = pod::keyed(&pod::without_repeated_env(values, spec));
    for field in ["labels", "annotations"] {
        pod.set(&["pod", field], values.take_metadata(&format!("{template}.metadata.{field}"), true));
    }
    pod
}
