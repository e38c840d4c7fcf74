//! Which roles each account holds, wherever the binding is.

use std::collections::HashMap;

use super::Side;
use super::right::RoleName;
use crate::kubernetes::{ObjectId, RBAC_GROUP};
use crate::view::{Binding, Subject};
use crate::yaml::Node;

const ACCOUNTS: &str = "system:serviceaccounts";

pub(super) struct Grant<'a> {
    pub binding: &'a ObjectId,
    pub role: RoleName,
}

/// By the name under which Kubernetes knows the user or the group.
pub(super) struct Grants<'a>(HashMap<String, Vec<Grant<'a>>>);

pub(super) fn role_of(binding: &Node) -> RoleName {
    let role = Binding(binding).role_ref().0;
    RoleName { kind: role["kind"].text().to_owned(), name: role["name"].text().to_owned() }
}

fn user(namespace: &str, account: &str) -> String {
    format!("system:serviceaccount:{namespace}:{account}")
}

impl<'a> Grants<'a> {
    pub fn among(side: &'a Side) -> Self {
        let mut grants: HashMap<_, Vec<_>> = HashMap::new();
        for (id, binding) in side.objects.iter().filter(|(id, _)| id.group == RBAC_GROUP) {
            for subject in Binding(binding).subjects().items().iter().map(Subject) {
                let holder = match subject.kind().text() {
                    "ServiceAccount" => {
                        user(subject.namespace().as_str().unwrap_or(&id.namespace), subject.name().text())
                    }
                    _ => subject.name().text().to_owned(),
                };
                grants.entry(holder).or_default().push(Grant { binding: id, role: role_of(binding) });
            }
        }
        Self(grants)
    }

    /// Those to the account itself, and to the groups that it is in.
    pub fn of(&self, namespace: &str, account: &str) -> impl Iterator<Item = &Grant<'a>> {
        let holders = [
            user(namespace, account),
            format!("{ACCOUNTS}:{namespace}"),
            ACCOUNTS.into(),
            "system:authenticated".into(),
        ];
        holders.into_iter().filter_map(|holder| self.0.get(&holder)).flatten()
    }
}
