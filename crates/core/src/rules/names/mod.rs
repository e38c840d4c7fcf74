//! Rules about names, labels and URLs.

mod excluded_label;
mod invalid_label;
mod invalid_name;
mod invalid_url;
mod label_not_applied;
mod misspelt_expression;
mod name_clash;
mod placeholder;
mod reserved_key;
mod runs_on_clash;
mod shared_scale_set;
mod unfilled_braces;

pub use invalid_label::check_labels;
pub use reserved_key::{reserved_annotation, reserved_label};
pub use shared_scale_set::{BuildsSoFar, ScaleSetsSoFar};

pub(super) const RULES: &[super::Rule] = &[
    excluded_label::RULE,
    invalid_label::RULE,
    invalid_name::RULE,
    invalid_url::RULE,
    label_not_applied::RULE,
    misspelt_expression::RULE,
    name_clash::RULE,
    placeholder::RULE,
    reserved_key::RULE,
    runs_on_clash::RULE,
    shared_scale_set::RULE,
    unfilled_braces::RULE,
];
