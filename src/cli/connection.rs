//! The flags that name a cluster, and say how long to wait for it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use crate::cluster::Cluster;
use crate::diagnostic::{Diagnostics, Reported, redact};

#[derive(Args)]
pub(super) struct Connection {
    /// The kubeconfig [default: $KUBECONFIG, else ~/.kube/config; never a pod's own account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// One of its contexts [default: the current one]
    #[arg(long)]
    context: Option<String>,
}

impl Connection {
    pub(super) fn open(&self, diagnostics: &mut Diagnostics) -> Result<Cluster, Reported> {
        let cluster = diagnostics.require(Cluster::connect(self.kubeconfig.as_deref(), self.context.as_deref()))?;
        super::console::say(&format!("cluster: {}", redact(cluster.server())));
        Ok(cluster)
    }
}

#[derive(Args)]
pub(super) struct Timeout {
    /// How long to wait for running jobs and the controller: 90s, 10m, 1h
    #[arg(long, default_value = "10m", value_parser = duration)]
    timeout: Duration,
}

impl Timeout {
    pub(super) fn deadline(&self) -> Option<Instant> {
        Instant::now().checked_add(self.timeout)
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().map(Duration::from_secs).ok();
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    seconds.or_else(with_unit).ok_or_else(|| "write it like 90s, 10m or 1h".to_owned())
}
