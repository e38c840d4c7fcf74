//! Credentials among a pod's or a layer's values.

use super::placeholder::has_placeholder;
use crate::diagnostic::{MASK, redact, sounds_secret};
use crate::yaml::Node;

/// Whether `value`, which is free text that goes by `name`, is likely to be a credential.
pub fn is_credential(name: &str, value: &Node) -> bool {
    let text = value.text();
    let is_setting = text.starts_with('/') || text.len() < 4 || matches!(text, "true" | "false");
    let is_named = sounds_secret(name) && !is_setting && !has_placeholder(text);
    is_named || holds_credential(text) || value.origin.is_secret() && !text.is_empty()
}

/// By its shape. A URL's password may be a placeholder; one elsewhere in the text does not make a credential safe.
pub fn holds_credential(text: &str) -> bool {
    let user = text.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@')).map_or("", |(user, _)| user);
    redact(text) != text && !has_placeholder(user.rsplit(':').next().unwrap_or_default())
}

/// Whether `text` holds a GitHub token, a private key or a URL's password: what can be nothing but a credential.
pub fn is_token_or_login(text: &str) -> bool {
    const SHORTEST_TOKEN: usize = 16;
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let is_token = |word: &str| {
        word.len() >= SHORTEST_TOKEN
            && ["ghp_", "gho_", "ghs_", "ghu_", "github_pat_"].iter().any(|start| word.starts_with(start))
    };
    let has_password = |rest: &str| {
        let login =
            rest.split(['/', ' ', '\n']).next().and_then(|authority| authority.rsplit_once('@')?.0.split_once(':'));
        login.is_some_and(|(_, password)| !password.is_empty() && !has_placeholder(password))
    };
    text.contains("PRIVATE KEY-----\n") || words.any(is_token) || text.split("://").skip(1).any(has_password)
}

/// Whether an argument is the value of a flag such as `--password`.
pub fn follows_secret_flag(previous: &Node, argument: &Node) -> bool {
    let flag = previous.text();
    flag.starts_with('-')
        && !flag.contains(['=', ' '])
        && sounds_secret(flag)
        && !argument.text().starts_with('-')
        && is_credential(flag, argument)
}

/// `tree`, which goes by `name`, as it may be shown.
pub fn masked(name: &str, tree: &Node) -> Node {
    // These sound like credentials, and are the names of objects.
    let is_reference = ["githubConfigSecret", "secretName", "credentialSecretRef"].contains(&name);

    let shown = if tree.kind().text() == "Secret" && tree.has("apiVersion") {
        tree.mapped(|key, child| match key {
            "data" | "stringData" if child.is_map() => child.mapped(|_, value| Node::from(MASK).at(&value.origin)),
            "data" | "stringData" => MASK.into(),
            _ => masked(key, child),
        })
    } else if tree.is_map() {
        let own = tree["name"].as_str().unwrap_or(name);
        tree.mapped(|key, child| masked(if key == "value" { own } else { key }, child))
    } else if tree.is_list() {
        let previous = [Node::ABSENT].into_iter().chain(tree.items());
        let item = |(previous, item)| if follows_secret_flag(previous, item) { MASK.into() } else { masked("", item) };
        previous.zip(tree.items()).map(item).collect()
    } else if holds_credential(tree.text()) && !sounds_secret(name) && !tree.origin.is_secret() {
        redact(tree.text()).into()
    } else if is_credential(name, tree) && !is_reference {
        MASK.into()
    } else {
        tree.clone()
    };
    shown.at(&tree.origin)
}
