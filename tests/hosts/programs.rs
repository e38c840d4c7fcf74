//! Finding the hosts' programs, and starting them on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU16, Ordering};

use runner_fleet_support::cluster::{Daemon, eventually};
use runner_fleet_support::*;

/// A program or a folder of CRDs.
pub fn provided(name: &str) -> PathBuf {
    let path = setting("HOST_BINARIES").join(name);
    assert!(path.exists(), "HOST_BINARIES has no {name}: see docs/development.md");
    path
}

/// Below the range that the system hands out, so that no connection takes it before its server has started.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(21_000);
    let mut ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed));
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

/// `line` may begin with variables. It gets none of the user's but the PATH, so no proxy, cluster or git settings.
pub fn start(folder: &Folder, name: &str, line: &str) -> Daemon {
    let binaries = std::path::Path::new(binary()).parent().unwrap().display();
    let hosts = setting("HOST_BINARIES");
    let own = format!(
        r#"PATH="{binaries}:{}:$PATH" HOME="$PWD" TMPDIR="$PWD/tmp/{name}" KUBECONFIG="$PWD/kubeconfig""#,
        hosts.display()
    );
    std::fs::create_dir_all(folder.path().join("tmp").join(name)).unwrap();
    Daemon::in_shell(folder, name, &format!("env -i GOGC=400 {own} {line}"))
}

#[track_caller]
pub fn await_port(what: &str, port: u16) {
    eventually(&format!("{what} listens"), || TcpStream::connect(("127.0.0.1", port)).is_ok());
}

/// The last errors in the log of a program that `start` ran.
pub fn errors_of(folder: &Folder, name: &str) -> String {
    let log = std::fs::read_to_string(folder.path().join(format!("{name}.log"))).unwrap_or_default();
    let errors = Vec::from_iter(log.lines().filter(|line| line.contains("error") || line.contains("fatal")));
    errors[errors.len().saturating_sub(5)..].join("\n")
}
