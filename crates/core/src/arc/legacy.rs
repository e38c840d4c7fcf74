//! Legacy ARC: another controller, whose objects are only ever read.

use super::{ControllerPod, is_controller};
use crate::kubernetes::{Image, Kind};
use crate::yaml::Node;

pub const GROUP: &str = "actions.summerwind.dev";
const API_VERSION: &str = "actions.summerwind.dev/v1alpha1";
pub const DEPLOYMENT: Kind<'_> = Kind::new(API_VERSION, "RunnerDeployment");
pub const REPLICA_SET: Kind<'_> = Kind::new(API_VERSION, "RunnerReplicaSet");
pub const STATEFUL_SET: Kind<'_> = Kind::new(API_VERSION, "RunnerSet");
pub const RUNNER: Kind<'_> = Kind::new(API_VERSION, "Runner");
pub const AUTOSCALER: Kind<'_> = Kind::new(API_VERSION, "HorizontalRunnerAutoscaler");
pub const KINDS: [Kind<'_>; 5] = [DEPLOYMENT, REPLICA_SET, STATEFUL_SET, RUNNER, AUTOSCALER];

/// One of its own runner images. They keep the runner in `/runnertmp`.
pub fn is_runner_image(image: &str) -> bool {
    let mut path = Image::new(image).name.rsplit('/');
    path.next().is_some_and(|name| name.starts_with("actions-runner"))
        && path.next().is_some_and(|owner| ["summerwind", "actions-runner-controller"].contains(&owner))
}

/// Its chart also deploys two servers from the same image, which have other commands.
pub fn is_legacy_controller(object: &Node) -> bool {
    let pod = ControllerPod::of_deployment(object);
    let is_manager = pod.container.command().items().first().is_none_or(|program| program.text() == "/manager");
    let is_its_image = Image::new(pod.image()).name.ends_with("actions-runner-controller");
    Kind::of(object) == Kind::DEPLOYMENT
        && !is_controller(object)
        && is_manager
        && (is_its_image || pod.flag("runner-image").next().is_some())
}
