//! The types that many fleets never reach, each compiled when one does. Deriving them all would double a small render.
//!
//! Only speed depends on this list: a type that is not in it is compiled with whatever holds it.

use std::borrow::Cow;

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::apis::meta::v1 as meta;
use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::{api, arc};

pub(super) type Derive = fn(&mut SchemaGenerator) -> Schema;
type Name = fn() -> Cow<'static, str>;

macro_rules! deferred {
    ($($module:ident: $($name:ident)*;)*) => {
        pub(super) const DEFERRED: &[(Name, Derive)] =
            &[$($(($module::$name::schema_name, SchemaGenerator::subschema_for::<$module::$name>)),*),*];
    };
}

deferred! {
    api: Account Agent ContainerDefaults Controller Environment Job Lifecycle Listener ResourceMeta Role RunnerTeam
        Schedule Secret Team;
    arc: KeyVault ListenerConfig ListenerMetrics Proxy ServerTls;
    meta: ManagedFieldsEntry OwnerReference;
    // Of a pod.
    core: Affinity EphemeralContainer HostAlias PodDNSConfig PodOS PodReadinessGate PodResourceClaim PodSchedulingGate
        PodSchedulingGroup PodSecurityContext Toleration TopologySpreadConstraint EvictionResponder;
    // Of a container.
    core: AppArmorProfile Capabilities ContainerPort ContainerResizePolicy ContainerRestartRule EnvFromSource
        EnvVarSource GRPCAction HTTPGetAction Lifecycle ResourceClaim SELinuxOptions SeccompProfile TCPSocketAction
        VolumeDevice WindowsSecurityContextOptions;
    // Of a volume.
    core: AWSElasticBlockStoreVolumeSource AzureDiskVolumeSource AzureFileVolumeSource CSIVolumeSource
        CephFSVolumeSource CinderVolumeSource ConfigMapVolumeSource DownwardAPIVolumeSource EphemeralVolumeSource
        FCVolumeSource FlexVolumeSource FlockerVolumeSource GCEPersistentDiskVolumeSource GitRepoVolumeSource
        GlusterfsVolumeSource HostPathVolumeSource ISCSIVolumeSource ImageVolumeSource NFSVolumeSource
        PersistentVolumeClaimSpec PersistentVolumeClaimVolumeSource PhotonPersistentDiskVolumeSource
        PortworxVolumeSource ProjectedVolumeSource QuobyteVolumeSource RBDVolumeSource ScaleIOVolumeSource
        SecretVolumeSource StorageOSVolumeSource VsphereVirtualDiskVolumeSource;
}
