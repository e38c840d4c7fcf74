//! Kinds of object, and what tells one object from another.

mod deployer;
mod image;

use std::fmt;

pub use deployer::{Deployer, FLUX_KUSTOMIZATION};
pub use image::Image;
use smol_str::SmolStr;

use crate::yaml::{self, Node};

pub const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
/// The label with which every namespace states its name.
pub const NAMESPACE_LABEL: &str = "kubernetes.io/metadata.name";
pub const OS_LABEL: &str = "kubernetes.io/os";
/// The fields of security contexts that Windows does not have.
pub const LINUX_ONLY: [&str; 16] = [
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "procMount",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxChangePolicy",
    "seLinuxOptions",
    "seccompProfile",
    "supplementalGroups",
    "supplementalGroupsPolicy",
    "sysctls",
];
/// The label with which a namespace enforces a level of Pod Security.
pub const ENFORCED_LEVEL: &str = "pod-security.kubernetes.io/enforce";
/// Annotations by which an account gets an identity at a cloud.
pub const CLOUD_IDENTITIES: [&str; 3] =
    ["eks.amazonaws.com/role-arn", "iam.gke.io/gcp-service-account", "azure.workload.identity/client-id"];
const RBAC: &str = "rbac.authorization.k8s.io/v1";
const ADMISSION: &str = "admissionregistration.k8s.io/v1";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind<'a> {
    pub api_version: &'a str,
    pub name: &'a str,
}

impl<'a> Kind<'a> {
    pub const ACCOUNT: Self = Self::new("v1", "ServiceAccount");
    pub const BINDING: Self = Self::new(RBAC, "RoleBinding");
    pub const CLUSTER_BINDING: Self = Self::new(RBAC, "ClusterRoleBinding");
    pub const CLUSTER_ROLE: Self = Self::new(RBAC, "ClusterRole");
    pub const CONFIG_MAP: Self = Self::new("v1", "ConfigMap");
    pub const CRD: Self = Self::new("apiextensions.k8s.io/v1", "CustomResourceDefinition");
    pub const CRON_JOB: Self = Self::new("batch/v1", "CronJob");
    pub const DEPLOYMENT: Self = Self::new("apps/v1", "Deployment");
    pub const LIMIT_RANGE: Self = Self::new("v1", "LimitRange");
    pub const NAMESPACE: Self = Self::new("v1", "Namespace");
    pub const POD: Self = Self::new("v1", "Pod");
    pub const POLICY: Self = Self::new(ADMISSION, "ValidatingAdmissionPolicy");
    pub const POLICY_BINDING: Self = Self::new(ADMISSION, "ValidatingAdmissionPolicyBinding");
    pub const QUOTA: Self = Self::new("v1", "ResourceQuota");
    pub const ROLE: Self = Self::new(RBAC, "Role");
    pub const SECRET: Self = Self::new("v1", "Secret");
    pub const VOLUME_CLAIM: Self = Self::new("v1", "PersistentVolumeClaim");

    pub const fn new(api_version: &'a str, name: &'a str) -> Self {
        Self { api_version, name }
    }

    pub fn of(manifest: &'a Node) -> Self {
        Self::new(manifest.api_version().text(), manifest.kind().text())
    }

    /// Empty for the core group.
    pub fn group(self) -> &'a str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// Whether it is known to have no namespace: Kubernetes' own kinds, and those that usually stand beside runners.
    pub fn is_cluster_wide(self) -> bool {
        match (self.group(), self.name) {
            ("", "Namespace" | "Node" | "PersistentVolume")
            | ("networking.k8s.io", "IngressClass" | "IPAddress" | "ServiceCIDR")
            | ("resource.k8s.io", "DeviceClass" | "ResourceSlice")
            | ("gateway.networking.k8s.io", "GatewayClass")
            | ("cilium.io", "CiliumClusterwideNetworkPolicy")
            | (
                "karpenter.sh" | "karpenter.k8s.aws" | "node.k8s.io" | "scheduling.k8s.io",
                "NodePool" | "NodeClaim" | "EC2NodeClass" | "RuntimeClass" | "PriorityClass",
            )
            | (
                "admissionregistration.k8s.io"
                | "apiextensions.k8s.io"
                | "apiregistration.k8s.io"
                | "flowcontrol.apiserver.k8s.io",
                _,
            )
            | ("certificates.k8s.io", "CertificateSigningRequest" | "ClusterTrustBundle") => true,
            ("storage.k8s.io", name) => name != "CSIStorageCapacity",
            (RBAC_GROUP | "external-secrets.io" | "cert-manager.io" | "kyverno.io", name) => {
                name.starts_with("Cluster")
            }
            _ => false,
        }
    }

    pub fn group_kind(self) -> GroupKind {
        GroupKind { group: self.group().into(), name: self.name.into() }
    }

    pub fn id(self, namespace: &str, name: &str) -> ObjectId {
        ObjectId { namespace: namespace.into(), kind: self.name.into(), name: name.into(), group: self.group().into() }
    }
}

/// A kind in any version. Its name alone is not enough: other groups have a `Role` or a `NetworkPolicy` too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupKind {
    pub group: SmolStr,
    pub name: SmolStr,
}

/// What tells one object from another in a cluster.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    /// Empty for an object that has none.
    pub namespace: SmolStr,
    pub kind: SmolStr,
    pub name: SmolStr,
    pub group: SmolStr,
}

impl ObjectId {
    pub fn of(manifest: &Node) -> Self {
        let metadata = &manifest["metadata"];
        Kind::of(manifest).id(metadata["namespace"].text(), metadata["name"].text())
    }

    pub fn is(&self, kind: Kind<'_>) -> bool {
        self.kind == kind.name && self.group == kind.group()
    }

    /// Whether it gives a role to someone.
    pub fn is_binding(&self) -> bool {
        self.is(Kind::BINDING) || self.is(Kind::CLUSTER_BINDING)
    }

    pub fn group_kind(&self) -> GroupKind {
        GroupKind { group: self.group.clone(), name: self.kind.clone() }
    }

    /// The places for the object in a folder of manifests, best first. Another object may have the first: one of another
    /// group, or with capitals in its name.
    pub fn file_names(&self) -> impl Iterator<Item = String> + use<> {
        /// File systems take 255 bytes.
        const LONGEST: usize = 240;
        // RBAC names may hold what Windows refuses in a file's, and no part may lead out of the folder.
        let safe = |text: &str, marks: &str| -> String {
            let is_safe = |c: char| c.is_ascii_alphanumeric() || marks.contains(c);
            text.chars().map(|c| if is_safe(c) { c.to_string() } else { format!("%{:02X}", u32::from(c)) }).collect()
        };
        let directory = if self.namespace.is_empty() { "_cluster".to_owned() } else { safe(&self.namespace, "-") };
        let mut stem = format!("{}_{}", safe(&self.kind.to_lowercase(), ""), safe(&self.name, "-._"));
        if stem.len() > LONGEST {
            stem = format!("{}-{}", &stem[..LONGEST - 11], yaml::digest(&stem.as_str().into(), 10));
        }
        (0..).map(move |taken| format!("{directory}/{stem}{}.yaml", "_".repeat(taken)))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

/// Where an object that runs pods has their `metadata` and `spec`.
pub fn pod_template_of(id: &ObjectId) -> Option<&'static [&'static str]> {
    match (id.group.as_str(), id.kind.as_str()) {
        ("", "Pod") => Some(&[]),
        ("", "ReplicationController")
        | ("apps", "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet")
        | ("batch", "Job") => Some(&["spec", "template"]),
        ("batch", "CronJob") => Some(&["spec", "jobTemplate", "spec", "template"]),
        _ => None,
    }
}

/// `nvidia.com/gpu`, `gpu.intel.com/i915`, `nvidia.com/mig-1g.5gb`.
pub fn is_gpu(resource: &str) -> bool {
    resource.contains('/') && (resource.contains("gpu") || resource.contains("/mig-"))
}

/// `name` without the hash that a generator of kustomize's adds, if it ends in one.
pub fn without_hash(name: &str) -> &str {
    let is_hash = |end: &str| end.len() == 10 && end.chars().all(|c| "2456789bcdfghkmt".contains(c));
    name.rsplit_once('-').filter(|(_, end)| is_hash(end)).map_or(name, |(start, _)| start)
}
