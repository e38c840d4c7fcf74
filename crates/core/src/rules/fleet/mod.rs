//! Rules about runners, teams, profiles and objects.

mod empty_fleet;
mod invalid_glob;
mod invalid_object;
mod minimum_above_maximum;
mod misspelt_scope;
mod misspelt_variable;
mod no_runners;
mod repository_runner_group;
mod schedule_without_agent;
mod team_limit;
mod team_overreach;
mod unused_profile;
mod workflow;

pub const WORKFLOW: super::Rule = workflow::RULE;

pub(super) const RULES: &[super::Rule] = &[
    empty_fleet::RULE,
    invalid_glob::RULE,
    invalid_object::RULE,
    minimum_above_maximum::RULE,
    misspelt_scope::RULE,
    misspelt_variable::RULE,
    no_runners::RULE,
    repository_runner_group::RULE,
    schedule_without_agent::RULE,
    team_limit::RULE,
    team_overreach::RULE,
    unused_profile::RULE,
    workflow::RULE,
];
