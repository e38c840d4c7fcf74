use crate::api::has_placeholder;
use crate::arc::{APP_KEYS, Feature};
use crate::resolve::{Fleet, Runner, ScopeKind};
use crate::rules::{Report, rule};
use crate::view::Contents;
use crate::yaml::Node;

rule! {
    /// An inline Secret holds a GitHub App that cannot serve the runner. No App serves an enterprise or two owners, the
    /// installation's id is a number, and so is the App's before ARC 0.12.
    ///
    /// ```yaml
    /// arcVersion: 0.11.0
    /// secrets:
    ///   github-app: {stringData: {github_app_id: Iv1.a, github_app_installation_id: "1", github_app_private_key: "${KEY}"}}
    /// ```
    "unusable-credentials", Error, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    for runner in &fleet.runners {
        check_runner(fleet, runner, report);
    }
    for (runner, secret, first) in super::shared_credentials::second_owners(fleet) {
        if Contents(&fleet.written().secrets()[secret]).string_data().has(APP_KEYS[1]) {
            let message = format!("`{secret}` holds one installation of an App, and also serves `{first}`");
            report.at(&runner.scope.origin, message, "give each owner its own `githubConfigSecret`");
        }
    }
}

fn check_runner(fleet: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let Some(secret) = runner.secret() else { return };
    let [app, installation, _] = APP_KEYS.map(|key| &Contents(&fleet.written().secrets()[secret]).string_data()[key]);
    if app.is_null() {
        return;
    }
    // What is encrypted, or filled in later, may be a number then.
    let is_word = |id: &Node| {
        let text = id.text().trim();
        !text.bytes().all(|byte| byte.is_ascii_digit()) && !has_placeholder(text) && !text.starts_with("ENC[")
    };
    if is_word(app) && !fleet.version.has(Feature::ClientId) {
        let help = format!("write the App's number; a client id needs ARC {}", Feature::ClientId.versions());
        report.at(&app.origin, format!("ARC {} takes only a number as the App's id", fleet.version), help);
    }
    if is_word(installation) {
        report.at(
            &installation.origin,
            "the installation's id is not a number",
            "it ends the URL of the installation's page",
        );
    }
    if runner.scope.kind == ScopeKind::Enterprise {
        let help = "give this scope a Secret with a classic `github_token` that has `manage_runners:enterprise`";
        report.at(&runner.scope.origin, "a GitHub App cannot serve an enterprise's runners", help);
    }
}
