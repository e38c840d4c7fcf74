//! Which sets a run is for, and what it reads about them.

use jiff::Timestamp;
use runner_fleet_core::arc;
use runner_fleet_core::kubernetes::Kind;
use smol_str::SmolStr;

use crate::api::{Cluster, Error};
use crate::desired::Desired;
use crate::live::Live;
use crate::selection;
use crate::snapshot::Snapshot;
use crate::survey::Survey;

pub struct Task<'a> {
    pub sets: Sets<'a>,
    /// The time for the schedules. `None` means now.
    pub time: Option<Timestamp>,
    pub repairs: bool,
    /// Without it, nothing is changed.
    pub is_confirmed: bool,
}

pub enum Sets<'a> {
    /// Those of every fleet in the cluster.
    All,
    Listed(&'a Desired),
    /// Those with a fleet's label. The agent's own account may read just these namespaces.
    Labelled {
        fleet: &'a str,
        namespaces: &'a [String],
        controller_namespace: &'a str,
    },
}

impl Sets<'_> {
    pub(super) fn read(&self, cluster: &Cluster<'_>) -> Result<Snapshot, Error> {
        let mut survey = Survey::new(cluster);
        let desired = if let Self::Listed(desired) = self { Some(*desired) } else { None };
        let namespaces = if let Self::Labelled { namespaces, controller_namespace, .. } = self {
            survey.list(Kind::DEPLOYMENT, &[controller_namespace])?;
            survey.list_families(namespaces, &[controller_namespace])?;
            namespaces.iter().map(SmolStr::new).collect()
        } else {
            let namespaces = selection::namespaces(desired);
            survey.list_workloads(&namespaces)?;
            selection::require_environment(&survey, desired)?;
            desired.map_or(namespaces, |desired| desired.sets().map(|set| set.id.namespace.clone()).collect())
        };
        match namespaces.iter().find_map(|namespace| survey.snapshot.blind_spot(&[arc::SET], namespace)) {
            Some(why) => Err(Error::Forbidden(why)),
            None => Ok(survey.snapshot),
        }
    }

    /// Whether `object` is one of these sets, or is left from a set of their fleet that has gone.
    pub(super) fn include(&self, object: &Live) -> bool {
        let Some((label, set)) = object.fleet().zip(object.set()) else { return false };
        match self {
            Self::All => true,
            Self::Listed(desired) if object.id == set => {
                desired.objects.get(&set).is_some_and(|wanted| wanted.fleet() == Some(label))
            }
            Self::Listed(desired) => {
                desired.sets().any(|wanted| wanted.id.namespace == set.namespace && wanted.fleet() == Some(label))
            }
            Self::Labelled { fleet, namespaces, .. } => {
                label == *fleet && namespaces.iter().any(|namespace| *namespace == set.namespace)
            }
        }
    }
}
