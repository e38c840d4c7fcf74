use crate::api::{ContainerMode, Os};
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// A Windows runner has a container mode. Neither dind nor the container hooks run there.
    ///
    /// ```yaml
    /// defaults:
    ///   os: windows
    ///   containerMode: dind
    ///   containers: {runner: {image: "example.com/windows:1"}}
    /// ```
    "windows-mode", Fixed, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    if runner.settings.os == Os::Windows && runner.mode() != ContainerMode::None {
        let message = format!("`containerMode: {}` does not work on Windows", runner.mode().as_str());
        report.at(&runner.fields().os().origin, message, "write `containerMode: none` beside it");
    }
}
