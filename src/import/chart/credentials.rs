//! Credentials that stand in the values. They stay out of the fleet unless the user asks for them.

use super::values::Values;
use crate::api::credential::{follows_secret_flag, holds_credential, is_credential};
use crate::api::has_placeholder;
use crate::diagnostic::{Reported, kind, redact, sounds_secret};
use crate::import::Options;
use crate::import::release::Release;
use crate::yaml::{Node, node};

/// The Secret's name, and its declaration if the fleet is to make it. `name` is the one that the chart would give it.
pub(super) fn github_secret(
    values: &mut Values<'_>,
    release: &Release,
    options: &Options,
    name: &str,
    namespace: &str,
) -> Result<(Node, Node), Reported> {
    let written = values.take("githubConfigSecret");
    if written.as_str().is_some() {
        return Ok((written, Node::default()));
    }
    let data = Node::map(
        written
            .entries()
            .filter(|(_, value)| value.as_str() != Some(""))
            .map(|(key, value)| (key.clone(), value.clone())),
    );
    if data.is_empty() && !release.has_unread_credentials {
        let help = "if it is given on Helm's command line, put it in a file and pass that as `--base`";
        return Err(values.refuse(
            &written.origin,
            "`githubConfigSecret` is not set, so Helm would refuse these values",
            help,
        ));
    }
    let is_placeholder = ["github_token", "github_app_private_key"]
        .iter()
        .filter_map(|key| data.get(key))
        .all(|value| has_placeholder(value.text()));
    let is_complete = data.has("github_token") || data.has("github_app_private_key");
    if is_complete && (options.with_secrets || is_placeholder) {
        let labels = values.take_metadata("resourceMeta.githubConfigSecret.labels", false);
        let annotations = values.take_metadata("resourceMeta.githubConfigSecret.annotations", false);
        let secret = node!({"stringData": (data.at(&written.origin)), "labels": labels, "annotations": annotations});
        return Ok((name.into(), secret.at(&written.origin)));
    }
    let help = format!(
        "keep the chart's Secret: `kubectl annotate secret {name} -n {namespace} helm.sh/resource-policy=keep \
         argocd.argoproj.io/sync-options=Prune=false,Delete=false`; or pass `--with-secrets`"
    );
    let message = format!("the credentials are left out; the fleet names the Secret that the chart made, `{name}`");
    values.diagnostics.push(kind::IMPORT_NOTE.at(written.origin.or(&release.origin), message, help));
    Ok((name.into(), Node::default()))
}

/// Takes the credentials out of `tree`: variables, annotations and the passwords of URLs.
///
/// One in a command, a probe or elsewhere cannot be left out without breaking what holds it, so that is an error.
pub(super) fn scrub(values: &mut Values<'_>, field: &str, tree: &Node) -> Node {
    let mut scrubbed = tree.clone();
    for (key, child) in tree.entries() {
        let free_text = match field {
            "env" => &child["value"],
            // Their keys name tools, such as Vault's `agent-inject-token`, far more often than credentials.
            "annotations" | "labels"
                if holds_credential(child.text()) || key.rsplit(['/', '.']).next().is_some_and(is_plainly_secret) =>
            {
                child
            }
            _ => Node::ABSENT,
        };
        if is_credential(key, free_text) {
            let help = "move it to a Secret and use `valueFrom`, or pass `--with-secrets`";
            let reason = if free_text.origin.is_secret() { "comes from a Secret" } else { "holds a credential" };
            values.left_out(&free_text.origin, format!("`{key}` {reason}, and is left out"), help);
            scrubbed.remove(&[key]);
        } else if key == "url" && holds_credential(child.text()) {
            let help = "move them to a Secret named by `credentialSecretRef`, or pass `--with-secrets`";
            values.left_out(&child.origin, "the credentials in this URL are left out", help);
            scrubbed.set(&[key], Node::from(redact(child.text()).replace("***@", "")).at(&child.origin));
        } else if child.is_map() {
            match scrub(values, key, child) {
                emptied if emptied.is_empty() && !child.is_empty() => drop(scrubbed.remove(&[key])),
                rest => scrubbed.set(&[key], rest),
            }
        } else if let Some(found) = embedded_credential(key, child) {
            let help = "move it to a Secret, and refer to that with `$(VARIABLE)`; or pass `--with-secrets`";
            values.refuse(&found.origin, format!("`{key}` may hold a credential, and cannot do without it"), help);
        }
    }
    scrubbed
}

fn is_plainly_secret(name: &str) -> bool {
    sounds_secret(name) && !name.contains("inject") && !name.contains("hash") && !name.contains("checksum")
}

fn embedded_credential<'a>(field: &str, node: &'a Node) -> Option<&'a Node> {
    let is_from_secret = ["args", "command"].contains(&field) && node.origin.is_secret();
    let is_header = node.has("name") && is_credential(node["name"].text(), &node["value"]);
    if is_header || holds_credential(node.text()) || is_from_secret && node.items().len() > 1 {
        return Some(node);
    }
    let after_flag = node.items().windows(2).find(|pair| follows_secret_flag(&pair[0], &pair[1])).map(|pair| &pair[1]);
    after_flag.or_else(|| node.items().iter().chain(node.values()).find_map(|child| embedded_credential("", child)))
}
