//! GitHub as a real listener and the stand-in for the runner see it: sessions, queues and jobs. It is also a registry.

use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use k8s_openapi::ByteString;
use runner_fleet_support::{github, *};
use sha2::{Digest, Sha256};

use crate::machine::{GITHUB, PRIVATE_HOST};

const LONG_POLL: Duration = Duration::from_secs(30);
/// The listener of a set with this `runs-on` is refused after a moment.
pub const SHORT_LIVED: &str = "short-lived";

#[derive(Clone, Default)]
pub struct Job {
    scenario: String,
    set: u64,
    script: String,
    runner: Option<u64>,
    runner_name: String,
    pub reached_checkpoint: Option<Instant>,
    pub may_go_on: bool,
    /// The exit code and the log.
    pub end: Option<(u8, String)>,
}

#[derive(Default)]
pub struct State {
    github: github::State,
    runner_names: BTreeMap<u64, String>,
    pub jobs: Vec<Job>,
    /// For each scale set whose listener has not heard the latest.
    news: BTreeMap<u64, Vec<Value>>,
}

pub struct Actions {
    pub port: u16,
    state: Mutex<State>,
    changed: Condvar,
}

type Answer = (u16, Vec<u8>);

fn of_json(value: &Value) -> Answer {
    (200, value.to_string().into())
}

impl Actions {
    pub fn start() -> Arc<Self> {
        let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let state = Mutex::new(State { github: github::State::new(), ..State::default() });
        let port = server.server_addr().to_ip().unwrap().port();
        let actions = Arc::new(Self { port, state, changed: Condvar::new() });
        let serving = actions.clone();
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let actions = serving.clone();
                std::thread::spawn(move || actions.serve(request));
            }
        });
        actions
    }

    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock().unwrap());
        self.changed.notify_all();
        result
    }

    /// Returns the job's place in [`State::jobs`].
    pub fn queue(&self, scenario: &str, set: u64, script: &str) -> usize {
        self.change(|state| {
            state.news.entry(set).or_default();
            state.jobs.push(Job { scenario: scenario.to_owned(), set, script: script.to_owned(), ..Job::default() });
            state.jobs.len() - 1
        })
    }

    fn once(&self, is_so: impl Fn(&State) -> bool) -> Option<MutexGuard<'_, State>> {
        let (state, _) =
            self.changed.wait_timeout_while(self.state.lock().unwrap(), LONG_POLL, |own| !is_so(own)).unwrap();
        is_so(&state).then_some(state)
    }

    fn serve(&self, mut request: tiny_http::Request) {
        let mut body = Vec::new();
        request.as_reader().read_to_end(&mut body).unwrap();
        let is_private = request.headers().iter().any(|own| own.field.equiv("host") && own.value == PRIVATE_HOST);
        let origin = if is_private { format!("https://{PRIVATE_HOST}") } else { GITHUB.to_owned() };
        let url = url::Url::parse(&format!("{origin}{}", request.url())).unwrap();
        let (code, answer) = self.answer(request.method().as_str(), &url, &String::from_utf8_lossy(&body));
        self.changed.notify_all();
        let media = if url.path().contains("/manifests/") { MANIFEST } else { "application/json" };
        let response = tiny_http::Response::from_data(answer).with_status_code(code).with_chunked_threshold(usize::MAX);
        // Its pod may have gone meanwhile.
        let _ = request.respond(response.with_header(tiny_http::Header::from_bytes("content-type", media).unwrap()));
    }

    fn answer(&self, method: &str, url: &url::Url, body: &str) -> Answer {
        let path: Vec<_> = url.path().split('/').filter(|part| !part.is_empty()).collect();
        let (number, origin) = (|text: &str| text.parse::<u64>().unwrap(), url.origin().ascii_serialization());
        match (method, path.as_slice()) {
            ("POST", [.., set, "sessions"]) => of_json(&json!({
                "sessionId": "00000000-0000-4000-8000-000000000001",
                "messageQueueUrl": format!("{origin}/queues/{set}"),
                "statistics": self.change(|state| state.statistics(number(set))),
            })),
            ("DELETE", [.., "sessions", _] | ["queues", ..]) => (204, Vec::new()),
            ("GET", ["queues", set]) => self.next_message(number(set)),
            ("GET", ["runners", runner, "job"]) => self.next_job(number(runner)),
            ("GET", ["runners", runner, "checkpoint"]) => self.checkpoint(number(runner)),
            ("POST", ["runners", runner, "end", code]) => {
                self.change(|state| state.end(number(runner), code.parse().unwrap(), body));
                (204, Vec::new())
            }
            (_, ["busybox.tar"]) => (200, busybox()),
            (_, ["v2", rest @ ..]) => registry(rest),
            _ => self.change(|state| state.for_controller(method, url, body)),
        }
    }

    fn next_message(&self, set: u64) -> Answer {
        if self.change(|state| state.github.scale_sets.get(&set).is_none_or(|own| own["name"] == SHORT_LIVED)) {
            std::thread::sleep(Duration::from_secs(2));
            return (400, Vec::new());
        }
        let Some(mut state) = self.once(|state| state.news.contains_key(&set)) else { return (202, Vec::new()) };
        let body = Value::from(state.news.remove(&set)).to_string();
        of_json(&json!({
            "messageId": 1, "messageType": "RunnerScaleSetJobMessages", "body": body, "statistics": state.statistics(set),
        }))
    }

    fn next_job(&self, runner: u64) -> Answer {
        let waiting = |state: &State| {
            let set = state.github.runners.get(&runner)?;
            state.jobs.iter().position(|job| job.set == *set && job.runner.is_none())
        };
        let Some(mut state) = self.once(|state| waiting(state).is_some()) else { return (202, Vec::new()) };
        let (at, name) = (waiting(&state).unwrap(), state.runner_names[&runner].clone());
        state.github.busy.insert(runner);
        (state.jobs[at].runner, state.jobs[at].runner_name) = (Some(runner), name);
        state.tell("JobStarted", at);
        (200, state.jobs[at].script.clone().into())
    }

    fn checkpoint(&self, runner: u64) -> Answer {
        let at = self.change(|state| state.job_of(runner));
        self.change(|state| _ = state.jobs[at].reached_checkpoint.get_or_insert_with(Instant::now));
        (if self.once(|state| state.jobs[at].may_go_on).is_some() { 204 } else { 408 }, Vec::new())
    }
}

impl State {
    /// Lets the controller remove the runners of a scenario that is over.
    pub fn abandon(&mut self, scenario: &str) {
        for runner in self.jobs.iter().filter(|job| job.scenario == scenario).filter_map(|job| job.runner) {
            self.github.busy.remove(&runner);
        }
    }

    fn job_of(&self, runner: u64) -> usize {
        self.jobs.iter().position(|job| job.runner == Some(runner)).unwrap()
    }

    fn statistics(&self, set: u64) -> Value {
        json!({"totalAssignedJobs": self.jobs.iter().filter(|job| job.set == set && job.end.is_none()).count()})
    }

    fn tell(&mut self, kind: &str, at: usize) {
        let job = &self.jobs[at];
        self.news.entry(job.set).or_default().push(json!({
            "messageType": kind, "runnerName": job.runner_name, "runnerRequestId": at + 1, "jobId": at.to_string(),
            "ownerName": "acme", "repositoryName": "web", "jobDisplayName": "build",
        }));
    }

    fn end(&mut self, runner: u64, code: u8, log: &str) {
        let at = self.job_of(runner);
        self.jobs[at].end = Some((code, log.to_owned()));
        self.github.busy.remove(&runner);
        self.github.runners.remove(&runner);
        self.tell("JobCompleted", at);
    }

    /// A runner's configuration is the script that stands in for it.
    fn for_controller(&mut self, method: &str, url: &url::Url, body: &str) -> Answer {
        let (code, mut answer) = self.github.answer(method, url, serde_json::from_str(body).unwrap_or_default());
        if let Some(id) = answer["runner"]["id"].as_u64() {
            self.runner_names.insert(id, text(&answer["runner"]["name"]).to_owned());
            let script = format!(
                "RUNNER={id} GITHUB={}\nSTEPS=$(cat <<'END'\nJOB={GITHUB}/runners/{id}\n{}END\n)\n{}",
                url.origin().ascii_serialization(),
                include_str!("steps.sh"),
                include_str!("runner.sh")
            );
            answer["encodedJITConfig"] = json!(ByteString(script.into()));
        }
        (code, if answer.is_null() { Vec::new() } else { answer.to_string().into() })
    }
}

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

fn busybox() -> Vec<u8> {
    std::fs::read(setting("NODE_FILES").join("busybox.tar")).unwrap()
}

/// Every image is busybox.
fn registry(path: &[&str]) -> Answer {
    let digest =
        |blob: &[u8]| Sha256::digest(blob).iter().fold("sha256:".to_owned(), |all, byte| format!("{all}{byte:02x}"));
    let describe = |kind: &str, blob: &[u8]| json!({"mediaType": format!("application/vnd.oci.image.{kind}"), "digest": digest(blob), "size": blob.len()});
    let layer = busybox();
    let config = json!({"architecture": "amd64", "os": "linux", "config": {"Env": ["PATH=/bin"]},
        "history": [{}], "rootfs": {"type": "layers", "diff_ids": [digest(&layer)]}})
    .to_string()
    .into_bytes();
    match path {
        [.., "manifests", _] => of_json(&json!({"schemaVersion": 2, "mediaType": MANIFEST,
            "config": describe("config.v1+json", &config), "layers": [describe("layer.v1.tar", &layer)]})),
        [.., "blobs", wanted] => (200, if *wanted == digest(&layer) { layer } else { config }),
        _ => of_json(&json!({})),
    }
}
