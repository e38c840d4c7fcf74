//! Who may use a runner, what it runs, and as whom.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::plan;
use crate::arc;
use crate::diagnostic::redact;
use crate::kubernetes::Kind;
use crate::resolve::{Container, Fleet, Runner, ScopeKind};

/// Names are as the cluster has them, but for the hash of a generated Secret.
pub(super) struct Audit {
    /// A repository has none.
    pub group: Option<String>,
    pub url: String,
    pub image: String,
    /// Those of the runner pod and the job pod.
    pub images: BTreeSet<String>,
    pub account: String,
    pub job_account: Option<String>,
    pub secret: String,
    /// What those two pods may do on their node.
    pub privileges: BTreeSet<String>,
}

impl Audit {
    pub fn of(fleet: &Fleet, runner: &Runner) -> Self {
        let shown = |text: &str| redact(&fleet.hidden.masked_text(text));
        let named = |kind, name: &str, is_ours: bool| {
            let beside = fleet.kustomized.beside.find(kind, &runner.namespace, name, &fleet.kustomized.affixes);
            shown(&if is_ours {
                fleet.final_name(name)
            } else {
                beside.map_or(name, |target| &target.id.name).to_owned()
            })
        };
        let account = |name: &str| {
            named(
                Kind::ACCOUNT,
                name,
                runner.declared_account(name).is_none_or(|account| account.settings.is_created()),
            )
        };
        let (pods, secret) = (|| [&runner.pod].into_iter().chain(&runner.job), runner.fields().secret().text());
        let group = runner.fields().group().stated().unwrap_or(arc::DEFAULT_GROUP);
        Self {
            group: (runner.scope.kind != ScopeKind::Repository).then(|| shown(group)),
            url: shown(&runner.url),
            image: shown(runner.container().and_then(Container::image).unwrap_or_default()),
            images: pods().flat_map(|pod| pod.all_containers().filter_map(Container::image)).map(shown).collect(),
            account: account(&runner.account),
            job_account: runner
                .job
                .as_ref()
                .map(|job| job.account.as_deref().map_or_else(|| "default".to_owned(), account)),
            secret: named(Kind::SECRET, secret, fleet.written().secrets().has(secret)),
            privileges: pods()
                .flat_map(|pod| plan::privileges_on_node(&pod.template()["spec"]))
                .map(|privilege| shown(&privilege))
                .collect(),
        }
    }

    /// A job pod's account follows the runner's.
    pub fn cells(self) -> [String; 6] {
        let accounts = [self.account].into_iter().chain(self.job_account).join(",");
        let privileges =
            if self.privileges.is_empty() { "none".to_owned() } else { self.privileges.into_iter().join(",") };
        [self.group.unwrap_or_else(|| "-".to_owned()), self.url, self.image, accounts, self.secret, privileges]
    }
}
