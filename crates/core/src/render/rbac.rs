//! Roles and their bindings.

use k8s_openapi::Resource;
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule, Role, RoleBinding, RoleRef, Subject};

use super::object::{Draft, Object};
use crate::resolve::Fleet;

pub(super) fn account(namespace: &str, name: &str) -> Subject {
    Subject {
        kind: "ServiceAccount".to_owned(),
        name: name.to_owned(),
        namespace: Some(namespace.to_owned()),
        api_group: None,
    }
}

pub(super) fn controller_account(fleet: &Fleet) -> Subject {
    account(&fleet.controller.namespace, &fleet.controller.account)
}

fn reference<R: Resource>(name: &str) -> RoleRef {
    RoleRef { api_group: Some(R::GROUP.to_owned()), kind: R::KIND.to_owned(), name: name.to_owned() }
}

pub(super) fn role(draft: Draft<'_>, rules: Vec<PolicyRule>) -> Object {
    // The API server stores no rules as null, which an empty list would differ from for ever.
    draft.typed(&Role { rules: Some(rules).filter(|rules| !rules.is_empty()), ..Role::default() })
}

/// Binds the Role or ClusterRole `role` in the draft's namespace.
pub(super) fn binding<R: Resource>(draft: Draft<'_>, role: &str, subjects: Vec<Subject>) -> Object {
    draft.typed(&RoleBinding { role_ref: reference::<R>(role), subjects: Some(subjects), ..RoleBinding::default() })
}

/// A role and a binding of one name, cluster-wide if the draft has no namespace.
pub(super) fn grant(draft: Draft<'_>, rules: Vec<PolicyRule>, subject: Subject) -> [Object; 2] {
    let (name, subjects) = (draft.name.clone(), vec![subject]);
    if !draft.namespace.is_empty() {
        return [role(draft.clone(), rules), binding::<Role>(draft, &name, subjects)];
    }
    let role_ref = reference::<ClusterRole>(&name);
    [
        draft.clone().typed(&ClusterRole { rules: Some(rules), ..ClusterRole::default() }),
        draft.typed(&ClusterRoleBinding { role_ref, subjects: Some(subjects), ..ClusterRoleBinding::default() }),
    ]
}
