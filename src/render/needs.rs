//! What a set needs beside it.

use super::ObjectId;
use crate::api::key as ours;
use crate::arc::key;
use crate::yaml::Node;

/// The objects of its own namespace that an AutoscalingRunnerSet names, rendered or live.
pub fn needs(set: &Node) -> Vec<ObjectId> {
    const RBAC: &str = "rbac.authorization.k8s.io/v1";
    let (spec, annotations) = (&set["spec"], &set["metadata"]["annotations"]);
    let pod = &spec["template"]["spec"];
    let manager = |chart_key| annotations.get(ours::MANAGER_ROLE).unwrap_or(&annotations[chart_key]);
    let mut named = vec![
        ("v1", "Secret", if spec.has("vaultConfig") { Node::ABSENT } else { &spec["githubConfigSecret"] }),
        ("v1", "Secret", &spec["proxy"]["http"]["credentialSecretRef"]),
        ("v1", "Secret", &spec["proxy"]["https"]["credentialSecretRef"]),
        ("v1", "ConfigMap", &spec["githubServerTLS"]["certificateFrom"]["configMapKeyRef"]["name"]),
        ("v1", "ServiceAccount", &pod["serviceAccountName"]),
        (RBAC, "Role", manager(key::CLEANUP_MANAGER_ROLE)),
        (RBAC, "RoleBinding", manager(key::CLEANUP_MANAGER_BINDING)),
    ];
    named.extend(pod["volumes"].items().iter().map(|volume| ("v1", "ConfigMap", &volume["configMap"]["name"])));
    let namespace = set["metadata"]["namespace"].text();
    named
        .into_iter()
        .filter_map(|(api_version, kind, name)| Some(ObjectId::new(api_version, kind, namespace, name.as_str()?)))
        .collect()
}
