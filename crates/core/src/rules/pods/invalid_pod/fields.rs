//! What each field must be by itself.

use std::net::IpAddr;

use self::Must::*;
use super::Report;
use crate::api::has_placeholder;
use crate::diagnostic::one_of;
use crate::rules::syntax::{LABEL_KEY, LABEL_NAME, OBJECT_NAME, is_dns_label, is_dns_subdomain, is_label_key};
use crate::yaml::{Node, Value};

/// Of a list, it is asked of each item. Empty text passes, as a field that is not set, unless that is `Required`.
#[derive(Clone, Copy)]
enum Must {
    Required,
    Within(i64, i64),
    OneOf(&'static [&'static str]),
    Label,
    Subdomain,
    LabelKey,
    /// Of a ConfigMap or a Secret.
    DataKey,
    PortName,
    Port,
    HeaderName,
    Ip,
    SearchDomain,
    Sysctl,
    AbsolutePath,
    NoBacksteps,
    /// A path that stays within its volume.
    InnerPath,
    Trimmed,
    VariablePrefix,
}

const MOST: i64 = i32::MAX as i64;
const ID: Must = Within(0, MOST);
const COUNT: Must = Within(0, MOST);
const MODE: Must = Within(0, 0o777);
const PORT_NUMBER: Must = Within(1, 65535);

/// In these, of whatever type, Kubernetes tells empty text from a field that is not set, and refuses it.
const NEVER_EMPTY: [&str; 13] = [
    "fsGroupChangePolicy",
    "gmsaCredentialSpecName",
    "mountPropagation",
    "nodeAffinityPolicy",
    "nodeTaintsPolicy",
    "preemptionPolicy",
    "recursiveReadOnly",
    "resourceClaimName",
    "resourceClaimTemplateName",
    "runtimeClassName",
    "seLinuxChangePolicy",
    "supplementalGroupsPolicy",
    "volumeMode",
];

/// By the name of Kubernetes' type.
fn demands(name: &str) -> &'static [(&'static str, &'static [Must])] {
    match name {
        "AppArmorProfile" => &[("localhostProfile", &[Trimmed])],
        "AWSElasticBlockStoreVolumeSource" => &[("volumeID", &[Required]), ("partition", &[Within(0, 255)])],
        "AzureFileVolumeSource" => &[("secretName", &[Required]), ("shareName", &[Required])],
        "CephFSVolumeSource" => &[("monitors", &[Required])],
        "ConfigMapEnvSource" | "SecretEnvSource" => &[("name", &[Required, Subdomain])],
        "ConfigMapKeySelector" | "SecretKeySelector" => {
            &[("name", &[Required, Subdomain]), ("key", &[Required, DataKey])]
        }
        "ConfigMapProjection" | "SecretProjection" | "ResourceClaim" | "PodDNSConfigOption" => &[("name", &[Required])],
        "ConfigMapVolumeSource" => &[("name", &[Required]), ("defaultMode", &[MODE])],
        "ContainerPort" => {
            &[("containerPort", &[PORT_NUMBER]), ("hostPort", &[Within(0, 65535)]), ("name", &[PortName])]
        }
        "ContainerResizePolicy" => &[
            ("resourceName", &[Required, OneOf(&["cpu", "memory"])]),
            ("restartPolicy", &[Required, OneOf(&["NotRequired", "RestartContainer"])]),
        ],
        "CSIVolumeSource" => &[("driver", &[Required])],
        "DownwardAPIVolumeFile" => &[("path", &[Required, InnerPath]), ("mode", &[MODE])],
        "DownwardAPIVolumeSource" | "ProjectedVolumeSource" => &[("defaultMode", &[MODE])],
        "EnvFromSource" => &[("prefix", &[VariablePrefix])],
        "ExecAction" => &[("command", &[Required])],
        "GCEPersistentDiskVolumeSource" => &[("pdName", &[Required]), ("partition", &[Within(0, 255)])],
        "GitRepoVolumeSource" => &[("repository", &[Required]), ("directory", &[InnerPath])],
        "GRPCAction" => &[("port", &[PORT_NUMBER])],
        "HostAlias" => &[("ip", &[Required, Ip]), ("hostnames", &[Subdomain])],
        "HostPathVolumeSource" => &[("path", &[Required, NoBacksteps])],
        "HTTPGetAction" | "TCPSocketAction" => &[("port", &[Required, Port])],
        "HTTPHeader" => &[("name", &[Required, HeaderName])],
        "ISCSIVolumeSource" => &[("targetPortal", &[Required]), ("iqn", &[Required]), ("lun", &[Within(0, 255)])],
        "KeyToPath" => &[("key", &[Required]), ("path", &[Required, InnerPath]), ("mode", &[MODE])],
        "LabelSelectorRequirement" | "NodeSelectorRequirement" => &[("key", &[Required, LabelKey])],
        "NFSVolumeSource" => &[("server", &[Required]), ("path", &[Required, AbsolutePath])],
        "NodeSelector" => &[("nodeSelectorTerms", &[Required])],
        "ObjectFieldSelector" => &[("apiVersion", &[OneOf(&["v1"])])],
        "PersistentVolumeClaimSpec" => {
            &[("storageClassName", &[Subdomain]), ("volumeAttributesClassName", &[Subdomain])]
        }
        "PersistentVolumeClaimVolumeSource" => &[("claimName", &[Required])],
        "Pod" => &[
            ("activeDeadlineSeconds", &[Within(1, MOST)]),
            ("hostname", &[Label]),
            ("subdomain", &[Label]),
            ("nodeName", &[Subdomain]),
            ("priorityClassName", &[Subdomain]),
            ("runtimeClassName", &[Subdomain]),
        ],
        "PodAffinityTerm" => &[
            ("topologyKey", &[Required, LabelKey]),
            ("namespaces", &[Label]),
            ("matchLabelKeys", &[LabelKey]),
            ("mismatchLabelKeys", &[LabelKey]),
        ],
        "PodDNSConfig" => &[("nameservers", &[Ip]), ("searches", &[SearchDomain])],
        "PodReadinessGate" => &[("conditionType", &[Required, LabelKey])],
        "PodResourceClaim" => &[
            ("name", &[Required, Label]),
            ("resourceClaimName", &[Subdomain]),
            ("resourceClaimTemplateName", &[Subdomain]),
        ],
        "PodSchedulingGate" => &[("name", &[Required, LabelKey])],
        "PodSecurityContext" => &[
            ("runAsUser", &[ID]),
            ("runAsGroup", &[ID]),
            ("fsGroup", &[ID]),
            ("supplementalGroups", &[ID]),
            ("seLinuxChangePolicy", &[OneOf(&["Recursive", "MountOption"])]),
        ],
        "PreferredSchedulingTerm" | "WeightedPodAffinityTerm" => &[("weight", &[Within(1, 100)])],
        "Probe" => &[
            ("initialDelaySeconds", &[COUNT]),
            ("timeoutSeconds", &[COUNT]),
            ("periodSeconds", &[COUNT]),
            ("successThreshold", &[COUNT]),
            ("failureThreshold", &[COUNT]),
            ("terminationGracePeriodSeconds", &[Within(1, i64::MAX)]),
        ],
        "RBDVolumeSource" => &[("monitors", &[Required]), ("image", &[Required])],
        "SeccompProfile" => &[("localhostProfile", &[InnerPath])],
        "SecretVolumeSource" => &[("secretName", &[Required]), ("defaultMode", &[MODE])],
        "SecurityContext" => &[("runAsUser", &[ID]), ("runAsGroup", &[ID])],
        "ServiceAccountTokenProjection" => {
            &[("path", &[Required, InnerPath]), ("expirationSeconds", &[Within(600, 1 << 32)])]
        }
        "Sysctl" => &[("name", &[Required, Sysctl])],
        "Toleration" => &[("key", &[LabelKey])],
        "TopologySpreadConstraint" => &[
            ("maxSkew", &[Within(1, MOST)]),
            ("minDomains", &[Within(1, MOST)]),
            ("topologyKey", &[Required]),
            ("matchLabelKeys", &[LabelKey]),
        ],
        "TypedLocalObjectReference" | "TypedObjectReference" => {
            &[("name", &[Required]), ("kind", &[Required]), ("apiGroup", &[Subdomain])]
        }
        "VolumeDevice" => &[("devicePath", &[Required, NoBacksteps])],
        "VolumeMount" => &[("mountPath", &[Required]), ("subPath", &[InnerPath]), ("subPathExpr", &[InnerPath])],
        "WindowsSecurityContextOptions" => &[("gmsaCredentialSpecName", &[Subdomain])],
        _ => &[],
    }
}

pub(super) fn check(name: &str, owner: &Node, report: &mut Report<'_>) {
    for (field, value) in
        owner.entries().filter(|(field, value)| value.as_str() == Some("") && NEVER_EMPTY.contains(&field.as_str()))
    {
        report.at(&value.origin, format!("`{field}` may not be empty"), "give it a value, or remove it");
    }
    for (field, demands) in demands(name) {
        let value = &owner[field];
        let is_unset = value.is_blank();
        if is_unset && matches!(demands.first(), Some(Required)) {
            report.at(
                value.origin.or(&owner.origin),
                format!("`{field}` is required, and may not be empty"),
                "give it a value",
            );
        }
        let values = if value.is_list() || is_unset { value.items() } else { std::slice::from_ref(value) };
        for (value, must) in values.iter().flat_map(|value| demands.iter().map(move |must| (value, must))) {
            // A later step may fill a placeholder in.
            if !must.holds(value) && !has_placeholder(value.text()) {
                report.at(&value.origin, format!("Kubernetes refuses this value of `{field}`"), must.help());
            }
        }
    }
}

fn is_port_name(text: &str) -> bool {
    is_dns_label(text) && text.len() <= 15 && !text.contains("--") && text.contains(|c: char| c.is_ascii_lowercase())
}

impl Must {
    fn holds(self, value: &Node) -> bool {
        let text = value.text();
        let only = |others: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || others.contains(c));
        let has_backstep = || text.split('/').any(|part| part == "..");
        match (self, &value.value) {
            (Within(least, most), Value::Int(number)) => (least..=most).contains(number),
            (Port, Value::Int(_)) => PORT_NUMBER.holds(value),
            (Required | Within(..), _) => true,
            (OneOf(choices), _) => choices.contains(&text),
            (Label, _) => is_dns_label(text),
            (Subdomain, _) => is_dns_subdomain(text),
            (LabelKey, _) => is_label_key(text),
            (DataKey, _) => only("-._") && text.len() <= 253 && text != "." && !text.starts_with(".."),
            (PortName | Port, _) => is_port_name(text),
            (HeaderName, _) => only("-"),
            // Go takes leading zeros.
            (Ip, _) => {
                text.parse::<IpAddr>().is_ok() || text.split('.').map(|part| part.parse::<u8>().is_ok()).eq([true; 4])
            }
            (SearchDomain, _) => {
                text == "." || is_dns_subdomain(&text.strip_suffix('.').unwrap_or(text).replace('_', "a"))
            }
            (Sysctl, _) => text.split(['.', '/']).all(|part| is_dns_subdomain(&part.replace('_', "-"))),
            (AbsolutePath, _) => text.starts_with('/'),
            (NoBacksteps, _) => !has_backstep(),
            (InnerPath, _) => !text.starts_with('/') && !has_backstep(),
            (Trimmed, _) => text.trim() == text,
            (VariablePrefix, _) => text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'='),
        }
    }

    fn help(self) -> String {
        match self {
            Within(0, 0o777) => "write a mode from 0 to 0777; in decimal that is 511",
            Within(least, most) if most >= MOST => {
                return format!("write a whole number, at least {least} and under 2^31");
            }
            Within(least, most) => return format!("write a whole number from {least} to {most}"),
            OneOf(choices) => return format!("write {}", one_of(choices.iter().copied())),
            Required => "give it a value",
            Label => LABEL_NAME,
            Subdomain | SearchDomain => OBJECT_NAME,
            LabelKey => LABEL_KEY,
            DataKey => "use letters, digits, `-`, `_` and `.`",
            PortName => "use at most 15 lower-case letters, digits and single dashes, with one letter at least",
            Port => "write a number from 1 to 65535 without quotes, or the name of a port",
            HeaderName => "use letters, digits and `-`",
            Ip => "write an IP address, such as 10.0.0.2",
            Sysctl => "write it like `net.core.somaxconn`",
            AbsolutePath => "start the path with `/`",
            NoBacksteps => "write the path without `..`",
            InnerPath => "write a relative path without `..`",
            Trimmed => "remove the white space around it",
            VariablePrefix => "use printable ASCII without `=`",
        }
        .to_owned()
    }
}
