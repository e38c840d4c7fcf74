//! How to recognize ARC's controller, and its container, in a manifest or a live object.

use super::{LISTENER_IMAGE_VARIABLE, Version, key};
use crate::kubernetes::Kind;
use crate::view::{ContainerFields, PodFields, PodTemplate};
use crate::yaml::Node;

/// Without this flag the same program is legacy ARC's controller.
const SCALE_SET_FLAG: &str = "auto-scaling-runner-set-only";
const CONTAINER: &str = "manager";

/// Whether `object` is a Deployment of the controller: the chart's, ours, or one that was written by hand.
pub fn is_controller(object: &Node) -> bool {
    if Kind::of(object) != Kind::DEPLOYMENT {
        return false;
    }
    let pod = ControllerPod::of_deployment(object);
    let has_label = object.metadata().label(key::PART_OF) == key::CONTROLLER_PART;
    pod.flag(SCALE_SET_FLAG).next().is_some() || has_label && pod.container.name().text() == CONTAINER
}

/// The pod of a controller, or the template for it.
#[derive(Clone, Copy)]
pub struct ControllerPod<'a> {
    spec: PodFields<'a>,
    /// The one that runs the controller. A mesh may have put its own first.
    pub container: ContainerFields<'a>,
}

impl<'a> ControllerPod<'a> {
    pub fn of(spec: PodFields<'a>) -> Self {
        let containers = spec.containers();
        let has_flag = |container: &&Node| values_of(ContainerFields(container), SCALE_SET_FLAG).next().is_some();
        let container = containers.items().iter().find(has_flag).or(containers.named(CONTAINER));
        Self { spec, container: ContainerFields(container.or(containers.items().first()).unwrap_or(Node::ABSENT)) }
    }

    pub fn of_deployment(deployment: &'a Node) -> Self {
        Self::of(PodTemplate::of(deployment).spec())
    }

    /// Each value that the flag `name` is given. A flag without one gives an empty text.
    pub fn flag(self, name: &'a str) -> impl Iterator<Item = &'a str> {
        values_of(self.container, name)
    }

    pub fn image(self) -> &'a str {
        self.container.image().text()
    }

    pub fn version(self) -> Option<Version> {
        Version::of_image(self.image())
    }

    /// What it gives a listener that its set does not pin. A tool that rewrites images leaves this as it was.
    pub fn listener_image(self) -> &'a str {
        self.container.variable(LISTENER_IMAGE_VARIABLE).value().as_str().unwrap_or(self.image())
    }

    pub fn account(self) -> &'a str {
        self.spec.account().as_str().unwrap_or("default")
    }

    pub fn watched_namespace(self) -> Option<&'a str> {
        self.flag("watch-single-namespace").last().filter(|watched| !watched.is_empty())
    }

    /// Whether it makes a set's listener only once the set has no runner, not even an idle one.
    pub fn updates_eventually(self) -> bool {
        self.flag("update-strategy").last() == Some("eventual")
    }

    /// Whether it acts on the sets in `namespace`.
    pub fn serves(self, namespace: &str) -> bool {
        self.watched_namespace().is_none_or(|watched| watched == namespace)
    }
}

/// Go takes one dash or two, and a value after `=` or as the next word.
fn values_of<'a>(container: ContainerFields<'a>, flag: &'a str) -> impl Iterator<Item = &'a str> {
    let words = || container.command().items().iter().chain(container.args().items()).map(Node::text);
    words().zip(words().skip(1).chain([""])).filter_map(move |(word, next)| {
        match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(flag)? {
            "" if next.starts_with('-') => Some(""),
            "" => Some(next),
            rest => rest.strip_prefix('='),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::{ControllerPod, PodFields, is_controller};
    use crate::yaml::node;

    #[test]
    fn the_container_is_found_behind_a_sidecar_and_flags_in_each_spelling() {
        let pod = node!({"containers": [
            {"name": "proxy", "image": "mesh:1.2.3"},
            {"name": "arc", "image": "arc:0.14.2", "args": ["-auto-scaling-runner-set-only", "--watch-single-namespace", "ci"]},
        ]});
        assert_eq!(ControllerPod::of(PodFields(&pod)).image(), "arc:0.14.2");
        assert_eq!(ControllerPod::of(PodFields(&pod)).watched_namespace(), Some("ci"));
        let deployment =
            |pod| node!({"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"template": {"spec": pod}}});
        assert!(is_controller(&deployment(pod)));
        assert!(!is_controller(&deployment(node!({"containers": [{"name": "manager"}]}))));
    }
}
