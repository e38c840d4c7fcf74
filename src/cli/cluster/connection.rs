//! The flags that name a cluster, and say how long to wait for it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use runner_fleet_cluster::{Client, Cluster, Deadline, Ending, Error};
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind, redact};

use crate::cli::{Output, console};

#[derive(Args)]
pub struct Connection {
    /// The kubeconfig [default: $KUBECONFIG, else ~/.kube/config; never a pod's own account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// One of its contexts [default: the current one]
    #[arg(long)]
    context: Option<String>,
}

impl Connection {
    pub(super) fn open(&self, timeout: Option<&Timeout>) -> Result<Cluster<'static>, Vec<Diagnostic>> {
        let client = Client::new(self.kubeconfig.as_deref(), self.context.as_deref()).map_err(|message| {
            let file =
                self.kubeconfig.as_ref().map_or_else(|| "the kubeconfig".to_owned(), |path| path.display().to_string());
            vec![kind::CLUSTER.at(&Origin::named(file), message, "name a cluster with `--kubeconfig` and `--context`")]
        })?;
        contact(client, timeout)
    }

    /// Connects, and does `work`. An error of either is recorded.
    pub fn with<T>(
        &self,
        timeout: Option<&Timeout>,
        diagnostics: &mut Diagnostics,
        work: impl FnOnce(&Cluster<'_>) -> Result<T, Error>,
    ) -> Result<T, Reported> {
        // Whoever reads them may still want to stop the run.
        console::report(&diagnostics.take_warnings());
        let cluster = self.open(timeout);
        recorded(
            cluster.and_then(|cluster| work(&cluster).map_err(|error| error.diagnostics(cluster.address()))),
            diagnostics,
        )
    }
}

/// As the account whose files are in `folder`.
pub(super) fn in_pod(folder: &Path, timeout: &Timeout) -> Result<Cluster<'static>, Vec<Diagnostic>> {
    let client = Client::in_pod(folder).map_err(|message| {
        vec![kind::CLUSTER.at(
            &Origin::named("--in-cluster"),
            message,
            "outside a pod, leave this flag out and use a kubeconfig",
        )]
    })?;
    contact(client, Some(timeout))
}

fn contact(client: Client, timeout: Option<&Timeout>) -> Result<Cluster<'static>, Vec<Diagnostic>> {
    let cluster = Cluster::new(client, timeout.map(Timeout::deadline), &report);
    cluster.make_contact().map_err(|error| error.diagnostics(cluster.address()))?;
    report(&format!("cluster: {}", cluster.address()));
    Ok(cluster)
}

pub(super) fn recorded<T>(result: Result<T, Vec<Diagnostic>>, diagnostics: &mut Diagnostics) -> Result<T, Reported> {
    result.map_err(|mut errors| {
        let last = errors.pop().unwrap_or_else(|| kind::REFUSED.at(&Origin::BUILT_IN, "the command was refused", ""));
        diagnostics.extend(errors);
        diagnostics.fail(last)
    })
}

// A server's words and a kubeconfig's may hold a credential. Text that is no `Message` leaves by one of these three.

fn report(progress: &str) {
    console::say(&redact(progress));
}

pub(super) fn show(preview: &str) -> Result<(), Diagnostic> {
    console::print(&redact(preview))
}

impl From<Ending> for Output {
    fn from(Ending { is_finished, text }: Ending) -> Self {
        Self { text: redact(&text), passed: is_finished }
    }
}

#[derive(Args)]
pub struct Timeout {
    /// When to give up, whether on running jobs, the controller or the server: 90s, 10m, 1h [default: 10m, not counting the
    /// time between deleting a set and making it again]
    #[arg(long, value_parser = duration)]
    timeout: Option<Duration>,
}

impl Timeout {
    fn deadline(&self) -> Deadline {
        self.timeout.map_or(Deadline::Default(Duration::from_secs(600)), Deadline::Given)
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().map(Duration::from_secs).ok();
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    seconds.or_else(with_unit).ok_or_else(|| "write it like 90s, 10m or 1h".to_owned())
}
