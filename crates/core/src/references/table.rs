//! Each place where an object can be named.

use crate::api::key as ours;
use crate::arc::{self, key};
use crate::kubernetes::Kind;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The controller reaches GitHub with it, also to remove a runner or a set. Without it a deletion hangs.
    Connection,
    /// It gives the controller its rights beside the runners.
    Manager,
    /// A pod runs as it, mounts it or reads it.
    Pod,
}

impl Purpose {
    pub fn rows(self) -> impl Iterator<Item = &'static Reference> {
        TABLE.iter().filter(move |row| row.purpose == self)
    }
}

pub struct Reference {
    pub kind: Kind<'static>,
    pub purpose: Purpose,
    /// From the holder's [section](Holder::section) for the purpose. `*` is each item of a list.
    pub path: &'static [&'static str],
    /// A field of the section that makes this the name of something outside the cluster.
    pub unless: Option<&'static str>,
}

const fn row(kind: Kind<'static>, purpose: Purpose, path: &'static [&'static str]) -> Reference {
    Reference { kind, purpose, path, unless: None }
}

const fn connection(kind: Kind<'static>, path: &'static [&'static str]) -> Reference {
    row(kind, Purpose::Connection, path)
}

const fn pod(kind: Kind<'static>, path: &'static [&'static str]) -> Reference {
    row(kind, Purpose::Pod, path)
}

const CLAIM: Kind<'_> = Kind::new("resource.k8s.io/v1", "ResourceClaim");
const CLAIM_TEMPLATE: Kind<'_> = Kind::new("resource.k8s.io/v1", "ResourceClaimTemplate");

pub const TABLE: &[Reference] = &[
    Reference { unless: Some("vaultConfig"), ..connection(Kind::SECRET, &["githubConfigSecret"]) },
    connection(Kind::SECRET, &["proxy", "http", "credentialSecretRef"]),
    connection(Kind::SECRET, &["proxy", "https", "credentialSecretRef"]),
    connection(Kind::SECRET, &["vaultConfig", "proxy", "http", "credentialSecretRef"]),
    connection(Kind::SECRET, &["vaultConfig", "proxy", "https", "credentialSecretRef"]),
    connection(Kind::CONFIG_MAP, &["githubServerTLS", "certificateFrom", "configMapKeyRef", "name"]),
    row(Kind::ROLE, Purpose::Manager, &[ours::MANAGER_ROLE]),
    row(Kind::BINDING, Purpose::Manager, &[ours::MANAGER_ROLE]),
    // A set that was taken over from the chart may keep these annotations, and no longer needs what they name.
    Reference { unless: Some(ours::MANAGER_ROLE), ..row(Kind::ROLE, Purpose::Manager, &[key::CLEANUP_MANAGER_ROLE]) },
    Reference {
        unless: Some(ours::MANAGER_ROLE),
        ..row(Kind::BINDING, Purpose::Manager, &[key::CLEANUP_MANAGER_BINDING])
    },
    pod(Kind::ACCOUNT, &["serviceAccountName"]),
    pod(Kind::SECRET, &["imagePullSecrets", "*", "name"]),
    pod(Kind::SECRET, &["containers", "*", "env", "*", "valueFrom", "secretKeyRef", "name"]),
    pod(Kind::SECRET, &["containers", "*", "envFrom", "*", "secretRef", "name"]),
    pod(Kind::SECRET, &["initContainers", "*", "env", "*", "valueFrom", "secretKeyRef", "name"]),
    pod(Kind::SECRET, &["initContainers", "*", "envFrom", "*", "secretRef", "name"]),
    pod(Kind::SECRET, &["volumes", "*", "secret", "secretName"]),
    pod(Kind::SECRET, &["volumes", "*", "projected", "sources", "*", "secret", "name"]),
    pod(Kind::SECRET, &["volumes", "*", "azureFile", "secretName"]),
    pod(Kind::SECRET, &["volumes", "*", "csi", "nodePublishSecretRef", "name"]),
    pod(Kind::SECRET, &["volumes", "*", "cephfs", "secretRef", "name"]),
    pod(Kind::SECRET, &["volumes", "*", "cinder", "secretRef", "name"]),
    pod(Kind::SECRET, &["volumes", "*", "flexVolume", "secretRef", "name"]),
    pod(Kind::SECRET, &["volumes", "*", "iscsi", "secretRef", "name"]),
    pod(Kind::SECRET, &["volumes", "*", "rbd", "secretRef", "name"]),
    pod(Kind::SECRET, &["volumes", "*", "scaleIO", "secretRef", "name"]),
    pod(Kind::SECRET, &["volumes", "*", "storageos", "secretRef", "name"]),
    pod(Kind::CONFIG_MAP, &["containers", "*", "env", "*", "valueFrom", "configMapKeyRef", "name"]),
    pod(Kind::CONFIG_MAP, &["containers", "*", "envFrom", "*", "configMapRef", "name"]),
    pod(Kind::CONFIG_MAP, &["initContainers", "*", "env", "*", "valueFrom", "configMapKeyRef", "name"]),
    pod(Kind::CONFIG_MAP, &["initContainers", "*", "envFrom", "*", "configMapRef", "name"]),
    pod(Kind::CONFIG_MAP, &["volumes", "*", "configMap", "name"]),
    pod(Kind::CONFIG_MAP, &["volumes", "*", "projected", "sources", "*", "configMap", "name"]),
    pod(Kind::VOLUME_CLAIM, &["volumes", "*", "persistentVolumeClaim", "claimName"]),
    pod(CLAIM, &["resourceClaims", "*", "resourceClaimName"]),
    pod(CLAIM_TEMPLATE, &["resourceClaims", "*", "resourceClaimTemplateName"]),
];

/// The cluster-wide objects that a pod names. No fleet makes or guards one, but kustomize may rename it.
pub const CLASSES: &[Reference] = &[
    pod(Kind::new("scheduling.k8s.io/v1", "PriorityClass"), &["priorityClassName"]),
    pod(Kind::new("node.k8s.io/v1", "RuntimeClass"), &["runtimeClassName"]),
    pod(
        Kind::new("storage.k8s.io/v1", "StorageClass"),
        &["volumes", "*", "ephemeral", "volumeClaimTemplate", "spec", "storageClassName"],
    ),
];

impl Reference {
    /// The names that stand at this place in `section`.
    pub fn names<'a>(&self, section: &'a Node) -> Vec<&'a Node> {
        let mut names = Vec::new();
        self.each_name(section, |name, _| names.push(name));
        names
    }

    /// Visits each of them, with the map that it stands in.
    pub fn each_name<'a>(&self, section: &'a Node, mut visit: impl FnMut(&'a Node, &'a Node)) {
        if let Some((key, path)) = self.path.split_last()
            && !self.unless.is_some_and(|field| section.has(field))
        {
            section.each_at(path, &mut |holder| {
                if holder[key].stated().is_some() {
                    visit(&holder[key], holder);
                }
            });
        }
    }
}

/// A kind of object that names others.
pub struct Holder {
    pub kind: Kind<'static>,
    connection: Option<&'static [&'static str]>,
    pod: &'static [&'static str],
}

const TEMPLATE: &[&str] = &["spec", "template", "spec"];

impl Holder {
    pub const SET: Self = Self { kind: arc::SET, connection: Some(&["spec"]), pod: TEMPLATE };
    pub const EPHEMERAL_SET: Self = Self {
        kind: arc::EPHEMERAL_SET,
        connection: Some(&["spec", "ephemeralRunnerSpec"]),
        pod: &["spec", "ephemeralRunnerSpec", "spec"],
    };
    pub const RUNNER: Self = Self { kind: arc::RUNNER, connection: Some(&["spec"]), pod: &["spec", "spec"] };

    /// The part of such an object that holds the references of one purpose, if it has those.
    pub fn section(&self, purpose: Purpose) -> Option<&'static [&'static str]> {
        match purpose {
            Purpose::Connection => self.connection,
            Purpose::Manager => (self.kind == arc::SET).then_some(&["metadata", "annotations"]),
            Purpose::Pod => Some(self.pod),
        }
    }
}

pub const HOLDERS: [Holder; 5] = [
    Holder::SET,
    Holder::EPHEMERAL_SET,
    Holder::RUNNER,
    Holder { kind: arc::LISTENER, connection: Some(&["spec"]), pod: TEMPLATE },
    Holder { kind: Kind::DEPLOYMENT, connection: None, pod: TEMPLATE },
];
