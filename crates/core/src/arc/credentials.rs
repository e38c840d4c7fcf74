//! Checks whether ARC could use the values of a Secret. No message quotes a value.

use super::{APP_KEYS, TOKEN_KEY};
use crate::yaml::Node;

/// The keys whose values are one word.
const WORDS: [&str; 3] = [TOKEN_KEY, APP_KEYS[0], APP_KEYS[1]];

/// ARC would keep the line break that a block of YAML ends in, and GitHub knows no such token or id.
pub fn trimmed<'a>(key: &str, value: &'a str) -> &'a str {
    if WORDS.contains(&key) { value.trim() } else { value }
}

/// What is wrong with the `data` of a Secret whose values may still be placeholders.
pub fn flaw_of_form(data: &Node) -> Option<String> {
    let broken = || WORDS.into_iter().find(|key| data[key].decoded().unwrap_or_default().contains(['\n', '\r']));
    missing_keys(|key| !data[key].text().is_empty()).or_else(|| Some(format!("has a line break in `{}`", broken()?)))
}

/// What is wrong with the `data` of a set's `githubConfigSecret`.
pub fn flaw(data: &Node) -> Option<String> {
    let [id_key, installation_key, pem_key] = APP_KEYS;
    let [token, id, installation, pem] =
        [TOKEN_KEY, id_key, installation_key, pem_key].map(|key| data[key].decoded().unwrap_or_default());
    let is_app = [&id, &installation, &pem].iter().all(|value| !value.is_empty());
    let has_white_space = |key: &str, value: &str| {
        value.contains(char::is_whitespace).then(|| format!("has a space or a line break in `{key}`"))
    };
    // ARC reads the number also where there is a token.
    if !installation.is_empty() && !installation.parse::<i64>().is_ok_and(|number| number > 0 || !token.is_empty()) {
        return has_white_space(installation_key, &installation)
            .or(Some(format!("has a `{installation_key}` that is not a number")));
    }
    match (token.is_empty(), is_app) {
        (false, true) => Some(format!("has both `{TOKEN_KEY}` and an App's keys, and ARC takes only one of the two")),
        (false, false) => token.contains(['\n', '\r']).then(|| format!("has a line break in `{TOKEN_KEY}`")),
        (true, false) => missing_keys(|key| !data[key].text().is_empty()),
        (true, true) if !is_pem_key(&pem) => Some(format!("has a `{pem_key}` that is not a key in PEM form")),
        (true, true) => has_white_space(id_key, &id),
    }
}

/// What is wrong with a Secret of which only the keys are known. `has` says whether it has a key.
pub fn missing_keys(has: impl Fn(&str) -> bool) -> Option<String> {
    let missing: Vec<_> = APP_KEYS.into_iter().filter(|key| !has(key)).collect();
    let is_incomplete = !has(TOKEN_KEY) && !missing.is_empty();
    is_incomplete.then(|| format!("has no `{TOKEN_KEY}`, and of an App's keys it lacks {}", missing.join(", ")))
}

/// Whether `text` is a private key in PEM form. One whose line breaks were lost, or written as `\n`, is not.
fn is_pem_key(text: &str) -> bool {
    let has_mark = |mark: &str| {
        text.lines().any(|line| {
            let kind = line.trim_end().strip_prefix(mark).and_then(|rest| rest.strip_suffix("PRIVATE KEY-----"));
            kind.is_some_and(|kind| !kind.contains('-'))
        })
    };
    has_mark("-----BEGIN ") && has_mark("-----END ")
}

#[cfg(test)]
mod tests {
    use k8s_openapi::ByteString;

    use super::{Node, flaw};

    fn flaw_of(values: &[(&str, &str)]) -> String {
        let entry = |(key, value): &(&str, &str)| ((*key).into(), Node::from_typed(&ByteString((*value).into())));
        flaw(&Node::map(values.iter().map(entry))).unwrap_or_default()
    }

    #[test]
    fn credentials_are_judged_as_arc_reads_them() {
        let pem = ["-----BEGIN RSA PRIVATE", " KEY-----\r\nAAAA\r\n-----END RSA PRIVATE KEY-----\r\n"].concat();
        let app = [("github_app_id", "Iv1.a"), ("github_app_installation_id", "2"), ("github_app_private_key", &pem)];
        let with = |entry| flaw_of(&[&app[..], &[entry]].concat());
        assert_eq!([flaw_of(&app), flaw_of(&[("github_token", "t"), app[0]]), with(("github_token", ""))], [""; 3]);
        for (found, expected) in [
            (flaw_of(&[("github-token", "t")]), "no `github_token`"),
            (flaw_of(&[("github_token", "t\n")]), "line break in `github_token`"),
            (flaw_of(&app[..2]), "lacks github_app_private_key"),
            (with(("github_token", "t")), "both"),
            (with(("github_app_id", "1\n")), "line break in `github_app_id`"),
            (with(("github_app_installation_id", "2\n")), "line break in `github_app_installation_id`"),
            (with(("github_app_installation_id", "two")), "not a number"),
            (with(("github_app_private_key", &pem.replace("\r\n", "\\n"))), "PEM"),
            (with(("github_app_private_key", &pem.replace("\r\n", " "))), "PEM"),
        ] {
            assert!(found.contains(expected), "{found:?} lacks {expected:?}");
        }
    }
}
