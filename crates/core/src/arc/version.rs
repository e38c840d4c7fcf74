//! ARC's versions, and what each one brought.

use std::fmt;

use crate::kubernetes::Image;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32, pub u32, pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    /// The controller copies a set's labels to what it makes.
    LabelPropagation,
    ExcludeLabelPrefixFlag,
    ClientRateFlags,
    RunnerConcurrencyFlag,
    UpdateStrategyFlag,
    /// The chart passes `--runner-max-concurrent-reconciles` unasked.
    DefaultConcurrency,
    ListenerMetrics,
    LeaderElectionEvents,
    /// `init-dind-externals` copies without `-v`.
    QuietExternalsCopy,
    KeyVault,
    /// A GitHub App's id may be its client id.
    ClientId,
    NativeDindSidecar,
    /// A listener falls back on metrics of its own.
    DefaultListenerMetrics,
    /// The version label has to match by major and minor only.
    MinorVersionMatch,
    NoVolumeMode,
    /// The listener's name hashes the group and URL as well as the namespace.
    ListenerNamedByGroup,
    ScaleSetLabels,
    MetadataFields,
    /// The listener has the node selector `kubernetes.io/os: linux`.
    LinuxListener,
    DiagnosticFlags,
    /// A set has one ephemeral set, named as itself and changed in place, with a finalizer of its own.
    OneEphemeralSet,
    ListenerConfig,
    /// One flag for each kind that the controller reconciles.
    ConcurrencyFlags,
    /// The controller's pod gets 35 s to stop, and the chart has a value for that.
    LongGracePeriod,
    /// The controller patches its listeners' pods.
    ListenerPodPatches,
    /// The controller chart reads `topologySpreadConstraints`.
    ChartTopology,
    /// The runner chart reads `labels`, `annotations` and `resourceMeta`, and both read `namespaceOverride`.
    ChartMetadata,
    /// The runner chart reads `kubernetesModeAdditionalRoleRules`.
    ChartRoleRules,
}

/// From one version on, and perhaps only before another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Versions {
    pub since: Version,
    /// The first version without it.
    pub until: Option<Version>,
}

impl Versions {
    pub const ALL: Self = Self::since(Version::OLDEST);

    pub const fn since(since: Version) -> Self {
        Self { since, until: None }
    }

    pub fn contains(self, version: Version) -> bool {
        version >= self.since && self.until.is_none_or(|until| version < until)
    }
}

/// `0.10.0 or later`, or `0.10.0 to 0.14.2`.
impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.until.and_then(|until| Version::RELEASED.iter().rfind(|released| **released < until)) {
            Some(last) => write!(f, "{} to {last}", self.since),
            None => write!(f, "{} or later", self.since),
        }
    }
}

impl Feature {
    pub const fn versions(self) -> Versions {
        let until = match self {
            Self::UpdateStrategyFlag | Self::RunnerConcurrencyFlag => Some(Version(0, 15, 0)),
            _ => None,
        };
        Versions { since: self.since(), until }
    }

    const fn since(self) -> Version {
        match self {
            Self::UpdateStrategyFlag => Version::OLDEST,
            Self::ChartTopology => Version(0, 9, 1),
            Self::LabelPropagation => Version(0, 9, 2),
            Self::ExcludeLabelPrefixFlag => Version(0, 9, 3),
            Self::ClientRateFlags | Self::RunnerConcurrencyFlag => Version(0, 10, 0),
            Self::DefaultConcurrency => Version(0, 10, 1),
            Self::ListenerMetrics | Self::LeaderElectionEvents | Self::QuietExternalsCopy | Self::ChartMetadata => {
                Version(0, 11, 0)
            }
            Self::KeyVault
            | Self::ClientId
            | Self::NativeDindSidecar
            | Self::DefaultListenerMetrics
            | Self::MinorVersionMatch => Version(0, 12, 0),
            Self::NoVolumeMode => Version(0, 13, 0),
            Self::ListenerNamedByGroup | Self::ChartRoleRules => Version(0, 13, 1),
            Self::ScaleSetLabels | Self::MetadataFields | Self::LinuxListener => Version(0, 14, 0),
            Self::DiagnosticFlags => Version(0, 14, 2),
            Self::OneEphemeralSet
            | Self::ListenerConfig
            | Self::ConcurrencyFlags
            | Self::LongGracePeriod
            | Self::ListenerPodPatches => Version(0, 15, 0),
        }
    }
}

/// Pod fields that the CRD has only in some versions; any other drops them without a word.
///
/// `*` is any entry, and `containers` stands for init containers too.
pub const POD_FIELDS: &[(Versions, &[&str])] = &[
    (
        Versions::since(Version(0, 11, 0)),
        &[
            "containers.*.lifecycle.*.sleep",
            "containers.*.resources.claims.*.request",
            "containers.*.securityContext.appArmorProfile",
            "containers.*.volumeMounts.*.recursiveReadOnly",
            "pod.affinity.*.*.*.matchLabelKeys",
            "pod.affinity.*.*.*.mismatchLabelKeys",
            "pod.affinity.*.*.*.podAffinityTerm.matchLabelKeys",
            "pod.affinity.*.*.*.podAffinityTerm.mismatchLabelKeys",
            "pod.resourceClaims.*.resourceClaimName",
            "pod.resourceClaims.*.resourceClaimTemplateName",
            "pod.resources",
            "pod.securityContext.appArmorProfile",
            "pod.securityContext.seLinuxChangePolicy",
            "pod.securityContext.supplementalGroupsPolicy",
            "volumes.*.ephemeral.volumeClaimTemplate.spec.volumeAttributesClassName",
            "volumes.*.image",
            "volumes.*.projected.sources.*.clusterTrustBundle",
        ],
    ),
    (
        Versions::since(Version(0, 13, 0)),
        &[
            "containers.*.env.*.valueFrom.fileKeyRef",
            "containers.*.lifecycle.stopSignal",
            "containers.*.restartPolicyRules",
            "pod.hostnameOverride",
            "volumes.*.projected.sources.*.podCertificate",
        ],
    ),
    (Versions::since(Version(0, 14, 0)), &["volumes.*.projected.sources.*.podCertificate.userAnnotations"]),
    (Versions { since: Version(0, 14, 0), until: Some(Version(0, 15, 0)) }, &["pod.workloadRef"]),
    (
        Versions::since(Version(0, 15, 0)),
        &[
            "containers.*.*.grpc.mode",
            "containers.*.*.httpGet.protocol",
            "containers.*.lifecycle.*.httpGet.protocol",
            "containers.*.volumeMounts.*.bindMountOptions",
            "pod.evictionResponders",
            "pod.schedulingGroup",
            "volumes.*.*.defaultUser",
            "volumes.*.*.items.*.user",
            "volumes.*.emptyDir.mode",
            "volumes.*.projected.sources.*.*.items.*.user",
            "volumes.*.projected.sources.*.*.user",
        ],
    ),
];

impl Version {
    pub const OLDEST: Self = Self(0, 9, 0);
    pub const NEWEST: Self = Self::RELEASED[Self::RELEASED.len() - 1];
    /// The last of each minor version.
    pub const RELEASED: &[Self] = &[
        Self(0, 9, 3),
        Self(0, 10, 1),
        Self(0, 11, 0),
        Self(0, 12, 1),
        Self(0, 13, 1),
        Self(0, 14, 2),
        Self(0, 15, 1),
    ];

    /// `X.Y.Z`, with or without a leading `v`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.strip_prefix('v').unwrap_or(text).split('.');
        let mut number = || parts.next().filter(|part| !part.starts_with('+'))?.parse().ok();
        let version = Self(number()?, number()?, number()?);
        parts.next().is_none().then_some(version)
    }

    /// The version that an image's tag names, as `0.14.2` and `v0.14.2-patched` do.
    pub fn of_image(image: &str) -> Option<Self> {
        Self::parse(Image::new(image).tag?.split(['-', '_']).next()?)
    }

    pub fn has(self, feature: Feature) -> bool {
        feature.versions().contains(self)
    }

    /// The characters that a runner pod's name has after its set's, before its own five random ones.
    pub fn runner_name_infix(self) -> usize {
        if self.has(Feature::OneEphemeralSet) { "-runner-".len() } else { "-xxxxx-runner-".len() }
    }

    /// Whether a controller of this version cannot take over what one of version `old` has made for a set.
    pub fn cannot_follow(self, old: Self) -> bool {
        old.has(Feature::OneEphemeralSet) && !self.has(Feature::OneEphemeralSet)
    }

    /// Whether a controller of this version looks after a set with this version label. It deletes any other, if it may.
    pub fn spares(self, label: &str) -> bool {
        let major_and_minor = format!("{}.{}", self.0, self.1);
        let same_minor =
            label.strip_prefix(&major_and_minor).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        label == self.to_string() || self.has(Feature::MinorVersionMatch) && same_minor
    }

    /// The same for the sets of a version.
    pub fn spares_those_of(self, other: Self) -> bool {
        self.spares(&other.to_string())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn patch_versions_match_only_from_0_12() {
        assert!(Version(0, 12, 0).spares("0.12.1"));
        assert!(Version(0, 10, 1).spares("0.10.1"));
        assert!(!Version(0, 10, 1).spares("0.10.0"));
        for label in ["0.13.1", "0.140.0", "v0.14.2", ""] {
            assert!(!Version(0, 14, 2).spares(label), "{label}");
        }
    }

    #[test]
    fn a_registry_port_is_no_tag() {
        assert_eq!(Version::of_image("registry:5000/arc"), None);
        assert_eq!(Version::of_image("registry:5000/arc:v0.13.1-fips@sha256:00"), Some(Version(0, 13, 1)));
    }
}
