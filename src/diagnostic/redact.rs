//! Keeps credentials out of messages and source excerpts.

use super::Origin;

const MASK: &str = "***";
const TOKEN_PREFIXES: [&str; 6] = ["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"];
const CREDENTIAL_KEYS: [&str; 4] = ["stringdata", "github_token", "github_app_", "private key"];
const SUSPECT_WORDS: [&str; 5] = ["token", "password", "passwd", "apikey", "api_key"];

/// `text` with GitHub tokens and the user part of URLs masked.
pub fn redact(text: &str) -> String {
    let mut text = text.to_owned();
    for prefix in TOKEN_PREFIXES {
        text = mask_after(&text, prefix, |rest| {
            rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len())
        });
    }
    mask_after(&text, "://", |rest| rest.split(char::is_whitespace).next().and_then(|url| url.rfind('@')).unwrap_or(0))
}

fn mask_after(text: &str, marker: &str, secret_length: impl Fn(&str) -> usize) -> String {
    let mut masked = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(marker) {
        let (secret, tail) = after.split_at(secret_length(after));
        masked.extend([before, marker, if secret.is_empty() { "" } else { MASK }]);
        rest = tail;
    }
    masked + rest
}

fn mentions(text: &str, words: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    words.iter().any(|word| text.contains(word))
}

/// Whether what goes by `name` is likely to be a credential.
pub fn sounds_secret(name: &str) -> bool {
    mentions(name, &SUSPECT_WORDS) || mentions(name, &["secret", "_key"])
}

/// Whether the source line of a finding is safe to print.
pub(super) fn may_quote(origin: &Origin, line: &str) -> bool {
    let path = origin.path();
    let keys = path.keys();
    // A syntax error has no path, so its line could be the middle of a private key.
    let in_credentials = match keys.as_slice() {
        [] => origin.source().and_then(|source| source.text()).is_some_and(|text| mentions(text, &CREDENTIAL_KEYS)),
        ["spec", "secrets", _, _, ..] => true,
        _ => keys.iter().any(|key| *key == "githubConfigSecret" || mentions(key, &CREDENTIAL_KEYS)),
    };
    let declares_secret = matches!(keys.as_slice(), ["spec", "secrets", ..]) && !line.trim_end().ends_with(':');
    !in_credentials
        && !declares_secret
        && !keys.windows(2).any(|pair| matches!(pair, ["env", name] if sounds_secret(name)))
        && !mentions(line, &CREDENTIAL_KEYS)
        && !mentions(line, &SUSPECT_WORDS)
        && !line.contains('@')
        && redact(line) == line
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn masks_tokens_and_url_passwords() {
        assert_eq!(redact("`ghp_abc123` or github_pat_1_x."), "`ghp_***` or github_pat_***.");
        assert_eq!(redact("http://me:p@/s@proxy:3128 and https://b/c"), "http://***@proxy:3128 and https://b/c");
    }
}
