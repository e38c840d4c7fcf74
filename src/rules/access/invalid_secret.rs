use crate::arc::{APP_KEYS, TOKEN_KEY, credentials};
use crate::kubernetes::Kind;
use crate::resolve::{Fleet, Kustomized};
use crate::rules::{Report, rule};

rule! {
    /// An inline Secret has neither a token nor a whole set of App credentials, or has both. ARC refuses it.
    ///
    /// ```yaml
    /// secrets:
    ///   github-app: {stringData: {github_app_id: 12}}
    /// ```
    "invalid-secret", Fixed, Fleet
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    check_generated(fleet, report);
    let is_key =
        |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    for data in fleet.written()["secrets"].values().filter_map(|secret| secret.get("stringData")) {
        let has = |key: &&str| !data[key].text().is_empty();
        let app_keys = APP_KEYS.into_iter().filter(has).count();
        if !matches!((has(&TOKEN_KEY), app_keys), (true, 0) | (false, 3)) || !data.keys().all(is_key) {
            let help = "write `github_token`, or else all of `github_app_id`, `github_app_installation_id` and \
                `github_app_private_key`";
            report.at(&data.origin, "these are not the keys that ARC needs", help);
        }
    }
}

fn check_generated(fleet: &Fleet, report: &mut Report<'_>) {
    let Kustomized { beside, affixes, .. } = &fleet.kustomized;
    for runner in &fleet.runners {
        let Some(name) = runner.secret() else { continue };
        let generated =
            beside.find(Kind::SECRET, &runner.namespace, name, affixes).and_then(|own| own.generated.as_ref());
        if let Some(flaw) = generated.and_then(|secret| credentials::flaw_of_form(&secret["data"])) {
            let help =
                "give the generator the keys that ARC reads, as in `envs: [github.env]` with a line `github_token=...`";
            report.at(&runner.fields().secret().origin, format!("the generated Secret `{name}` {flaw}"), help);
        }
    }
}
