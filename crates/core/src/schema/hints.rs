//! Where a misplaced key belongs, above all for people who come from the charts.

use super::shape::{Record, Schema, Shape};
use crate::api::expression;
use crate::diagnostic::{Diagnostic, Step, kind, nearest, one_of};
use crate::yaml::Node;

const NO_BREAK_SPACE: (char, &str) = ('\u{a0}', "this holds a no-break space (U+00A0); replace it with a space");
const MODE_CLAIM: &str = "write `workVolumeClaim` beside `containerMode`";
const SHARED_METADATA: &str = "these objects are shared: set `labels` and `annotations` on their entry in \
    `spec.serviceAccounts`, `spec.roles` or `spec.secrets`";

/// The types, keys that they lack, and the new home of those keys.
const HOMES: &[(&[&str], &[&str], &str)] = &[
    (
        &["Spec", "Settings"],
        &["template"],
        "write `containers`, `initContainers` and `volumes` directly, and the rest of the pod under `pod`",
    ),
    (
        &["Spec", "Settings"],
        &["githubConfigUrl"],
        "the URL is the scope's key: `repositories: {owner/repo: ...}`, `organizations` or `enterprises`",
    ),
    (&["Spec", "Settings"], &["runnerScaleSetName"], "write `runsOn`; `name` names the object"),
    (&["Spec", "Settings"], &["runnerScaleSetLabels"], "write `scaleSetLabels`"),
    (&["Spec", "Settings"], &["listenerTemplate"], "write `listener`, with `containers`, `volumes` and `pod`"),
    (&["Settings"], &["replicas", "minReplicas", "maxReplicas"], "write `minRunners` and `maxRunners`"),
    (&["Settings"], &["group"], "write `runnerGroup`"),
    (&["Settings"], &["dockerEnabled", "dockerdWithinRunnerContainer"], "write `containerMode: dind`, or `none`"),
    (&["Settings"], &["dockerMTU"], "write `dind.mtu`"),
    (&["Settings"], &["dockerRegistryMirror"], "write `dind.daemon.registry-mirrors`"),
    (
        &["Settings"],
        &["dockerEnv", "dockerVolumeMounts", "dockerdContainerResources"],
        "write `env`, `volumeMounts` and `resources` in `containers.dind`",
    ),
    (&["Settings"], &["sidecarContainers"], "write them in `containers`, beside `runner`"),
    (&["Settings"], &["githubAPICredentialsFrom"], "write the Secret's name as `githubConfigSecret`"),
    (&["Settings"], &["workVolumeClaimTemplate"], MODE_CLAIM),
    (
        &["Settings"],
        &["scheduledOverrides"],
        "write `schedule`; `runner-fleet import` works it out from the autoscaler",
    ),
    (
        &["Settings"],
        &["repository", "organization", "enterprise"],
        "put the runner under its scope: `repositories: {owner/repo: ...}`, `organizations` or `enterprises`",
    ),
    (&["Spec", "Settings"], &["vaultConfig"], "write `keyVault`"),
    (&["Spec", "Settings"], &["kubernetesModeWorkVolumeClaim"], MODE_CLAIM),
    (
        &["Spec", "Settings"],
        &["controllerServiceAccount"],
        "write `spec.controller.namespace` and `spec.controller.serviceAccount.name`",
    ),
    (&["Spec", "Settings", "Controller"], &["namespaceOverride"], "write `namespace`"),
    (&["Spec", "Settings", "Controller"], &["nameOverride", "fullnameOverride"], "write `name`"),
    (&["Settings", "Controller", "Listener", "Job"], &["podLabels"], "write `pod.labels`"),
    (&["Settings", "Controller", "Listener", "Job"], &["podAnnotations"], "write `pod.annotations`"),
    (&["Settings", "Controller", "Listener", "Job"], &["podSecurityContext"], "write `pod.securityContext`"),
    (&["Spec", "Controller"], &["replicaCount"], "write `spec.controller.replicas`"),
    (
        &["Listener", "Job", "Pod"],
        &["spec", "metadata"],
        "leave this level out: `containers` and `volumes` stand beside `pod`, which holds `labels`, `annotations` \
            and the rest",
    ),
    (&["Pod"], &["containers", "initContainers", "volumes"], "move it up, beside `pod`"),
    (
        &["Pod", "Settings", "Job"],
        &["serviceAccountName", "serviceAccount"],
        "write `serviceAccountName` beside `pod`, and declare the account in `spec.serviceAccounts`",
    ),
    (&["Listener"], &["serviceAccountName"], "remove it: the controller makes the listener's account"),
    (&["Job"], &["initContainers"], "remove it: it would replace the hook's own init container"),
    (&["Container"], &["before"], "only init containers are ordered; move the container to `initContainers`"),
    (
        &["Dind"],
        &["image", "resources", "env", "args", "securityContext"],
        "the daemon is a container: write it in `containers.dind`",
    ),
    (&["AzureKeyVault"], &["secretKey"], "remove it: `githubConfigSecret` is the name in the vault"),
    (
        &["ResourceMeta"],
        &[
            "githubConfigSecret",
            "kubernetesModeRole",
            "kubernetesModeRoleBinding",
            "kubernetesModeServiceAccount",
            "managerRole",
            "managerRoleBinding",
            "noPermissionServiceAccount",
        ],
        SHARED_METADATA,
    ),
];

/// Where to look for a key that a type lacks: the type, and paths from it.
const NEARBY: &[(&str, &[&[&str]])] = &[
    ("RunnerFleet", &[&["spec"], &["spec", "defaults"]]),
    ("Spec", &[&["defaults"], &["controller"], &["lifecycle"]]),
    ("Settings", &[&["containers", "runner"], &["pod"], &["dind"]]),
    ("Listener", &[&["containers", "listener"], &["pod"]]),
    ("Job", &[&["containers", "job"], &["pod"]]),
    ("Controller", &[&["containers", "manager"], &["pod"], &["flags"], &["metrics"]]),
    ("Container", &[&["resources"], &["securityContext"]]),
    ("InitContainer", &[&["resources"], &["securityContext"]]),
    ("ContainerDefaults", &[&["resources"], &["securityContext"]]),
    ("Pod", &[&["securityContext"]]),
];

pub(super) fn unknown_field(shape: &Shape, key: &str, value: &Node) -> Diagnostic {
    let help = shape.record().map(|record| advice(shape, record, key, value)).unwrap_or_default();
    let meant = shape.record().and_then(|record| nearest(key, record.fields.keys().map(String::as_str))).unwrap_or(key);
    kind::UNKNOWN_FIELD.at(&value.origin, format!("unknown field `{key}`"), help).meaning(Some(meant))
}

fn advice(shape: &Shape, record: &Record, key: &str, value: &Node) -> String {
    let name = record.short_name();
    let fields = || record.fields.keys().map(String::as_str);
    if let Some((.., home)) = HOMES.iter().find(|(types, keys, _)| types.contains(&name) && keys.contains(&key)) {
        return (*home).to_owned();
    }
    let has_key = |path: &&&[&str]| shape.dig(path).record().is_some_and(|record| record.fields.contains_key(key));
    let nearby = NEARBY.iter().filter(|(owner, _)| *owner == name).flat_map(|(_, paths)| *paths);
    let homes: Vec<_> = nearby.filter(has_key).map(|path| format!("{}.{key}", path.join("."))).collect();
    match nearest(key, fields()) {
        _ if key.contains(NO_BREAK_SPACE.0) => NO_BREAK_SPACE.1.to_owned(),
        _ if !homes.is_empty() => format!("it belongs at {}", one_of(homes.iter().map(String::as_str))),
        _ if name.contains("Container") && is_pod_field(key) => {
            let path = value.origin.path();
            let keys = path
                .0
                .iter()
                .filter_map(Step::key)
                .take_while(|key| !key.ends_with("ontainers") && *key != "containerDefaults");
            let owner = keys.last().filter(|owner| matches!(*owner, "listener" | "job" | "controller"));
            format!("it belongs at `{}pod.{key}`", owner.map(|owner| format!("{owner}.")).unwrap_or_default())
        }
        Some(field) => format!("did you mean `{field}`?"),
        None if name == "Settings" && is_spec_field(key) => format!("it belongs at `spec.{key}`"),
        None if name == "Settings" && value.is_map() => format!("if this is a runner, write it as `runners.{key}`"),
        None if name.ends_with("ResourceRequirements") => "amounts go under `requests` or `limits`".to_owned(),
        None if record.fields.len() <= 10 => format!("write {}", one_of(fields())),
        None => "remove it, or look the field up with `runner-fleet schema`".to_owned(),
    }
}

fn is_pod_field(key: &str) -> bool {
    Schema::get().settings.child("pod").and_then(|pod| pod.child(key)).is_some()
}

fn is_spec_field(key: &str) -> bool {
    Schema::get().spec.child(key).is_some()
}

/// Advice for a value that has the shape that the chart wants.
pub(super) fn for_shape(node: &Node) -> Option<&'static str> {
    if node.text().contains(NO_BREAK_SPACE.0) {
        return Some(NO_BREAK_SPACE.1);
    }
    if expression::has_near_miss(node.text()) {
        return Some(
            "an expression is one name, such as `<< vars.most >>`, with no arithmetic or functions; put the result in \
                a variable",
        );
    }
    Some(match (node.origin.path().0.last().and_then(Step::key)?, node.is_map()) {
        ("containerMode", true) => {
            "write `containerMode: dind`, not `containerMode.type`; `kubernetesModeWorkVolumeClaim` is `workVolumeClaim` \
                beside it, and `kubernetesModeAdditionalRoleRules` go in `spec.roles.<fleet>-kube-mode.rules`"
        }
        ("githubConfigSecret", true) => {
            "write a Secret's name here; inline credentials go in `spec.secrets.<name>.stringData`"
        }
        ("image", true) => "write `image: repository:tag`; the pull policy is the container's `imagePullPolicy`",
        ("labels", false) if node.is_list() => {
            "these are Kubernetes' labels, written `key: value`; those for `runs-on` are `runsOn` and `scaleSetLabels`"
        }
        ("runners", false) => "key the runners by name: `runners: {small: {}, large: {}}`",
        _ => return None,
    })
}
