//! A kubeconfig's credential plugin, run as kubectl runs it: once, and again when its credentials expire or are refused.
//!
//! `kube` runs it three times for each client, and renews neither a certificate nor a token without an expiry.

use std::io::IsTerminal;
use std::process::{Command, Stdio};

use jiff::Timestamp;
use k8s_openapi::ByteString;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct ExecCredential {
    status: Credentials,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Credentials {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Time>,
}

/// Puts the plugin's credentials into `user`, and returns their expiry. The error is a message, which quotes nothing that
/// the plugin has printed.
pub(super) fn sign_in(plugin: &ExecConfig, user: &mut AuthInfo) -> Result<Option<Timestamp>, String> {
    let program = plugin.command.as_deref().unwrap_or_default();
    let failure = |what: String| format!("the kubeconfig's credential plugin `{program}` {what}");
    let is_interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never) && std::io::stdin().is_terminal();
    if plugin.interactive_mode == Some(ExecInteractiveMode::Always) && !is_interactive {
        return Err(failure("needs a terminal".to_owned()));
    }
    let mut request =
        json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": is_interactive}});
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = json!(plugin.cluster);
    }
    let output = Command::new(program)
        .args(plugin.args.iter().flatten())
        .envs(plugin.env.iter().flatten().filter_map(|variable| variable.get("name").zip(variable.get("value"))))
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
        .stderr(Stdio::inherit())
        .output();
    let hint = plugin.install_hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
    let output = output.map_err(|cause| failure(format!("cannot be started: {cause}{hint}")))?;
    if !output.status.success() {
        return Err(failure(format!("failed with {}", output.status)));
    }
    let answer = serde_json::from_slice::<ExecCredential>(&output.stdout);
    let credentials = answer.map_err(|_| failure("printed no credentials".to_owned()))?.status;
    let encoded = |pem: String| json!(ByteString(pem.into_bytes())).as_str().map(str::to_owned);
    user.token = credentials.token.map(Into::into);
    if let Some((certificate, key)) = credentials.client_certificate_data.zip(credentials.client_key_data) {
        (user.client_certificate_data, user.client_key_data) = (encoded(certificate), encoded(key).map(Into::into));
    }
    Ok(credentials.expiration_timestamp.map(|time| time.0))
}
