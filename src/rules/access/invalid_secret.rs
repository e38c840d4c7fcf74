use crate::arc::{APP_KEYS, TOKEN_KEY};
use crate::resolve::Fleet;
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
