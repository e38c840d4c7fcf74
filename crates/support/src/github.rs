//! As much of GitHub as the controller talks to, on loopback.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::*;

/// The token that it refuses.
pub const REVOKED: &str = "revoked";
/// An unsigned JWT that expires in the year 2100.
const SESSION: &str = "eyJhbGciOiJub25lIn0.eyJleHAiOjQxMDI0NDQ4MDB9.";

#[derive(Default)]
pub struct State {
    last_id: u64,
    groups: Vec<String>,
    pub scale_sets: BTreeMap<u64, Value>,
    /// The id of each registered runner, with its scale set's.
    pub runners: BTreeMap<u64, u64>,
    /// The runners that have a job.
    pub busy: BTreeSet<u64>,
    /// Those whose scale set was deleted under their job.
    pub cut_off: Vec<u64>,
}

pub struct GitHub {
    pub url: String,
    server: Arc<tiny_http::Server>,
    state: Arc<Mutex<State>>,
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl GitHub {
    pub fn start() -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let state = Arc::new(Mutex::new(State::new()));
        let url = format!("http://{}", server.server_addr());
        let github = Self { url: url.clone(), server: server.clone(), state: state.clone() };
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let target = url::Url::parse(&url).unwrap().join(request.url()).unwrap();
                let (code, answer) = if request.headers().iter().any(|header| header.value.as_str().ends_with(REVOKED))
                {
                    (401, json!({"message": "Bad credentials"}))
                } else {
                    state.lock().unwrap().answer(request.method().as_str(), &target, body)
                };
                let text = if answer.is_null() { String::new() } else { answer.to_string() };
                // The controller may have been stopped meanwhile.
                let _ = request.respond(tiny_http::Response::from_data(text).with_status_code(code));
            }
        });
        github
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    pub fn new() -> Self {
        Self { groups: vec!["Default".to_owned()], ..Self::default() }
    }

    pub fn answer(&mut self, method: &str, url: &url::Url, body: Value) -> (u16, Value) {
        let query =
            |key: &str| url.query_pairs().find(|(name, _)| name == key).map(|(_, value)| value.into_owned()).unwrap();
        let path: Vec<_> = url.path().split('/').filter(|part| !part.is_empty()).collect();
        match (method, path.as_slice()) {
            // Each scope has an Actions service of its own, which the token stands for.
            ("POST", ["api", "v3", .., "registration-token" | "access_tokens"]) => {
                (201, json!({"token": "t", "expires_at": "2100-01-01T00:00:00Z"}))
            }
            ("POST", [.., "runner-registration"]) => {
                let scope = url::Url::parse(text(&body["url"])).unwrap().path().replace('/', "-");
                (200, json!({"url": format!("{}/{scope}", url.origin().ascii_serialization()), "token": SESSION}))
            }
            ("GET", [.., "runnergroups"]) => {
                let name = query("groupName");
                self.groups.extend((!self.groups.contains(&name)).then(|| name.clone()));
                let id = self.groups.iter().position(|group| *group == name).unwrap() + 1;
                (200, json!({"count": 1, "value": [{"id": id, "name": name}]}))
            }
            ("GET", [scope, .., "runnerscalesets"]) => {
                let wanted = json!([scope, query("name"), query("runnerGroupId").parse::<u64>().unwrap()]);
                let is_wanted = |set: &&Value| json!([set["scope"], set["name"], set["runnerGroupId"]]) == wanted;
                let found: Vec<_> = self.scale_sets.values().filter(is_wanted).collect();
                (200, json!({"count": found.len(), "value": found}))
            }
            ("POST", [scope, .., "runnerscalesets"]) => {
                self.last_id += 1;
                self.scale_sets.insert(self.last_id, json!({"id": self.last_id, "scope": scope}));
                self.update(self.last_id, &body)
            }
            (_, [scope, _, _, "runnerscalesets", id, rest @ ..]) => match id.parse().unwrap() {
                id if self.scale_sets.get(&id).is_some_and(|set| set["scope"] == *scope) => {
                    self.scale_set(method, id, rest, &body)
                }
                _ => (404, json!({"typeName": "RunnerScaleSetNotFoundException"})),
            },
            ("DELETE", [.., "agents", id]) if self.busy.contains(&id.parse().unwrap()) => {
                (400, json!({"typeName": "JobStillRunningException", "message": "the runner has a job"}))
            }
            ("DELETE", [.., "agents", id]) => {
                self.runners.remove(&id.parse().unwrap());
                (204, Value::Null)
            }
            _ => (404, json!({"message": "not played"})),
        }
    }

    fn scale_set(&mut self, method: &str, id: u64, rest: &[&str], body: &Value) -> (u16, Value) {
        match (method, rest) {
            ("POST", ["generatejitconfig"]) => {
                self.last_id += 1;
                self.runners.insert(self.last_id, id);
                let runner = json!({"id": self.last_id, "name": body["name"], "runnerScaleSetId": id});
                (200, json!({"runner": runner, "encodedJITConfig": "e30="}))
            }
            ("DELETE", []) => {
                self.cut_off.extend(self.busy.iter().filter(|runner| self.runners.get(runner) == Some(&id)));
                self.scale_sets.remove(&id);
                (204, Value::Null)
            }
            _ => self.update(id, body),
        }
    }

    fn update(&mut self, id: u64, body: &Value) -> (u16, Value) {
        let set = self.scale_sets.get_mut(&id).unwrap();
        for field in ["name", "runnerGroupId"].into_iter().filter(|field| !body[field].is_null()) {
            set[field] = body[field].clone();
        }
        set["runnerGroupName"] = json!(self.groups[set["runnerGroupId"].as_u64().unwrap() as usize - 1]);
        (200, set.clone())
    }
}
