use crate::rules::rule;

rule! {
    /// `check --workflows`: no runner serves a job's `runs-on`, or its runner cannot run it. It passes over GitHub's own
    /// runners, and over a job with a label or a group that `spec.otherRunners` matches. Four findings are warnings at
    /// most: a near miss of a label, a maximum of 0, `docker` on a runner without a daemon, and `docker run -v` of a folder
    /// that the daemon does not share.
    ///
    /// ```yaml workflow
    /// jobs: {build: {runs-on: smal}}
    /// ```
    "workflow", Error
}
