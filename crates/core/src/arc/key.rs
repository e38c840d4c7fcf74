//! The labels, annotations and finalizers that ARC reads or writes.

pub const PREFIX: &str = "actions.github.com/";

pub const NAME: &str = "app.kubernetes.io/name";
pub const INSTANCE: &str = "app.kubernetes.io/instance";
pub const COMPONENT: &str = "app.kubernetes.io/component";
pub const PART_OF: &str = "app.kubernetes.io/part-of";
pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
/// The controller deletes any set whose label does not match its own version.
pub const VERSION: &str = "app.kubernetes.io/version";
pub const SET_NAME: &str = "actions.github.com/scale-set-name";
pub const SET_NAMESPACE: &str = "actions.github.com/scale-set-namespace";
/// The container hooks put the name of the runner on each job pod.
pub const RUNNER_POD: &str = "runner-pod";

/// The value of [`PART_OF`] by which the runner chart finds the controller's Deployment, and its other labels.
pub const CONTROLLER_PART: &str = "gha-rs-controller";
pub const CONTROLLER_ACCOUNT: &str = "actions.github.com/controller-service-account-name";
pub const CONTROLLER_ACCOUNT_NAMESPACE: &str = "actions.github.com/controller-service-account-namespace";
pub const CONTROLLER_WATCHES: &str = "actions.github.com/controller-watch-single-namespace";

/// A change re-creates the listener.
pub const VALUES_HASH: &str = "actions.github.com/values-hash";
pub const SCALE_SET_ID: &str = "runner-scale-set-id";

/// Annotations that the controller writes on a set.
pub const WRITTEN_ANNOTATIONS: [&str; 5] = [
    SCALE_SET_ID,
    "actions.github.com/change-hash",
    "actions.github.com/integrity-hash",
    "actions.github.com/runner-group-name",
    "actions.github.com/runner-scale-set-name",
];
/// Labels that the controller writes on a set.
pub const WRITTEN_LABELS: [&str; 3] =
    ["actions.github.com/enterprise", "actions.github.com/organization", "actions.github.com/repository"];

/// On runners and, before ARC 0.15, on ephemeral sets.
pub const RUNNER_FINALIZER: &str = "ephemeralrunner.actions.github.com/finalizer";
pub const EPHEMERAL_SET_FINALIZER: &str = "ephemeralrunnerset.actions.github.com/finalizer";
/// Only the controller removes these.
pub const FINALIZERS: [&str; 5] = [
    "autoscalingrunnerset.actions.github.com/finalizer",
    "autoscalinglistener.actions.github.com/finalizer",
    EPHEMERAL_SET_FINALIZER,
    RUNNER_FINALIZER,
    "ephemeralrunner.actions.github.com/runner-registration-finalizer",
];

/// The controller takes this finalizer off an object when the set that names it in a `cleanup-*` annotation goes.
pub const CLEANUP_PROTECTION: &str = "actions.github.com/cleanup-protection";
pub const CLEANUP_SECRET: &str = "actions.github.com/cleanup-github-secret-name";
pub const CLEANUP_PLAIN_ACCOUNT: &str = "actions.github.com/cleanup-no-permission-service-account-name";
pub const CLEANUP_KUBERNETES_ACCOUNT: &str = "actions.github.com/cleanup-kubernetes-mode-service-account-name";
pub const CLEANUP_MANAGER_ROLE: &str = "actions.github.com/cleanup-manager-role-name";
pub const CLEANUP_MANAGER_BINDING: &str = "actions.github.com/cleanup-manager-role-binding";
