//! What lets a job outlast the deletion of its pod.
//!
//! A container that misses the kubelet's one signal stays for the whole grace period, and ARC makes no new pod for its runner
//! meanwhile. A first process misses it unless it has a handler.

use super::{DIND, RUNNER};
use crate::arc::WORK_DIRECTORY;
use crate::view::ContainerFields;
use crate::yaml::{Node, node};

/// GitHub's default limit for a job.
pub(super) const GRACE_SECONDS: u32 = 6 * 60 * 60;

/// `Runner.Worker` exists while there is a job. The last line stops a runner whose start script has missed the signal.
const WAIT_FOR_JOB: &str = "busy() { grep -qsx Runner.Worker /proc/[0-9]*/comm; }\n\
    while busy; do sleep 1; done\n\
    for second in $(seq 600); do\n  \
      sleep 1; busy || kill $(grep -lsx Runner.Listener /proc/[0-9]*/comm | cut -d/ -f3)\n\
    done >/dev/null 2>&1 &\n";
/// The daemon's start scripts have no handler, and what they become has.
const WAIT_FOR_HANDLER: &str = "while grep -qsxE 'dockerd-entrypo|dind' /proc/1/comm; do sleep 2; done\n";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Wait {
    /// A shell in the runner's container would not see this runner's processes, or would see others' too.
    Impossible,
    /// For Kubernetes' own grace period, since every pod would use up a longer one.
    Short,
    Long,
}

impl Wait {
    /// For a Linux pod with these `containers` and `initContainers`, as maps.
    pub fn beside(pod: &Node) -> Self {
        let sidecars = pod["initContainers"].entries().filter(|(_, init)| init["restartPolicy"].text() == "Always");
        let mut others =
            pod["containers"].entries().chain(sidecars).filter(|(name, _)| ![RUNNER, DIND].contains(&name.as_str()));
        if others.any(|(_, other)| never_heeds_signals(ContainerFields(other))) { Self::Short } else { Self::Long }
    }
}

/// Whether its first process ends up idling without a handler: as `sleep` or `tail`, or as a shell that loops or waits.
fn never_heeds_signals(container: ContainerFields<'_>) -> bool {
    let words: Vec<_> = container.words().collect();
    let is_idler = |word: &str| matches!(word.rsplit('/').next(), Some("sleep" | "tail"));
    let script = match words[..] {
        [program, ..] if is_idler(program) => return true,
        [shell, .., script] if shell.ends_with("sh") => script,
        _ => return false,
    };
    let commands: Vec<Vec<_>> =
        script.split([';', '\n', '&', '|']).map(|command| command.split_whitespace().collect()).collect();
    // What is left of `2>&1` is no command.
    let last = commands.iter().rfind(|command| command.first().is_some_and(|word| word.parse::<u8>().is_err()));
    let has_trap = commands.iter().any(|command| command.contains(&"trap"));
    match last.map_or(&[][..], Vec::as_slice) {
        ["exec", program, ..] => is_idler(program),
        [program, ..] => !has_trap && (is_idler(program) || ["done", "wait"].contains(program)),
        [] => false,
    }
}

fn hook(script: String) -> Node {
    node!({"lifecycle": {"preStop": {"exec": {"command": ["sh", "-c", script]}}}})
}

/// Kubernetes stops a native sidecar after the runner. A daemon in a plain container cannot see the runner's processes,
/// so it waits for a lock that the runner's hook holds, once that has had time to take it.
pub(super) fn fragment(wait: Wait, has_daemon: bool, is_sidecar: bool) -> Option<Node> {
    let (lock, wait_for_lock) = if has_daemon && !is_sidecar {
        (format!("command exec 9<{WORK_DIRECTORY} && flock 9\n"), format!("sleep 5; flock {WORK_DIRECTORY} true\n"))
    } else {
        Default::default()
    };
    (wait != Wait::Impossible).then(|| {
        node!({
            "pod": {"terminationGracePeriodSeconds": ((wait == Wait::Long).then_some(GRACE_SECONDS))},
            "containers": {
                RUNNER: (hook(lock + WAIT_FOR_JOB)),
                DIND: (has_daemon.then(|| hook(wait_for_lock + WAIT_FOR_HANDLER))),
            },
        })
    })
}
