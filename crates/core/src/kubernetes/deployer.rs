//! Which tool deployed an object, going by the marks that it leaves.

use crate::yaml::Node;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deployer {
    #[default]
    Helm,
    Flux,
    ArgoCd,
    /// A tool that leaves no mark, such as kubectl, Terraform or this one.
    Other,
}

/// The label that names the Kustomization which has applied an object.
pub const FLUX_KUSTOMIZATION: &str = "kustomize.toolkit.fluxcd.io/name";

/// The labels and annotations by which Argo CD and Flux find their objects again.
const TRACKING_KEYS: [(Deployer, &str); 4] = [
    (Deployer::Flux, FLUX_KUSTOMIZATION),
    (Deployer::Flux, "helm.toolkit.fluxcd.io/name"),
    (Deployer::ArgoCd, "argocd.argoproj.io/tracking-id"),
    (Deployer::ArgoCd, "argocd.argoproj.io/instance"),
];

impl Deployer {
    /// Argo CD and Flux come first, since what they render from a chart has Helm's marks too.
    pub fn of(object: &Node) -> Self {
        let (labels, annotations) = (object.metadata().labels(), object.metadata().annotations());
        let has = |key: &str| !labels[key].text().is_empty() || !annotations[key].text().is_empty();
        if let Some((deployer, _)) = TRACKING_KEYS.iter().find(|(_, key)| has(key)) {
            *deployer
        } else if has("meta.helm.sh/release-name") || labels["app.kubernetes.io/managed-by"].text() == "Helm" {
            Self::Helm
        } else {
            Self::Other
        }
    }

    /// The keys that mark its objects. There are none for a tool that acts only when someone runs it.
    pub fn tracking_keys(self) -> impl Iterator<Item = &'static str> {
        TRACKING_KEYS.iter().filter(move |(deployer, _)| *deployer == self).map(|(_, key)| *key)
    }
}

impl std::fmt::Display for Deployer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Helm => "Helm",
            Self::Flux => "Flux",
            Self::ArgoCd => "Argo CD",
            Self::Other => "another tool",
        })
    }
}
