//! Whether each job of some workflows has a runner that can run it.

mod matrix;

use std::collections::{BTreeSet, HashMap};

use crate::arc;
use crate::diagnostic::{Diagnostics, kind, suggest};
use crate::yaml::Node;
use matrix::{filled, rows};

/// How the labels of GitHub's own runners start.
const HOSTED: [&str; 3] = ["ubuntu-", "windows-", "macos-"];

struct Set {
    /// In lower case, as GitHub compares them.
    labels: BTreeSet<String>,
    group: String,
    runs_containers: bool,
    needs_job_container: bool,
}

/// The sets that jobs may ask for, by each of their labels.
#[derive(Default)]
pub struct Runners {
    sets: Vec<Set>,
    by_label: HashMap<String, Vec<usize>>,
}

#[derive(Default)]
pub struct Tally {
    pub judged: usize,
    /// Their `runs-on` is an expression that only GitHub can work out.
    pub unjudged: usize,
}

impl Runners {
    pub fn add(&mut self, set: &Node) {
        let (spec, pod) = (&set["spec"], &set["spec"]["template"]["spec"]);
        let labels = spec["runnerScaleSetLabels"].items().iter().map(Node::text).chain([arc::runs_on(set)]);
        let runner = pod["containers"]
            .items()
            .iter()
            .find(|container| container["name"].text() == "runner")
            .unwrap_or(Node::ABSENT);
        let variable = |name| runner["env"].items().iter().find(|variable| variable["name"].text() == name);
        // A hand-made Docker counts too: a privileged container, or a mounted socket.
        let mut containers = pod["containers"].items().iter().chain(pod["initContainers"].items());
        let has_docker = variable("DOCKER_HOST").is_some()
            || containers.any(|container| container["securityContext"]["privileged"].is_true())
            || runner["volumeMounts"].items().iter().any(|mount| mount["mountPath"].text().ends_with("docker.sock"));
        let set = Set {
            labels: labels.map(str::to_lowercase).collect(),
            group: arc::ScaleSetIdentity::of(set).group,
            runs_containers: has_docker || variable("ACTIONS_RUNNER_CONTAINER_HOOKS").is_some(),
            needs_job_container: variable("ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER")
                .is_some_and(|own| own["value"].text() == "true"),
        };
        set.labels.iter().for_each(|label| self.by_label.entry(label.clone()).or_default().push(self.sets.len()));
        self.sets.push(set);
    }

    /// A job that calls another workflow has no runner of its own.
    pub fn check(&self, workflow: &Node, tally: &mut Tally, diagnostics: &mut Diagnostics) {
        for job in workflow["jobs"].values().filter(|job| job.has("runs-on")) {
            let uses_matrix = job["runs-on"].as_str().is_none_or(|text| text.contains("${{"));
            let rows = rows(if uses_matrix { &job["strategy"]["matrix"] } else { Node::ABSENT });
            let targets: Vec<_> = rows.iter().map(|row| filled(&job["runs-on"], row)).collect();
            *(if targets.iter().all(Option::is_some) { &mut tally.judged } else { &mut tally.unjudged }) += 1;
            for (target, row) in targets.iter().zip(&rows).filter_map(|(target, row)| Some((target.as_ref()?, row))) {
                self.check_job(job, target, row, diagnostics);
            }
        }
    }

    fn check_job(&self, job: &Node, target: &Node, row: &Node, diagnostics: &mut Diagnostics) {
        let written = if target.is_map() { &target["labels"] } else { target };
        let labels: Vec<_> = written
            .items()
            .iter()
            .chain([written])
            .filter_map(Node::to_text)
            .map(|label| label.to_lowercase())
            .collect();
        let group = target["group"].as_str().map(str::to_lowercase);
        let candidates: Vec<_> = match labels.first() {
            Some(first) => self.by_label.get(first).into_iter().flatten().map(|at| &self.sets[*at]).collect(),
            None => self.sets.iter().collect(),
        };
        let serves = |set: &&Set| {
            labels.iter().all(|label| set.labels.contains(label))
                && group.as_ref().is_none_or(|group| *group == set.group)
        };
        let serving: Vec<_> = candidates.into_iter().filter(serves).collect();
        let name = labels
            .iter()
            .cloned()
            .chain(group.iter().map(|group| format!("group: {group}")))
            .collect::<Vec<_>>()
            .join(", ");
        let mut report =
            |at: &Node, message: String, help: &str| diagnostics.push(kind::WORKFLOW.at(&at.origin, message, help));
        if serving.is_empty() {
            let is_githubs = |label: &str| HOSTED.iter().any(|start| label.starts_with(start));
            let is_hosted =
                matches!(labels.as_slice(), [label] if is_githubs(label) && !self.by_label.contains_key(label));
            if !is_hosted {
                report(
                    &job["runs-on"],
                    format!("no runner serves `{name}`, so this job would stay queued"),
                    &self.advice(&labels),
                );
            }
        } else if let Some(need) = container_need(job, row)
            && !serving.iter().any(|set| set.runs_containers)
        {
            let help = "give that runner a `containerMode`, or choose one that has it";
            report(need, format!("this needs containers, and the runner `{name}` cannot start any"), help);
        } else if !job.has("container") && serving.iter().all(|set| set.needs_job_container) {
            let help =
                "add `container:` to the job, or give the runner `ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER: \"false\"`";
            report(&job["runs-on"], format!("the runner `{name}` refuses a job that has no container"), help);
        }
    }

    fn advice(&self, labels: &[String]) -> String {
        match labels.iter().find(|label| !self.by_label.contains_key(*label)) {
            Some(label) if label == "self-hosted" => {
                "a scale set has only its name and `scaleSetLabels`: remove `self-hosted`".to_owned()
            }
            Some(label) => suggest(
                label,
                self.sets.iter().flat_map(|set| &set.labels).map(String::as_str),
                "`runner-fleet list` shows the names",
            ),
            None => "one runner must have all of these: check its `scaleSetLabels` and `runnerGroup`".to_owned(),
        }
    }
}

/// What in a job takes a container. One that an expression may leave empty does not count.
fn container_need<'a>(job: &'a Node, row: &Node) -> Option<&'a Node> {
    let image = if job["container"].is_map() { &job["container"]["image"] } else { &job["container"] };
    let container = filled(image, row).is_some_and(|image| !image.text().is_empty()).then_some(&job["container"]);
    let step =
        || job["steps"].items().iter().map(|step| &step["uses"]).find(|uses| uses.text().starts_with("docker://"));
    container.or(job.get("services").filter(|services| !services.is_empty())).or_else(step)
}
