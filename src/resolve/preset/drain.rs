//! What lets a job outlast the deletion of its pod.

use super::{DIND, RUNNER};
use crate::arc::WORK_DIRECTORY;
use crate::yaml::{Node, node};

/// GitHub's default limit for a job.
pub(super) const GRACE_SECONDS: u32 = 6 * 60 * 60;

/// `Runner.Worker` exists while there is a job. A start script may not pass the kubelet's signal on, and an idle runner
/// would then stay for the whole grace period, so the hook stops the runner itself.
const WAIT_FOR_JOB: &str = "while grep -qsx Runner.Worker /proc/[0-9]*/comm; do sleep 1; done\n\
    kill $(grep -lsx Runner.Listener /proc/[0-9]*/comm | cut -d/ -f3) 2>/dev/null || true\n";

fn hook(script: String) -> Node {
    node!({"lifecycle": {"preStop": {"exec": {"command": ["sh", "-c", script]}}}})
}

/// Kubernetes stops a native sidecar after the runner. A daemon in a plain container cannot see the runner's processes,
/// so it waits for a lock that the runner's hook holds, once that has had time to take it.
pub(super) fn fragment(has_plain_daemon: bool) -> Node {
    let lock = if has_plain_daemon { format!("command exec 9<{WORK_DIRECTORY} && flock 9\n") } else { String::new() };
    node!({
        "pod": {"terminationGracePeriodSeconds": GRACE_SECONDS},
        "containers": {
            RUNNER: (hook(lock + WAIT_FOR_JOB)),
            DIND: (has_plain_daemon.then(|| hook(format!("sleep 5; flock {WORK_DIRECTORY} true")))),
        },
    })
}
