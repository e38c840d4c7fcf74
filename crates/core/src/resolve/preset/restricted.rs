//! What `podSecurity: restricted` fills in.

use crate::api::Os;
use crate::arc::RUNNER_USER;
use crate::yaml::{Node, node};

pub(super) fn contexts(os: Os) -> Node {
    match os {
        // The kubelet refuses `runAsNonRoot` for an image that names its user, as the runner's does, or that has none.
        Os::Linux => node!({
            "pod": {"securityContext": {
                "runAsNonRoot": true,
                "runAsUser": RUNNER_USER,
                "seccompProfile": {"type": "RuntimeDefault"},
            }},
            "containerDefaults": {
                "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
            },
        }),
        // Only a pod that names its system is excused from the fields that Windows lacks.
        Os::Windows => node!({"pod": {"os": {"name": "windows"}, "securityContext": {"runAsNonRoot": true}}}),
    }
}
