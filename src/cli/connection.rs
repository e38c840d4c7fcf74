//! The flags that name a cluster.

use std::path::PathBuf;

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
