//! A fleet's `spec`, but for its layers.

use super::SetFields;
use crate::yaml::Node;

views! {
    FleetFields of crate::api::Spec {
        agent: "agent" as AgentFields,
        annotations: "annotations",
        arc_version: "arcVersion",
        checks: "checks",
        controller: "controller" as ControllerFields,
        defaults: "defaults" as SetFields,
        environment: "environment",
        labels: "labels",
        lifecycle: "lifecycle",
        other_runners: "otherRunners",
        overrides: "overrides",
        profiles: "profiles",
        repositories: "repositories",
        roles: "roles",
        secrets: "secrets",
        service_accounts: "serviceAccounts",
        teams: "teams",
    }
    ControllerFields of crate::api::Controller {
        annotations: "annotations",
        container_defaults: "containerDefaults",
        containers: "containers",
        flags: "flags" as FlagFields,
        image: "image",
        install: "install",
        labels: "labels",
        metrics: "metrics" as MetricsFields,
        name: "name",
        namespace: "namespace",
        pod: "pod",
        pprof: "pprof",
        selector: "selector",
        service_account: "serviceAccount" as ControllerAccountFields,
    }
    FlagFields of crate::api::Flags {
        exclude_label_propagation_prefixes: "excludeLabelPropagationPrefixes",
        health_probe_bind_address: "healthProbeBindAddress",
        update_strategy: "updateStrategy",
        watch_single_namespace: "watchSingleNamespace",
    }
    AgentFields of crate::api::Agent {
        image: "image",
        namespace: "namespace",
        pod: "pod",
    }
    ControllerAccountFields of crate::api::ControllerAccount {
        create: "create",
        name: "name",
    }
    EnvironmentFields of crate::api::Environment {
        extends: "extends",
        is_abstract: "abstract",
        repositories: "repositories",
        unset: "unset",
    }
    TeamTerms of crate::api::Team {
        allow: "allow" as AllowFields,
        defaults: "defaults",
        overrides: "overrides",
        repositories: "repositories",
    }
    AllowFields {
        settings: "settings",
    }
    AccountFields of crate::api::Account {
        automount_service_account_token: "automountServiceAccountToken",
        cluster_roles: "clusterRoles",
    }
    MetricsFields of crate::api::Metrics {
        controller_manager_addr: "controllerManagerAddr",
        enabled: "enabled",
        listener_addr: "listenerAddr",
    }
}
