//! Waits until sets serve, after an apply or a restart. On the way it repairs the listeners that ARC leaves dead.

mod lack;
mod look;

use std::collections::BTreeSet;

use look::{Clocks, Look};
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::references;

use super::api::{Cluster, Error, Request};
use super::desired::Desired;
use super::executor::{Ending, Executor};
use super::snapshot::Snapshot;
use super::survey::Survey;
use super::{doctor, selection};
use crate::doctor::{Churn, Problem};

/// When a set counts as serving.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// It has its listener, or gets it when its running jobs have ended.
    ListenerToCome,
    Listener,
    /// It also has its minimum of ready runners.
    Runners,
}

pub struct Wait<'a> {
    pub desired: &'a Desired,
    pub sets: &'a BTreeSet<ObjectId>,
    pub aim: Aim,
    /// Those that the preflight has found unable to work.
    pub hopeless: &'a BTreeSet<ObjectId>,
}

impl Wait<'_> {
    /// The text of the ending follows `done`, which tells what the command did before.
    pub fn run(&self, cluster: &Cluster<'_>, done: &str) -> Result<Ending, Error> {
        let (start, mut clocks, mut sets) = (cluster.elapsed(), Clocks::default(), self.sets.clone());
        let mut churn = Churn::default();
        let ending = Executor::new(cluster).with_prefix("fixed: ").run(|journal| {
            let mut survey = Survey::new(cluster);
            survey.list_workloads(&selection::namespaces(Some(self.desired)))?;
            survey.find_if_allowed(&self.secrets(&survey.snapshot))?;
            let mut findings = doctor::examine_queues(&survey.snapshot, cluster.now());
            churn.note(&survey.snapshot, cluster.now());
            findings.extend(churn.findings());
            // `--wait` also answers for the sets that have not changed, if they crash or their listener can be mended.
            let joining = findings.iter().filter(|finding| match finding.problem {
                Problem::Crashing | Problem::ListenerCrashing => finding.stops_service,
                problem => finding.repair_of_listener().is_some() && problem != Problem::OutdatedRunner,
            });
            let is_awaited = |id: &&ObjectId| self.aim == Aim::Runners && self.desired.objects.contains_key(id);
            sets.extend(joining.flat_map(|finding| &finding.objects).filter(is_awaited).cloned());
            let wait = &Wait { sets: &sets, ..*self };
            let look = Look {
                wait,
                snapshot: &survey.snapshot,
                findings: findings.into_iter().filter_map(|finding| finding.narrowed_to(&sets)).collect(),
                is_in_doubt: churn.in_doubt().any(|set| sets.contains(set) || is_awaited(&set)),
                time: cluster.elapsed() - start,
                now: cluster.now(),
            };
            Ok(look.next(journal, &mut clocks))
        })?;
        Ok(Ending { text: format!("{done}{}", ending.text), ..ending })
    }

    /// Requests for the sets' credentials, but for those that an operator is yet to make.
    fn secrets(&self, snapshot: &Snapshot) -> Vec<Request> {
        let ordered: BTreeSet<_> =
            self.desired.objects.values().filter_map(|manifest| references::ordered_secret(&manifest.tree)).collect();
        let sets = self.sets.iter().filter_map(|id| snapshot.get(id));
        let secrets = sets.flat_map(|set| references::of_connection(set.tree())).filter(|id| id.is(Kind::SECRET));
        secrets
            .into_iter()
            .collect::<BTreeSet<_>>()
            .difference(&ordered)
            .map(|id| Request::get(Kind::SECRET, id).whole())
            .collect()
    }
}
