//! The chart `gha-runner-scale-set`.

use super::values::Values;
use super::{credentials, pod};
use crate::api::{CHILD_KINDS, ContainerMode, Schema};
use crate::arc::{self, Feature, Version};
use crate::diagnostic::{Diagnostics, Origin};
use crate::import::Options;
use crate::import::release::Release;
use crate::import::trial::Trial;
use crate::resolve::{DEFAULT_NAMESPACE, RUNNER, Scope};
use crate::yaml::{Node, Value, node};

/// From this chart version on, the values `labels`, `annotations` and `resourceMeta` are read.
const METADATA_SINCE: Version = Version(0, 11, 0);
const EXTRA_RULES_SINCE: Version = Version(0, 13, 1);
/// Annotations by which a cloud trusts an account, under its name.
const IDENTITY_PREFIXES: [&str; 3] = ["eks.amazonaws.com/", "iam.gke.io/", "azure.workload.identity/"];

/// What Helm deployed for one release.
pub struct Set {
    pub origin: Origin,
    pub scope: Scope,
    pub name: Node,
    pub runs_on: String,
    pub mode: ContainerMode,
    pub has_own_account: bool,
    /// The fields that are written as they are, whatever the mode.
    pub settings: Node,
    /// The whole runner pod and, under `listener`, the listener's, with nothing left to a preset.
    pub pods: Node,
    /// What it needs in `spec`: accounts, roles and secrets.
    pub declarations: Node,
    pub controller_account: Node,
}

pub fn set(release: &Release, options: &Options, fleet_version: Version, diagnostics: &mut Diagnostics) -> Option<Set> {
    let mut values = Values::new(release, options, fleet_version, diagnostics);
    let runs_on = match values.take("runnerScaleSetName") {
        name if name.is_null() => Node::from(values.release_name()).at(&release.origin),
        name => values.read(&crate::api::Shape::Text, &name),
    };
    let name = runs_on.text().replace('_', "-");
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
    let mut settings = plain_settings(&mut values);
    let mut spec = values.take("template.spec");
    let own_account = [spec.remove(&["serviceAccountName"]), spec.remove(&["serviceAccount"])]
        .into_iter()
        .next()
        .filter(|name| !name.text().is_empty());
    let (account, mut declarations) = match &own_account {
        Some(account) => (
            account.clone(),
            node!({"serviceAccounts": {(account.text()): (node!({"create": false}).at(&account.origin))}}),
        ),
        None => generated_account(&mut values, &name, mode, &settings["annotations"]),
    };
    let pods = pods(&mut values, &spec, mode, &settings, options);
    let controller_account = node!({"name": (values.take("controllerServiceAccount.name")), "namespace": (values.take("controllerServiceAccount.namespace"))});
    let ((secret_name, secret), scope, mut pods) = (secret?, scope?, pods?);
    declarations.set(&["secrets", secret_name.text()], secret);
    settings = settings
        .overlaid(&node!({"namespace": namespace, "githubConfigSecret": secret_name, "serviceAccountName": account}));
    settings = values.read(&Schema::get().settings, &settings);
    if !options.with_secrets {
        (settings, pods) = (credentials::scrub(&mut values, &settings), credentials::scrub(&mut values, &pods));
    }
    values.finish();
    Some(Set {
        origin: release.origin.clone(),
        scope,
        name: Node::from(name).at(&runs_on.origin),
        runs_on: runs_on.text().to_owned(),
        mode,
        has_own_account: own_account.is_some(),
        settings,
        pods,
        declarations,
        controller_account: controller_account.at(&release.origin),
    })
}

fn scope(values: &mut Values<'_>) -> Option<Scope> {
    let url = values.take("githubConfigUrl");
    let help = match Scope::parse(url.text()).filter(|_| url.text().contains("://")) {
        Some(scope) => return Some(Scope { origin: url.origin, ..scope }),
        None if url.is_null() => {
            "it is not set; if it is given on Helm's command line, put it in a file and pass that as `--base`"
        }
        None if crate::api::has_placeholder(url.text()) => {
            "it is a placeholder, and a fleet needs to know which kind of scope it is; fill it in"
        }
        None => "write it like https://github.com/owner/repo",
    };
    values.refuse(&url.origin, "`githubConfigUrl` is not the URL of a repository, organization or enterprise", help)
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

fn plain_settings(values: &mut Values<'_>) -> Node {
    let mut settings = node!({"runnerGroup": (values.take("runnerGroup"))});
    for bound in ["minRunners", "maxRunners"] {
        settings.set(&[bound], values.take_if(bound, |bound| matches!(bound.value, Value::Int(_) | Value::Float(_))));
    }
    let lists = [("proxy.noProxy", Version::OLDEST), ("scaleSetLabels", Feature::ScaleSetLabels.since())];
    let mut copy = |values: &mut Values<'_>, since, path: &str| {
        let parent = path.rsplit_once('.').map(|(parent, _)| (parent, values.peek(parent).origin.clone()));
        settings.set(&path.split('.').collect::<Vec<_>>(), values.take_since(since, path));
        // A missing field is then reported where its siblings were written.
        let map = parent
            .and_then(|(parent, origin)| Some((parent.split('.').try_fold(&mut settings, Node::get_mut)?, origin)));
        map.into_iter().for_each(|(map, origin)| map.origin = origin);
    };
    for (path, since) in lists {
        if values.peek(path).is_list() {
            copy(values, since, path);
        }
    }
    let always = "proxy.http.url proxy.http.credentialSecretRef proxy.https.url proxy.https.credentialSecretRef \
                  githubServerTLS.certificateFrom.configMapKeyRef.name githubServerTLS.certificateFrom.configMapKeyRef.key \
                  githubServerTLS.runnerMountPath";
    always.split_whitespace().for_each(|path| copy(values, Version::OLDEST, path));
    copy(values, Feature::ListenerMetrics.since(), "listenerMetrics");
    if !values.peek("keyVault.type").text().is_empty() {
        for field in [
            "type",
            "proxy",
            "azureKeyVault.url",
            "azureKeyVault.tenantId",
            "azureKeyVault.clientId",
            "azureKeyVault.certificatePath",
        ] {
            copy(values, Feature::KeyVault.since(), &format!("keyVault.{field}"));
        }
    }
    let children = CHILD_KINDS.map(|(kind, _)| (Some(kind), Feature::MetadataFields.since()));
    for (kind, since) in
        [(None, METADATA_SINCE), (Some("autoscalingRunnerSet"), METADATA_SINCE)].into_iter().chain(children)
    {
        for field in ["labels", "annotations"].into_iter().filter(|_| values.version >= since).collect::<Vec<_>>() {
            let path = kind.map_or(vec![field], |kind| vec!["resourceMeta", kind, field]);
            settings.set(&path, values.take_metadata(&path.join("."), false));
        }
    }
    settings
}

/// The name and declarations of an account of the set's own, where the shared one would not do.
///
/// It keeps the chart's name, since a cloud's trust is tied to that.
fn generated_account(values: &mut Values<'_>, set: &str, mode: ContainerMode, annotations: &Node) -> (Node, Node) {
    let (kind, suffix) = if mode.is_kubernetes() {
        ("kubernetesModeServiceAccount", "kube-mode")
    } else {
        ("noPermissionServiceAccount", "no-permission")
    };
    let metadata = if values.version >= METADATA_SINCE { "resourceMeta" } else { "containerMode" };
    let identity =
        annotations.entries().filter(|(name, _)| IDENTITY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)));
    let identity = Node::map(identity.map(|(name, value)| (name.clone(), value.clone())));
    let rules = if mode.is_kubernetes() {
        values.take_since(EXTRA_RULES_SINCE, "containerMode.kubernetesModeAdditionalRoleRules")
    } else {
        Node::default()
    };
    let role = format!("{set}-extra-rules");
    let account = node!({
        "labels": (values.take_metadata(&format!("{metadata}.{kind}.labels"), false)),
        "annotations": (identity.overlaid(&values.take_metadata(&format!("{metadata}.{kind}.annotations"), false)).or_absent()),
        "roles": ((!rules.is_null()).then(|| node!([(&role)]))),
    });
    let shared =
        ["githubConfigSecret", "kubernetesModeRole", "kubernetesModeRoleBinding", "managerRole", "managerRoleBinding"];
    for kind in shared.into_iter().filter(|_| values.version >= METADATA_SINCE).collect::<Vec<_>>() {
        let metadata = values.take(&format!("resourceMeta.{kind}"));
        if !metadata.is_null() {
            let help = "set its labels and annotations in `spec.roles`, `spec.secrets` or `spec.labels`";
            values.left_out(
                &metadata.origin,
                format!("`resourceMeta.{kind}` is left out, since a fleet shares that object"),
                help,
            );
        }
    }
    if account.is_empty() {
        return Default::default();
    }
    let name = format!("{set}-gha-rs-{suffix}");
    let roles = (!rules.is_null()).then(|| node!({(&role): {"rules": rules}}));
    (Node::from(&name), node!({"serviceAccounts": {(&name): account}, "roles": roles}))
}

fn pods(values: &mut Values<'_>, spec: &Node, mode: ContainerMode, settings: &Node, options: &Options) -> Option<Node> {
    let runner = spec["containers"].items().iter().find(|container| container["name"].text() == RUNNER);
    let head = node!({
        "containerMode": (mode.as_str()),
        "githubServerTLS": (&settings["githubServerTLS"]),
        "containers": {RUNNER: {"image": (runner.map_or(Some(arc::RUNNER_IMAGE), |runner| runner["image"].as_str()))}},
    });
    let preset = Trial::new(options, values.version, false).runner(&head)?.pod.template();
    let claim = if mode == ContainerMode::Kubernetes {
        values.take("containerMode.kubernetesModeWorkVolumeClaim")
    } else {
        Node::default()
    };
    let spec = pod::runner_spec(values, spec, mode, &preset["spec"], &claim)?;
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
    crate::api::require_fields(shape, &mut pods, &spec.origin, values.diagnostics);
    Some(pods)
}

fn with_metadata(values: &mut Values<'_>, template: &str, spec: &Node) -> Node {
    let mut pod = pod::keyed(&pod::without_repeated_env(values, spec));
    for field in ["labels", "annotations"] {
        pod.set(&["pod", field], values.take_metadata(&format!("{template}.metadata.{field}"), true));
    }
    pod
}
