use crate::kubernetes::Image;
use crate::resolve::Set;
use crate::rules::{Platform, Report, rule};

rule! {
    /// The Docker daemon lacks what it needs: privilege, a file system that it may write, and root, unless it is the
    /// rootless one, which needs any other user. No job on this runner gets Docker.
    ///
    /// ```yaml
    /// defaults: {containerMode: dind, pod: {securityContext: {runAsUser: 1001}}}
    /// ```
    "daemon-cannot-start", Error, Set
}

fn check(_: &Platform<'_>, set: &Set, report: &mut Report<'_>) {
    let Some(daemon) = set.daemon() else { return };
    let (pod, context, image) = (&set.pod, daemon.fields().security(), Image::new(daemon.fields().image().text()));
    // Another image may need none of this.
    if image.name.rsplit('/').next() != Some("docker") {
        return;
    }
    let (user, is_rootless) = (pod.user_of(daemon), image.tag.is_some_and(|tag| tag.contains("rootless")));
    if !is_rootless && image.tag.is_some() && user.as_int().is_some_and(|user| user != 0) {
        let help = "give `containers.dind` `securityContext: {runAsUser: 0, runAsNonRoot: false}`; \
            or use `containerMode: dind-rootless` with its image";
        report.at(&user.origin, "the Docker daemon runs as this user, and exits unless it is root", help);
    }
    // Sysbox and the like give a container what it needs without privilege.
    let has_own_runtime = pod.spec().runtime_class().is_present() || pod.spec().host_users().is_false();
    if !context.privileged().is_true() && !has_own_runtime {
        let help = "keep `privileged: true`, or give the pod a `runtimeClassName` that runs Docker without it";
        report.at(
            context.privileged().origin.or(&daemon.origin),
            "the Docker daemon exits unless it is privileged",
            help,
        );
    }
    if context.read_only_root().is_true() && !is_rootless && daemon.mount_at("/tmp").is_none() {
        let help = "remove this, or mount a volume at /tmp, where it unpacks and builds";
        report.at(&context.read_only_root().origin, "the Docker daemon has to write outside its volumes", help);
    }
}
