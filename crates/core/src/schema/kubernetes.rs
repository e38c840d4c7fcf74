//! What Kubernetes' own schema does not say: its enumerations, and how its types merge in a fleet.

use super::shape::{Keyed, Policy, Record, Shape};

const CONTAINERS: &[&str] = &["Container", "InitContainer"];
const PULL_POLICIES: &[&str] = &["Always", "IfNotPresent", "Never"];
const SELECTOR_OPERATORS: &[&str] = &["In", "NotIn", "Exists", "DoesNotExist"];

/// The types, a field of theirs, and its values.
const CHOICES: &[(&[&str], &str, &[&str])] = &[
    (&["Container", "InitContainer", "ContainerDefaults"], "imagePullPolicy", PULL_POLICIES),
    (&["Container", "InitContainer", "Pod"], "restartPolicy", &["Always", "OnFailure", "Never"]),
    (CONTAINERS, "terminationMessagePolicy", &["File", "FallbackToLogsOnError"]),
    (&["AppArmorProfile", "SeccompProfile"], "type", &["RuntimeDefault", "Localhost", "Unconfined"]),
    (&["ContainerPort"], "protocol", &["TCP", "UDP", "SCTP"]),
    (&["HTTPGetAction"], "scheme", &["HTTP", "HTTPS"]),
    (
        &["HostPathVolumeSource"],
        "type",
        &["DirectoryOrCreate", "Directory", "FileOrCreate", "File", "Socket", "CharDevice", "BlockDevice"],
    ),
    (&["ImageVolumeSource"], "pullPolicy", PULL_POLICIES),
    (&["LabelSelectorRequirement"], "operator", SELECTOR_OPERATORS),
    (&["NodeSelectorRequirement"], "operator", &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]),
    (
        &["PersistentVolumeClaimSpec"],
        "accessModes",
        &["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"],
    ),
    (&["PersistentVolumeClaimSpec"], "volumeMode", &["Filesystem", "Block"]),
    (&["Pod"], "dnsPolicy", &["ClusterFirst", "ClusterFirstWithHostNet", "Default", "None"]),
    (&["Pod"], "preemptionPolicy", &["PreemptLowerPriority", "Never"]),
    (&["PodOS"], "name", &["linux", "windows"]),
    (&["PodSecurityContext"], "fsGroupChangePolicy", &["OnRootMismatch", "Always"]),
    (&["PodSecurityContext"], "supplementalGroupsPolicy", &["Merge", "Strict"]),
    (&["SecurityContext"], "procMount", &["Default", "Unmasked"]),
    (&["Toleration"], "effect", &["NoSchedule", "PreferNoSchedule", "NoExecute"]),
    (&["Toleration"], "operator", &["Exists", "Equal", "Gt", "Lt"]),
    (&["TopologySpreadConstraint"], "nodeAffinityPolicy", &["Honor", "Ignore"]),
    (&["TopologySpreadConstraint"], "nodeTaintsPolicy", &["Honor", "Ignore"]),
    (&["TopologySpreadConstraint"], "whenUnsatisfiable", &["DoNotSchedule", "ScheduleAnyway"]),
    (&["VolumeMount"], "mountPropagation", &["None", "HostToContainer", "Bidirectional"]),
    (&["VolumeMount"], "recursiveReadOnly", &["Disabled", "IfPossible", "Enabled"]),
];

/// Fields of a PodSpec that have a key of their own beside `pod`, or that no new pod may have.
const NOT_IN_POD: [&str; 6] =
    ["containers", "ephemeralContainers", "initContainers", "serviceAccount", "serviceAccountName", "volumes"];

pub(super) fn refine(record: &mut Record) {
    let name = record.short_name().to_owned();
    for (_, field, values) in CHOICES.iter().filter(|(types, ..)| types.contains(&name.as_str())) {
        let mut values: Vec<_> = values.iter().copied().map(str::to_owned).collect();
        // Kubernetes reads an empty optional value as its default.
        if !record.required.iter().any(|required| required == field) {
            values.push(String::new());
        }
        change(record, field, |shape| match shape {
            Shape::List { adds, .. } => Shape::List { item: Box::new(Shape::Choice(values)), adds },
            _ => Shape::Choice(values),
        });
    }
    match name.as_str() {
        "Container" | "InitContainer" => {
            change(record, "env", |list| keyed(list, "name", "value"));
            change(record, "volumeMounts", |list| keyed(list, "mountPath", "name"));
            change(record, "envFrom", adding);
        }
        "Pod" => {
            record.fields.retain(|field, _| !NOT_IN_POD.contains(&field.as_str()));
            record.required.clear();
            change(record, "tolerations", adding);
            change(record, "imagePullSecrets", adding);
        }
        // The scheduler adds up the weights of preferences, so layers do too.
        "NodeAffinity" | "PodAffinity" | "PodAntiAffinity" => {
            change(record, "preferredDuringSchedulingIgnoredDuringExecution", adding);
        }
        // Optional in the schema for old clients' sake only.
        "ConfigMapKeySelector" | "SecretKeySelector" | "LocalObjectReference" => {
            record.required.retain(|field| field != "name");
            record.required.push("name".to_owned());
        }
        "EnvVar" | "Volume" | "VolumeMount" | "SeccompProfile" | "AppArmorProfile" => record.policy = Policy::Replace,
        "Probe" | "LifecycleHandler" => record.policy = Policy::ByHandler,
        _ => {}
    }
}

fn change(record: &mut Record, field: &str, refine: impl FnOnce(Shape) -> Shape) {
    if let Some(field) = record.fields.get_mut(field) {
        field.shape = refine(std::mem::replace(&mut field.shape, Shape::Any));
    }
}

fn keyed(list: Shape, key: &str, short_form: &str) -> Shape {
    let Shape::List { item: entry, .. } = list else { return list };
    Shape::Keyed(Keyed { key: key.to_owned(), entry, short_form: Some(short_form.to_owned()), alias: None })
}

fn adding(list: Shape) -> Shape {
    let Shape::List { item, .. } = list else { return list };
    Shape::List { item, adds: true }
}
