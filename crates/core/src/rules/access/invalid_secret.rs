use crate::arc::{APP_KEYS, TOKEN_KEY, credentials};
use crate::kubernetes::Kind;
use crate::resolve::{Fleet, Kustomized};
use crate::rules::{Manifests, Report, rule};
use crate::view::Contents;

rule! {
    /// A set's Secret has neither a token nor a whole set of App credentials, or an inline one has both. ARC refuses it.
    /// A Secret that kustomize generates, or that is among rendered manifests, is judged too.
    ///
    /// ```yaml
    /// secrets:
    ///   github-app: {stringData: {github_app_id: "12"}}
    /// ```
    "invalid-secret", Fixed, Fleet and Manifests
}

fn check(fleet: &Fleet, report: &mut Report<'_>) {
    check_generated(fleet, report);
    let is_key =
        |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    for data in fleet.written().secrets().values().filter_map(|secret| secret.get("stringData")) {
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
            beside.find(Kind::SECRET, &runner.namespace, name, affixes).and_then(|target| target.generated.as_ref());
        if let Some(flaw) = generated.and_then(|secret| credentials::flaw_of_form(Contents(secret).data())) {
            let help = "give the generator the keys that ARC reads, each value with no line break after it: `envs` suits a token";
            report.at(&runner.fields().secret().origin, format!("the generated Secret `{name}` {flaw}"), help);
        }
    }
}

fn check_manifests(manifests: &Manifests<'_>, report: &mut Report<'_>) {
    for (set, manifest) in manifests.sets.iter().filter(|(set, _)| set.fields().vault().is_null()) {
        let Some(name) = set.secret().filter(|name| !name.is_empty()) else {
            report.at(
                &manifest.origin,
                "this set has no `githubConfigSecret`",
                "name the Secret with the GitHub credentials",
            );
            continue;
        };
        let Some(secret) = manifests.objects.get(&Kind::SECRET.id(&set.namespace, name)) else { continue };
        let (data, texts) = (Contents(secret).data(), Contents(secret).string_data());
        let flaw = match (data.is_empty(), texts.is_empty()) {
            // Another tool may fill an empty one in.
            (true, true) => None,
            (false, true) => credentials::flaw_of_form(data),
            (_, false) => credentials::missing_keys(|key| data.has(key) || texts.has(key)),
        };
        if let Some(flaw) = flaw {
            report.at(&secret.origin, format!("the Secret `{name}` {flaw}"), "give it the keys that ARC reads");
        }
    }
}
