use crate::api::ContainerMode;
use crate::resolve::{Fleet, Runner};
use crate::rules::{Report, rule};

rule! {
    /// `dind.groupID` has no effect, since the `dind` container's own `args` or variables do not use it.
    ///
    /// ```yaml
    /// defaults:
    ///   containerMode: dind
    ///   dind: {groupID: 999}
    ///   containers: {dind: {args: [dockerd, "--host=unix:///var/run/docker.sock"]}}
    /// ```
    "daemon-setting-ignored", Error, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    let (Some(daemon), Some(group), ContainerMode::Dind) =
        (runner.daemon(), runner.settings.dind.group_id, runner.mode())
    else {
        return;
    };
    let group = group.to_string();
    let has_variable = daemon.fields().env()["DOCKER_GROUP_GID"]["value"].text() == group;
    let uses_it = |word: &str| {
        word.rsplit(['=', ' ']).any(|part| part == group) || has_variable && word.contains("DOCKER_GROUP_GID")
    };
    if !daemon.fields().words().any(uses_it) {
        let help = "give `containers.dind.args` the flag `--group=$(DOCKER_GROUP_GID)` and leave that variable alone, \
            or remove this";
        report.at(&runner.fields().dind().group_id().origin, "the daemon is not started with this group", help);
    }
}
