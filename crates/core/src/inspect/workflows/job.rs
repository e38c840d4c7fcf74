//! What one job of a workflow asks of its runner.

use std::fmt;

use itertools::Itertools;

use super::matrix::filled;
use crate::yaml::Node;

/// How the labels of GitHub's own runners start.
const HOSTED: [&str; 4] = ["ubuntu-", "windows-", "macos-", "xcode-"];
/// The words that follow, beside a version, in the labels that every account has.
const HOSTED_WORDS: [&str; 8] = ["latest", "slim", "arm", "arm64", "intel", "large", "xlarge", "vs"];
/// A group's name may follow one of these, which says whose group it is.
const GROUP_OWNERS: [&str; 4] = ["organization/", "org/", "enterprise/", "ent/"];
const DOCKER_ACTIONS: [&str; 3] = ["docker/build-push-action", "docker/bake-action", "docker/setup-qemu-action"];
const DOCKER_COMMANDS: [&str; 10] =
    ["build", "compose", "create", "exec", "images", "load", "pull", "push", "run", "tag"];

/// A job's `runs-on`, in lower case, as GitHub compares it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Target {
    pub labels: Vec<String>,
    pub group: Option<String>,
}

impl Target {
    /// `runs_on` has its expressions filled in.
    pub fn new(runs_on: &Node) -> Self {
        let written = if runs_on.is_map() { &runs_on["labels"] } else { runs_on };
        let labels = written.items().iter().chain([written]).filter_map(Node::to_text);
        let group = runs_on["group"].as_str().map(str::to_lowercase);
        Self { labels: labels.map(|label| label.to_lowercase()).collect(), group }
    }

    /// Its group as written, and without the owner.
    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        let bare =
            self.group.iter().filter_map(|group| GROUP_OWNERS.iter().find_map(|owner| group.strip_prefix(owner)));
        self.group.as_deref().into_iter().chain(bare)
    }

    /// Its one label, if that may be a runner of GitHub's.
    pub fn hosted_label(&self) -> Option<&str> {
        match self.labels.as_slice() {
            [label] if HOSTED.iter().any(|start| label.starts_with(start)) => Some(label),
            _ => None,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let group = self.group.iter().map(|group| format!("group: {group}"));
        f.write_str(&self.labels.iter().cloned().chain(group).join(", "))
    }
}

/// Whether a hosted label is of GitHub's own making, like `ubuntu-24.04-arm`. Larger runners have any name.
pub(super) fn is_standard(label: &str) -> bool {
    let mut words =
        label.split('-').skip(1).map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'));
    words.all(|word| word.is_empty() || HOSTED_WORDS.contains(&word))
}

/// One job, for one row of its matrix.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub workflow: &'a Node,
    pub written: &'a Node,
    pub row: &'a Node,
}

impl<'a> Job<'a> {
    /// `None` if an expression decides it.
    pub fn has_container(self) -> Option<bool> {
        let container = &self.written["container"];
        let image = if container.is_map() { &container["image"] } else { container };
        Some(!filled(image, self.row)?.text().is_empty())
    }

    pub fn services(self) -> Option<&'a Node> {
        self.written.get("services").filter(|services| !services.is_empty())
    }

    /// What in it takes a container. One that an expression may leave empty does not count.
    pub fn container_need(self) -> Option<&'a Node> {
        let container = (self.has_container() == Some(true)).then_some(&self.written["container"]);
        let step = || self.steps().map(|step| &step["uses"]).find(|uses| uses.text().starts_with("docker://"));
        container.or(self.services()).or_else(step)
    }

    /// The first step that talks to a Docker daemon, unless the job may bring one of its own.
    pub fn daemon_need(self) -> Option<&'a Node> {
        let brings_own = |step: &Node| {
            step["with"].has("driver")
                || step["uses"].text().contains("setup-docker")
                || ["DOCKER_HOST", "dockerd", "podman", "buildx create"]
                    .iter()
                    .any(|word| step["run"].text().contains(word))
        };
        let mut holders = self.steps().chain([self.written, self.workflow]);
        if holders.any(|holder| holder["env"].has("DOCKER_HOST") || brings_own(holder)) {
            return None;
        }
        // A condition may keep a step to another row of the matrix.
        let mut steps = self.steps().filter(|step| !step.has("if") || self.row.is_empty());
        steps.find_map(|step| {
            let is_action = DOCKER_ACTIONS.contains(&step["uses"].text().split('@').next()?);
            is_action.then_some(&step["uses"]).or(calls_docker(step["run"].text()).then_some(&step["run"]))
        })
    }

    /// Each literal path that a step binds into a container, with that step's script.
    pub fn bound_paths(self) -> impl Iterator<Item = (String, &'a Node)> {
        let scripts = self.steps().map(|step| &step["run"]);
        scripts.flat_map(|script| bound_paths(script.text()).into_iter().map(move |path| (path, script)))
    }

    fn steps(self) -> impl Iterator<Item = &'a Node> {
        self.written["steps"].items().iter()
    }
}

/// The words after `docker` in each call of it.
fn docker_calls(script: &str) -> Vec<Vec<String>> {
    let script = script.replace("\\\n", " ");
    let calls =
        script.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(|line| line.split(['&', ';']));
    let arguments = |call: &str| {
        let mut words = call.split_whitespace().skip_while(|word| *word == "sudo");
        (words.next()? == "docker").then(|| words.map(|word| word.replace(['"', '\''], "")).collect())
    };
    calls.filter_map(arguments).collect()
}

fn calls_docker(script: &str) -> bool {
    docker_calls(script).iter().any(|words| match words.as_slice() {
        [first, command, ..] if first == "buildx" => matches!(command.as_str(), "build" | "bake"),
        [command, ..] => DOCKER_COMMANDS.contains(&command.as_str()),
        [] => false,
    })
}

fn bound_paths(script: &str) -> Vec<String> {
    let source = |[before, word]: &[String; 2]| {
        let (flag, value) = word.split_once('=').filter(|_| word.starts_with('-')).unwrap_or((before, word));
        let path = match flag {
            "-v" | "--volume" => value.split_once(':')?.0,
            "--mount" => {
                value.split(',').find_map(|part| part.strip_prefix("source=").or(part.strip_prefix("src=")))?
            }
            _ => return None,
        };
        path.starts_with('/').then(|| path.to_owned())
    };
    let starts_container = |words: &&Vec<String>| words.iter().take(2).any(|word| word == "run" || word == "create");
    docker_calls(script)
        .iter()
        .filter(starts_container)
        .flat_map(|words| words.array_windows().filter_map(source))
        .collect()
}
