use std::path::PathBuf;

use clap::Args;
use runner_fleet_cluster::agent::{self, Sets, Task};
use runner_fleet_core::diagnostic::{Diagnostics, Reported};
use runner_fleet_core::resolve::Controller;

use super::connection::{self, Connection, Timeout};
use super::target;
use crate::cli::{Output, load};

/// Give each scheduled set the minimum that is due, record each set's findings on it, and end
///
/// This is what the CronJob of `spec.agent` runs. Changes nothing without --yes. Exits with 1 if a set could not be dealt
/// with; a finding alone is no failure.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  runner-fleet agent fleet.yaml --at 2027-01-04T09:00:00+01:00\n  runner-fleet agent --yes --repair"
)]
pub struct Agent {
    /// A fleet and its teams, or manifests: only their sets [default: those of every fleet]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: load::Reading,
    /// Follow the schedules as at this time, such as 2027-01-04T09:00:00+01:00 [default: now]
    #[arg(long, value_name = "TIME", value_parser = crate::cli::time)]
    at: Option<jiff::Timestamp>,
    /// Make the changes
    #[arg(long)]
    yes: bool,
    /// Also make the repairs that can lose no job [default: the fleet's `agent.repair`]
    #[arg(long)]
    repair: bool,
    /// In place of a PATH: the sets with this fleet's label
    #[arg(long, value_name = "NAME", conflicts_with = "paths", requires = "namespace")]
    fleet: Option<String>,
    /// With --fleet: a namespace that has its sets; repeat it for more
    #[arg(long, requires = "fleet")]
    namespace: Vec<String>,
    /// With --fleet: where the controller and the listeners run
    #[arg(long, value_name = "NAMESPACE", requires = "fleet", default_value = Controller::DEFAULT_NAMESPACE)]
    controller_namespace: String,
    /// Use the account of the pod that this runs in, and no kubeconfig
    #[arg(long, conflicts_with_all = ["kubeconfig", "context"])]
    in_cluster: bool,
    /// With --in-cluster: where the account's token and ca.crt are
    #[arg(
        long,
        value_name = "DIR",
        env = "RUNNER_FLEET_ACCOUNT_DIR",
        default_value = "/var/run/secrets/kubernetes.io/serviceaccount"
    )]
    account_dir: PathBuf,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    connection: Connection,
}

impl Agent {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let desired = target::selected_if_named(&self.paths, &self.reading, diagnostics)?;
        let sets = match (&desired, &self.fleet) {
            (Some(desired), _) => Sets::Listed(desired),
            (None, Some(fleet)) => {
                Sets::Labelled { fleet, namespaces: &self.namespace, controller_namespace: &self.controller_namespace }
            }
            (None, None) => Sets::All,
        };
        let fleets = desired.as_ref().map_or(&[][..], |desired| &desired.fleets);
        let all_repair =
            !fleets.is_empty() && fleets.iter().all(|fleet| fleet.agent.as_ref().is_some_and(|agent| agent.repairs));
        let task = Task { sets, time: self.at, repairs: self.repair || all_repair, is_confirmed: self.yes };
        let cluster = if self.in_cluster {
            connection::in_pod(&self.account_dir, &self.timeout)
        } else {
            self.connection.open(Some(&self.timeout))
        };
        let ending = cluster
            .and_then(|cluster| agent::run(&cluster, &task).map_err(|error| error.diagnostics(cluster.address())));
        connection::recorded(ending, diagnostics).map(Output::from)
    }
}
