//! Roles and their bindings.

use crate::yaml::Node;

views! {
    Binding of k8s_openapi::api::rbac::v1::RoleBinding {
        role_ref: "roleRef" as RoleRef,
        subjects: "subjects",
    }
    RoleRef of k8s_openapi::api::rbac::v1::RoleRef {
        name: "name",
    }
    RoleFields of k8s_openapi::api::rbac::v1::Role {
        rules: "rules",
    }
    RuleFields of k8s_openapi::api::rbac::v1::PolicyRule {
        non_resource_urls: "nonResourceURLs",
        resource_names: "resourceNames",
        verbs: "verbs",
    }
    Subject of k8s_openapi::api::rbac::v1::Subject {
        kind: "kind",
        name: "name",
        namespace: "namespace",
    }
}
