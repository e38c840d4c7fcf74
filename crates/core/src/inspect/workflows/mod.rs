//! Whether each job of some workflows has a runner that can run it.

mod finding;
mod job;
mod matrix;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use finding::Finding;
use glob::Pattern;
use indexmap::IndexMap;
use job::{Job, Target, is_standard};
use matrix::{filled, rows};

use crate::diagnostic::{Diagnostic, Origin, Severity, nearest, suggest};
use crate::kubernetes::{Kind, ObjectId};
use crate::resolve::{DIND, Fleet, RUNNER};
use crate::rules::WORKFLOW;
use crate::view::{ContainerFields, Contents, Mount, PodTemplate, SetSpec};
use crate::yaml::Node;
use crate::{arc, references};

struct Set {
    /// In lower case, as GitHub compares them.
    labels: BTreeSet<String>,
    group: String,
    is_stopped: bool,
    has_daemon: bool,
    /// Where a daemon in a container of its own has volumes.
    daemon_mounts: Option<Vec<String>>,
    job_template: Option<ObjectId>,
    has_hooks: bool,
    has_kubernetes_hooks: bool,
    needs_job_container: bool,
}

/// A step that binds one of these means the daemon's own.
const OF_THE_MACHINE: [&str; 8] = ["/dev", "/etc", "/lib", "/proc", "/run", "/sys", "/var/lib/docker", "/var/run"];

impl Set {
    /// Whether the daemon lacks what the runner has at `path`.
    fn hides(&self, path: &str) -> bool {
        let holds = |folder: &str| Path::new(path).starts_with(folder);
        let lacks = |mounts: &Vec<String>| !mounts.iter().map(String::as_str).chain(OF_THE_MACHINE).any(holds);
        path != "/" && self.daemon_mounts.as_ref().is_some_and(lacks)
    }
}

/// The sets that jobs may ask for, by each of their labels, and what the fleets say about the rest.
#[derive(Default)]
pub struct Runners {
    sets: Vec<Set>,
    by_label: HashMap<String, Vec<usize>>,
    /// The ConfigMaps that name a Docker daemon, as a job template may.
    with_docker_host: BTreeSet<ObjectId>,
    /// Of `otherRunners`.
    elsewhere: BTreeSet<Pattern>,
    /// The rule's level in each fleet; nothing is `ignore`.
    levels: Vec<Option<Severity>>,
}

/// What the workflows so far have come to.
#[derive(Default)]
pub struct Tally {
    pub judged: usize,
    /// Their `runs-on` is an expression that only GitHub can work out.
    pub unjudged: usize,
    found: IndexMap<Finding, Vec<Origin>>,
}

impl Runners {
    pub fn add_terms(&mut self, fleet: &Fleet) {
        let globs = fleet.spec.other_runners.iter().map(|glob| glob.to_lowercase());
        // `invalid-glob` has refused any other.
        self.elsewhere.extend(globs.filter_map(|glob| Pattern::new(&glob).ok()));
        self.levels.push(WORKFLOW.severity(&fleet.spec.checks));
    }

    pub fn add(&mut self, manifest: &Node) {
        let id = ObjectId::of(manifest);
        if id.is(arc::SET) {
            self.add_set(manifest);
        } else if id.is(Kind::CONFIG_MAP)
            && Contents(manifest).data().values().any(|file| file.text().contains("DOCKER_HOST"))
        {
            self.with_docker_host.insert(id);
        }
    }

    fn add_set(&mut self, set: &Node) {
        let (spec, pod) = (SetSpec::of(set), PodTemplate::of(set).spec());
        let job_template = references::job_template_of(pod.0)
            .map(|(name, _)| Kind::CONFIG_MAP.id(set.metadata().namespace().text(), name));
        let mounts_of = |daemon: ContainerFields<'_>| {
            daemon.mounts().items().iter().map(|mount| Mount(mount).path().text().to_owned()).collect()
        };
        let labels = spec.scale_set_labels().items().iter().map(Node::text).chain([arc::runs_on(set)]);
        let runner = pod.container(RUNNER).unwrap_or(ContainerFields(Node::ABSENT));
        // A hand-made Docker counts too: a privileged container, a runtime made for it, or a mounted socket.
        let has_daemon = runner.variable("DOCKER_HOST").is_present()
            || pod.runtime_class().text().contains("sysbox")
            || pod.all_containers().any(ContainerFields::is_privileged)
            || runner.mounts().items().iter().any(|mount| Mount(mount).path().text().ends_with("docker.sock"));
        let hooks = runner.variable(arc::HOOKS_VARIABLE);
        let set = Set {
            labels: labels.map(str::to_lowercase).collect(),
            group: arc::ScaleSetIdentity::of(set).group,
            is_stopped: spec.max_runners().as_int() == Some(0),
            has_daemon,
            job_template,
            daemon_mounts: pod.container(DIND).map(mounts_of),
            has_hooks: hooks.is_present(),
            has_kubernetes_hooks: hooks.value().text().contains("/k8s"),
            needs_job_container: runner.variable(arc::REQUIRE_CONTAINER_VARIABLE).value().text() == "true",
        };
        for label in &set.labels {
            self.by_label.entry(label.clone()).or_default().push(self.sets.len());
        }
        self.sets.push(set);
    }

    /// A job that calls another workflow has no runner of its own.
    pub fn check(&self, workflow: &Node, tally: &mut Tally) {
        for written in workflow["jobs"].values().filter(|job| job.has("runs-on")) {
            let is_plain =
                |field: &str| !written.has(field) || written[field].as_str().is_some_and(|text| !text.contains("${{"));
            let uses_matrix = !is_plain("runs-on") || !is_plain("container");
            let rows = rows(if uses_matrix { &written["strategy"]["matrix"] } else { Node::ABSENT });
            let targets: Vec<_> = rows.iter().map(|row| filled(&written["runs-on"], row)).collect();
            *(if targets.iter().all(Option::is_some) { &mut tally.judged } else { &mut tally.unjudged }) += 1;
            for (target, row) in targets.iter().zip(&rows).filter_map(|(target, row)| Some((target.as_ref()?, row))) {
                if let Some((finding, at)) = self.judge(Job { workflow, written, row }, Target::new(target)) {
                    let places = tally.found.entry(finding).or_default();
                    if !places.last().is_some_and(|last| last.is(&at.origin)) {
                        places.push(at.origin.clone());
                    }
                }
            }
        }
    }

    /// At the strictest level that a fleet has. What one change to the fleet would mend is said once.
    pub fn findings(&self, tally: &Tally) -> Vec<Diagnostic> {
        let level =
            if self.levels.is_empty() { Some(Severity::Error) } else { self.levels.iter().flatten().min().copied() };
        let mut diagnostics = Vec::new();
        for ((finding, places), level) in tally.found.iter().filter_map(|found| Some((found, level?))) {
            let shown = if finding.is_about_fleet() { 1 } else { places.len() };
            let others = match places.len() - shown {
                0 => String::new(),
                1 => "; 1 more job has this".to_owned(),
                count => format!("; {count} more jobs have this"),
            };
            let (severity, message, help) = (finding.severity(level), finding.message() + &others, finding.help());
            diagnostics.extend(
                places.iter().take(shown).map(|at| Diagnostic::new(WORKFLOW.name, severity, at, &message, &help)),
            );
        }
        diagnostics
    }

    fn judge<'a>(&self, job: Job<'a>, target: Target) -> Option<(Finding, &'a Node)> {
        let (serving, runs_on) = (self.serving(&target), &job.written["runs-on"]);
        let all = |holds: fn(&Set) -> bool| serving.iter().copied().all(holds);
        let lacks_container = job.has_container() == Some(false);
        let lacks_daemon = |set: &&Set| {
            !set.has_daemon && !set.job_template.as_ref().is_some_and(|id| self.with_docker_host.contains(id))
        };
        if serving.is_empty() {
            Some((self.unserved(target)?, runs_on))
        } else if let Some(need) = job.container_need()
            && all(|set| !set.has_daemon && !set.has_hooks)
        {
            Some((Finding::NoContainers(target), need))
        } else if lacks_container && all(|set| set.needs_job_container) {
            Some((Finding::NoJobContainer(target), runs_on))
        } else if let Some(services) = job.services()
            && lacks_container
            && all(|set| set.has_kubernetes_hooks)
        {
            Some((Finding::ServicesAlone(target), services))
        } else if let Some(step) = serving.iter().all(lacks_daemon).then(|| job.daemon_need()).flatten() {
            Some((Finding::NoDaemon(target), step))
        } else if let Some((path, step)) = job.bound_paths().find(|(path, _)| serving.iter().all(|set| set.hides(path)))
        {
            Some((Finding::Unshared(target, path), step))
        } else {
            all(|set| set.is_stopped).then_some((Finding::Stopped(target), runs_on))
        }
    }

    fn serving(&self, target: &Target) -> Vec<&Set> {
        let candidates: Vec<_> = match target.labels.first() {
            Some(first) => self.by_label.get(first).into_iter().flatten().map(|at| &self.sets[*at]).collect(),
            None => self.sets.iter().collect(),
        };
        let serves = |set: &&Set| {
            target.labels.iter().all(|label| set.labels.contains(label))
                && (target.group.is_none() || target.group_names().any(|group| group == set.group))
        };
        candidates.into_iter().filter(serves).collect()
    }

    /// `None` if it is GitHub's, or one of `otherRunners`.
    fn unserved(&self, target: Target) -> Option<Finding> {
        let is_elsewhere = |name: &str| self.elsewhere.iter().any(|glob| glob.matches(name));
        if target.labels.iter().map(String::as_str).chain(target.group_names()).any(is_elsewhere) {
            return None;
        }
        let known = || self.sets.iter().flat_map(|set| &set.labels).map(String::as_str);
        if let Some(label) = target.hosted_label().filter(|label| !self.by_label.contains_key(*label)) {
            if is_standard(label) {
                return None;
            }
            let meant = nearest(label, known())?;
            return Some(Finding::Misspelt { label: label.to_owned(), meant: meant.to_owned() });
        }
        let missing: Vec<_> = target.labels.iter().filter(|label| !self.by_label.contains_key(*label)).collect();
        let advice = match missing[..] {
            [only] if only == "self-hosted" && target.labels.len() > 1 => {
                "a scale set has only its name and `scaleSetLabels`: remove `self-hosted`".to_owned()
            }
            [.., last] => suggest(last, known(), "`runner-fleet list` shows the names"),
            [] => "one runner must have all of these: check its `scaleSetLabels` and `runnerGroup`".to_owned(),
        };
        Some(Finding::Unserved { target, advice })
    }
}
