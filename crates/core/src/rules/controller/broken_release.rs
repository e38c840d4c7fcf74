use url::Url;

use crate::arc::Version;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// This release of ARC cannot serve the runner, though all looks healthy: 0.14.0 takes no job from GitHub Enterprise
    /// Server.
    ///
    /// ```yaml
    /// arcVersion: 0.14.0
    /// defaults: {githubServerUrl: "https://github.example.com"}
    /// ```
    "broken-release", Error, Set
}

fn check(platform: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let is_hosted = |host: &str| matches!(host, "github.com" | "www.github.com") || host.ends_with(".ghe.com");
    if platform.version == Version(0, 14, 0)
        && Url::parse(&set.url).is_ok_and(|url| !url.host_str().is_some_and(is_hosted))
    {
        let message = "ARC 0.14.0 takes no job from GitHub Enterprise Server";
        report.at(&platform.stated_version.origin, message, "upgrade to 0.14.1 or later");
    }
}
