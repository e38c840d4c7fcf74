//! Credentials that stand in the values. They stay out of the fleet unless the user asks for them.

use super::values::Values;
use crate::api::has_placeholder;
use crate::diagnostic::{Reported, kind};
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
