//! What becomes of the account and the Secret that the runner chart generates for a set.

use runner_fleet_core::api::{ContainerMode, has_placeholder};
use runner_fleet_core::view::Metadata;
use runner_fleet_core::yaml::{Node, node};

use super::intake::Intake;

/// What the chart appends to a set's name to name its account in the kubernetes modes.
pub(super) const KUBERNETES_ACCOUNT: &str = "-gha-rs-kube-mode";
/// The same, in the other modes.
pub(super) const PLAIN_ACCOUNT: &str = "-gha-rs-no-permission";

/// Prefixes of the annotations that tie a cloud's identity to an account's name.
const IDENTITY_PREFIXES: [&str; 3] = ["eks.amazonaws.com/", "iam.gke.io/", "azure.workload.identity/"];

pub(super) struct ChartAccount {
    pub name: String,
    pub set: String,
    pub mode: ContainerMode,
    /// Its `labels` and `annotations`.
    pub metadata: Node,
    /// The rules of its Role, beyond those that the mode needs.
    pub extra_rules: Node,
}

impl ChartAccount {
    /// The account's name and its declarations. It keeps the chart's name, since grants outside the input go by that.
    pub fn declared(&self, set_annotations: &Node) -> (Node, Node) {
        let is_identity = |name: &str| IDENTITY_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        let identity = set_annotations.filtered(|name, _| is_identity(name));
        let role = (self.extra_rules.is_present()).then(|| format!("{}-extra-rules", self.set));
        let account = node!({
            "labels": (Metadata(&self.metadata).labels()),
            "annotations": (identity.overlaid(Metadata(&self.metadata).annotations()).or_absent()),
            "roles": (role.as_ref().map(|role| node!([role]))),
        });
        let roles = role.map(|role| node!({(&role): {"rules": (&self.extra_rules)}}));
        (Node::from(&self.name), node!({"serviceAccounts": {(&self.name): account}, "roles": roles}))
    }
}

/// The declaration of the chart's Secret, whose keys are `data`.
///
/// Credentials stay out of the fleet unless the user asks for them. Then this is `None`, and a note says to keep the Secret.
pub(super) fn secret(intake: &mut Intake<'_>, name: &str, namespace: &str, data: &Node) -> Option<Node> {
    let credentials: Vec<_> =
        ["github_token", "github_app_private_key"].iter().filter_map(|key| data.get(key)).collect();
    let are_placeholders = credentials.iter().all(|value| has_placeholder(value.text()));
    if !credentials.is_empty() && (intake.options.with_secrets || are_placeholders) {
        return Some(node!({"stringData": data}).at(&data.origin));
    }
    let help = format!(
        "keep the chart's Secret: `kubectl annotate secret {name} -n {namespace} helm.sh/resource-policy=keep \
         argocd.argoproj.io/sync-options=Prune=false,Delete=false`; or pass `--with-secrets`"
    );
    let message = format!("the credentials are left out; the fleet names the Secret that the chart made, `{name}`");
    intake.note(&data.origin, message, help);
    None
}
