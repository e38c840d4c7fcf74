//! Rules about accounts, roles and credentials.

mod agent_namespace;
mod credentials_in_jobs;
mod generated_object;
mod inline_secret;
mod invalid_role;
mod invalid_secret;
mod node_access;
mod readers;
mod shared_account;
mod shared_credentials;
mod shared_namespace;
mod unknown_account;
mod unknown_role;
mod unusable_credentials;
mod unused_account;
mod unused_role;
mod unused_secret;

pub(super) const RULES: &[super::Rule] = &[
    agent_namespace::RULE,
    credentials_in_jobs::RULE,
    generated_object::RULE,
    inline_secret::RULE,
    invalid_role::RULE,
    invalid_secret::RULE,
    node_access::RULE,
    shared_account::RULE,
    shared_credentials::RULE,
    shared_namespace::RULE,
    unknown_account::RULE,
    unknown_role::RULE,
    unusable_credentials::RULE,
    unused_account::RULE,
    unused_role::RULE,
    unused_secret::RULE,
];
