//! The kustomization that pins ARC's CRDs. They stay upstream's; only the pin is ours.

use super::Stage;
use crate::api::key;
use crate::arc::{self, REPOSITORY, Version};
use crate::resolve::Fleet;
use crate::yaml::{Node, node};

const TAG_PREFIX: &str = "gha-runner-scale-set-";

pub fn crd_kustomization(fleet: &Fleet) -> Node {
    let directory = format!(
        "https://raw.githubusercontent.com/{REPOSITORY}/{TAG_PREFIX}{}/charts/gha-runner-scale-set-controller/crds",
        fleet.version
    );
    let files = arc::RESOURCES.iter().map(|resource| format!("{directory}/{}_{resource}.yaml", arc::GROUP));
    let labels = fleet.written().labels();
    node!({
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": (files.collect::<Node>()),
        "labels": ((!labels.is_empty()).then(|| node!([{"pairs": labels}]))),
        // Each CRD is too big for a client-side apply, and pruning one would delete every set.
        "commonAnnotations": {
            (key::SYNC_WAVE): (Stage::Namespaces.wave(fleet)),
            (key::SYNC_OPTIONS): "ServerSideApply=true,Prune=false,Delete=false",
            (key::FLUX_PRUNE): "disabled",
        },
    })
}

/// Each resource of a kustomization that names a release of ARC, and that release.
pub fn pinned_crd_versions(kustomization: &Node) -> impl Iterator<Item = (&Node, Version)> {
    kustomization["resources"].items().iter().filter(|url| url.text().contains(REPOSITORY)).filter_map(|url| {
        let mut tags = url.text().split(['/', '=', '&']).filter_map(|part| part.strip_prefix(TAG_PREFIX));
        Some((url, tags.find_map(Version::parse)?))
    })
}
