use crate::api::ContainerMode;
use crate::arc::RUNNER_USER;
use crate::resolve::{Daemon, Set};
use crate::rules::{Platform, Report, rule};

rule! {
    /// In `dind` mode the runner is not in the group that may use the daemon's socket. GitHub's image puts only its own
    /// user, 1001, in only the default group, 123.
    ///
    /// ```yaml
    /// defaults: {containerMode: dind, containers: {runner: {securityContext: {runAsUser: 1000}}}}
    /// ```
    "docker-socket-denied", Warn, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let (Some(client), Some(daemon), ContainerMode::Dind) = (set.container(), set.daemon(), set.mode()) else {
        return;
    };
    let is_presets = client.variable("DOCKER_HOST").value().text() == "unix:///var/run/docker.sock"
        && *daemon.fields().args() == Daemon::rootful_arguments();
    let written = daemon.variable("DOCKER_GROUP_GID").value();
    let Some(group) = written.text().parse::<i64>().ok().filter(|_| is_presets && client.has_githubs_image()) else {
        return;
    };
    let (context, user) = (set.pod.spec().security(), set.pod.user_of(client));
    let mut groups = vec![context.fs_group(), context.run_as_group(), client.fields().security().run_as_group()];
    groups.extend(context.supplemental_groups().items());
    let has_images_groups = user.as_int().is_none_or(|user| user == i64::from(RUNNER_USER))
        && context.supplemental_groups_policy().text() != "Strict";
    let is_member = groups.iter().any(|own| own.as_int() == Some(group))
        || has_images_groups && [Daemon::DEFAULT_GROUP, RUNNER_USER].map(i64::from).contains(&group);
    if !is_member && user.as_int() != Some(0) {
        let cause = written.origin.or(&set.fields().dind().group().origin).or(&user.origin);
        let help = format!("write `pod.securityContext.supplementalGroups: [{group}]`");
        report.at(cause, format!("the runner is not in the group {group}, so it may not use Docker"), help);
    }
}
