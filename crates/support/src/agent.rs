//! The agent, run as its CronJob would run it.

use crate::cluster::Cluster;
use crate::*;

/// Merged into a fleet's `spec`: one runner at night, and three from 07:00 to 19:00 UTC.
pub const SCHEDULED: &str =
    "{agent: {image: registry.example.com/runner-fleet:1, repair: true}, defaults: {minRunners: 1,
    schedule: {timeZone: UTC, windows: {office: {from: '07:00', to: '19:00', minRunners: 3}}}}}";
pub const BY_DAY: &str = "--at=2027-01-04T07:00:00Z";
pub const AT_NIGHT: &str = "--at=2027-01-04T19:00:00Z";
pub const AGENT: &str = "system:serviceaccount:arc-systems:ci-agent";

impl Cluster {
    /// With the arguments and the account of the one CronJob, and then `flags`. It must be denied nothing.
    #[track_caller]
    pub fn run_agent(&self, flags: &[&str]) -> Run {
        let mut run = None;
        let requests = self.requests_of(|| run = Some(Run::of(self.agent_command(&[binary()]).args(flags), "")));
        let is_denied = |event: &&Value| {
            text(&event["user"]["username"]).ends_with("ci-agent") && event["responseStatus"]["code"] == 403
        };
        assert_eq!(Vec::from_iter(requests.iter().filter(is_denied).map(|event| text(&event["requestURI"]))), [""; 0]);
        run.unwrap()
    }

    /// `program` stands for the image's entry point. The pod's variables and files all lead to this test's server.
    pub fn agent_command(&self, program: &[&str]) -> assert_cmd::Command {
        let pod =
            self.get("cronjobs -n arc-systems")["items"][0]["spec"]["jobTemplate"]["spec"]["template"]["spec"].take();
        let token =
            self.kubectl(&format!("create token {} -n arc-systems", text(&pod["serviceAccountName"]))).ok().stdout;
        self.folder.write("account/token", token.trim());
        self.folder.write("account/ca.crt", self.certificate());
        let mut agent = command(program[0]);
        agent.args(&program[1..]).args(items(&pod["containers"][0]["args"]).iter().map(text)).envs([
            ("KUBERNETES_SERVICE_HOST", "127.0.0.1"),
            ("KUBERNETES_SERVICE_PORT", self.url.rsplit(':').next().unwrap()),
            ("RUNNER_FLEET_ACCOUNT_DIR", self.folder.path().join("account").to_str().unwrap()),
        ]);
        agent
    }

    /// Of the set called `name` in `arc-runners`.
    #[track_caller]
    pub fn minimum(&self, name: &str) -> Option<u64> {
        self.get(&format!("autoscalingrunnerset {name} -n arc-runners"))["spec"]["minRunners"].as_u64()
    }
}
