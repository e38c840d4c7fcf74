//! Whether a namespace would admit a set's pods under rules that no server has yet, so that no dry run can tell.

use super::needs::own_quota;
use super::pods::pod_security;
use super::rule::Report;
use crate::api::PodSecurity;
use crate::diagnostic::Diagnostics;
use crate::kubernetes::Kind;
use crate::resolve::{Objects, Pod, PodRole, Set};
use crate::yaml::Node;

/// Why the Namespaces, LimitRanges and quotas among `rules` refuse a pod of the set. `files` has its ConfigMaps.
pub fn refusals_of_pods(
    manifest: &Node,
    listeners_namespace: Option<&str>,
    rules: &Objects<'_>,
    files: &Objects<'_>,
) -> Vec<String> {
    let set = Set::of_manifest(manifest, files, &mut Diagnostics::default());
    let namespace_of =
        |pod: &Pod| if pod.role == PodRole::Listener { listeners_namespace } else { Some(set.namespace.as_str()) };
    let pods: Vec<_> = set.pods().filter_map(|pod| Some((namespace_of(pod)?, pod))).collect();
    let (mut of_levels, mut of_limits) = (Diagnostics::default(), Diagnostics::default());
    for (namespace, pod) in &pods {
        if let Some(namespace) = rules.get(&Kind::NAMESPACE.id("", namespace)) {
            let level = PodSecurity::of_namespace(namespace);
            pod_security::judge(level, &set, pod, &mut Report::of_errors(&mut of_levels));
        }
    }
    own_quota::judge(rules, pods.into_iter(), &mut Report::of_errors(&mut of_limits));
    // One reason of each kind is enough to refuse.
    let first = |found: Diagnostics, rule: &str| {
        Some(format!("it violates {rule}: {}", found.into_iter().next()?.message.text()))
    };
    first(of_levels, "PodSecurity").into_iter().chain(first(of_limits, "a LimitRange or a quota")).collect()
}
