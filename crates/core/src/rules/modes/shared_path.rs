use std::path::{Component, Path};

use crate::arc::RUNNER_HOME;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// An entry of `dind.sharedPaths` is not a plain, absolute path, or its empty folder would hide what the runner or
    /// the daemon needs in order to start, or the two mount different folders there.
    ///
    /// ```yaml
    /// defaults: {containerMode: dind, dind: {sharedPaths: [/home/runner]}}
    /// ```
    "shared-path", Fixed, Runner
}

const NEEDED: [&str; 11] =
    ["/bin", "/dev", "/etc/ssl", "/lib", "/proc", "/run", "/sbin", "/sys", "/usr/local/bin", "/usr/bin", "/var/run"];

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    if runner.mode().is_dind() {
        for written in runner.fields().dind().shared_paths().items() {
            let (path, home) = (Path::new(written.text()), Path::new(RUNNER_HOME));
            let needed = NEEDED.map(Into::into).into_iter().chain(["bin", "externals"].map(|folder| home.join(folder)));
            if !written.text().starts_with('/') || path.components().any(|part| part == Component::ParentDir) {
                report.at(&written.origin, "this is not a plain, absolute path", "write it like `/tmp`");
            } else if let Some(hidden) = needed.into_iter().find(|needed| needed.starts_with(path)) {
                let help = format!("share a folder that only jobs use, such as `/tmp` or `{RUNNER_HOME}/.cache`");
                report.at(&written.origin, format!("an empty folder here would hide {}", hidden.display()), help);
            } else if let Some((client, daemon)) = runner.container().zip(runner.daemon())
                && client.on_volume(written.text()) != daemon.on_volume(written.text())
            {
                let help = "mount the same volume there in both, or in only one of them";
                report.at(&written.origin, "the runner and the daemon have different folders here", help);
            }
        }
    }
}
