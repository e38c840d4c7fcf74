use crate::api::expression;
use crate::resolve::Fleet;
use crate::rules::{Report, rule, sites};

rule! {
    /// A value looks like an expression but is not one, so it reaches the pod as text. An expression is one name, with
    /// no arithmetic, and a backslash before it keeps it as text, also in a Windows path.
    ///
    /// ```yaml
    /// defaults: {vars: {cpu: 2}, containers: {runner: {env: {JOBS: << vars.cpu * 2 >>}}}}
    /// ```
    "misspelt-expression", Error, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    sites::each_written_text(fleet, &mut |value| {
        if expression::has_near_miss(value.text()) {
            let help = "write one name, as in `<< vars.NAME >>`; for a sum or a product, use a variable of its own";
            report.at(&value.origin, "this looks like an expression, and stays text", help);
        } else if expression::ends_windows_folder(value.text()) {
            let help = "put the folder in a variable: `vars: {folder: 'C:\\cache\\'}`, and `<< vars.folder >><< runner.name >>`";
            report.at(&value.origin, "the backslash of this path keeps the expression after it as text", help);
        }
    });
}
