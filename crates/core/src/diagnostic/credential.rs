//! What looks like a credential, by its name or its shape.

pub const MASK: &str = "***";

/// How the tokens of GitHub and of other common services start.
const TOKEN_PREFIXES: &[&str] = &[
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "dckr_pat_",
    "hvs.",
    "AKIA",
    "eyJ",
    "Bearer ",
];
/// Anywhere in a name, as in `PGPASSWORD`.
const SECRET_PARTS: &[&str] = &[
    "token",
    "password",
    "passwd",
    "passphrase",
    "secret",
    "credential",
    "apikey",
    "accesskey",
    "privatekey",
    "authorization",
];
/// Only as a word of their own, since `PATH` is no `PAT`.
const SECRET_WORDS: &[&str] = &["key", "pass", "pwd", "pw", "pat", "auth", "creds", "dsn", "cookie"];
/// As the last word, these say that the value is about a credential and is not one.
const POINTERS: &[&str] =
    &["file", "path", "dir", "name", "url", "ref", "arn", "id", "type", "helper", "sock", "secrets"];

/// Whether what goes by `name` is likely to be a credential.
pub fn sounds_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    // A `key` by itself is a toleration's, or a selector's.
    let has_secret = name != "key" && words.iter().any(|word| SECRET_WORDS.contains(word))
        || SECRET_PARTS.iter().any(|part| name.contains(part));
    // In sudoers, `NOPASSWD:ALL`.
    has_secret && name != "nopasswd" && !words.last().is_some_and(|word| POINTERS.contains(word))
}

/// `text` with tokens, private keys, the user part of URLs and the value in `PASSWORD=value` masked.
pub fn redact(text: &str) -> String {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut text = text.to_owned();
    mask_after(&mut text, "PRIVATE KEY-----", |_, rest| if rest.starts_with(MASK) { MASK.len() } else { rest.len() });
    for prefix in TOKEN_PREFIXES {
        mask_after(&mut text, prefix, |before, rest| {
            if before.ends_with(|c: char| c.is_ascii_alphanumeric()) {
                0
            } else {
                rest[..rest.find(|c| !is_word(c) && !"-.".contains(c)).unwrap_or(rest.len())]
                    .trim_end_matches('.')
                    .len()
            }
        });
    }
    mask_after(&mut text, "://", |_, rest| {
        rest.split(char::is_whitespace).next().and_then(|url| url.rfind('@')).unwrap_or(0)
    });
    for separator in ["=", ":"] {
        mask_after(&mut text, separator, |before, rest| {
            let name = before.rsplit(|c| !is_word(c) && c != '-').next().unwrap_or_default();
            let unquoted = rest.trim_start_matches(['"', '\'']);
            let value = unquoted.split(|c: char| c.is_whitespace() || "`\"'".contains(c)).next().unwrap_or_default();
            // `$TOKEN` and `/run/token` say where it is; in `secrets:1`, an image has a tag.
            let is_literal = value.starts_with(|c| !"$/{<".contains(c)) && !before.ends_with(&format!("/{name}"));
            if sounds_secret(name) && is_literal { rest.len() - unquoted.len() + value.len() } else { 0 }
        });
    }
    text
}

/// `secret_length` gets the text before and after each `marker`.
fn mask_after(text: &mut String, marker: &str, secret_length: impl Fn(&str, &str) -> usize) {
    // Most texts lack most markers, and `contains` sees that much sooner than a split does.
    if !text.contains(marker) {
        return;
    }
    let mut masked = String::new();
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once(marker) {
        let (secret, tail) = after.split_at(secret_length(before, after));
        masked.extend([before, marker, if secret.is_empty() { "" } else { MASK }]);
        rest = tail;
    }
    *text = masked + rest;
}

#[cfg(test)]
mod tests {
    use super::{redact, sounds_secret};

    #[test]
    fn masks_tokens_and_passwords() {
        assert_eq!(redact("`ghp_abc123` or github_pat_1_x."), "`ghp_***` or github_pat_***.");
        assert_eq!(redact("http://me:p@/s@proxy:3128 and https://b/c"), "http://***@proxy:3128 and https://b/c");
        assert_eq!(redact("--password=a DB_PASS='b' `token:c`"), "--password=*** DB_PASS=***' `token:***`");
    }

    #[test]
    fn a_second_pass_keeps_what_follows_a_masked_key() {
        let shown = redact("-----BEGIN PRIVATE KEY-----\nabc") + "\nthe next line";
        assert_eq!(redact(&shown), "-----BEGIN PRIVATE KEY-----***\nthe next line");
    }

    #[test]
    fn leaves_what_only_points_to_one() {
        for text in [
            "TOKEN=$(cat f)",
            "--token-file=t",
            "--token=/run/t",
            "ghcr.io/acme/external-secret:1",
            "secret: x",
            "keyJson",
        ] {
            assert_eq!(redact(text), text);
        }
        assert!(["PGPASSWORD", "npm_token", "AWS_SECRET_ACCESS_KEY", "GH_PAT"].into_iter().all(sounds_secret));
        assert!(!["PATH", "TOKEN_FILE", "SECRET_NAME", "KEYBOARD", "GIT_AUTHOR"].into_iter().any(sounds_secret));
    }
}
