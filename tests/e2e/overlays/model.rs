//! Random overlays, and the objects that the manual's table promises for them.
//!
//! The function has no part in that: a plain fleet is rendered, and its names and images are then replaced as words.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use runner_fleet_support::*;

const RUNNER_IMAGE: &str = "ghcr.io/actions/actions-runner";
const IMAGES: [&str; 5] =
    [RUNNER_IMAGE, "docker", "redis", "example.com/agent", "ghcr.io/actions/gha-runner-scale-set-controller"];
const FLEET: &str = "{createNamespaces: true, controller: {namespace: arc-systems}, checks: {container-steps: ignore},
  serviceAccounts: {jobs: {roles: [reader]}}, roles: {reader: {rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}},
  profiles: {docker: {containerMode: dind, dind: {mtu: 1400}, containers: {dind: {resources: {limits: {cpu: 1, memory: 1Gi}}}}}},
  repositories: {acme/web: {runners: {
    small: {maxRunners: 9, containers: {runner: {envFrom: [{configMapRef: {name: settings}}], env: {A: a}}}},
    build: {extends: [docker]},
    pods: {containerMode: kubernetes, job: {serviceAccountName: jobs, containers: {cache: {image: 'redis:7'}},
      volumes: {hooks: {configMap: {name: hooks}}}}}}}}}";
const PARTS: [&str; 4] = [
    "{controller: {install: true}}",
    "{lifecycle: {guard: false}}",
    "{agent: {image: 'example.com/agent:1'}, repositories: {acme/web: {runners: {small: {schedule: {timeZone: UTC,
      windows: {office: {days: [mon], from: '08:00', to: '18:00', minRunners: 2}}}}}}}}",
    "{teams: {api: {repositories: [acme/api], allow: {profiles: [docker]}}}}",
];
const PATCHES: [&str; 4] = [
    "{profiles: {docker: {containers: {dind: {resources: {limits: {memory: 8Gi}}}}}}}",
    "{repositories: {acme/web: {runners: {small: {containers: {runner: {env: {B: b}}}}}}}}",
    "{repositories: {acme/web: {runners: {late: {extends: [docker]}}}}}",
    "{defaults: {containers: {runner: {image: 'ghcr.io/actions/actions-runner:2.330.0'}}}}",
];
const TEAM: &str = "{apiVersion: runnerfleet.dev/v1alpha1, kind: RunnerTeam, metadata: {name: api},
  spec: {repositories: {acme/api: {runners: {unit: {extends: [docker], maxRunners: 2}}}}}}";
const HOOK_ACCOUNTS: &str = "/metadata/annotations/runnerfleet.dev~1hook-accounts";
/// The user's own object, which names an account and a role of ours.
const BINDING: &str =
    "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: mine, namespace: arc-runners},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader},
  subjects: [{kind: ServiceAccount, name: jobs, namespace: arc-runners}]}";

#[derive(Debug)]
pub struct Scenario {
    fleet: Value,
    /// Whether its file has containers as a list.
    has_list: bool,
    /// The base, and two overlays. The last one renders.
    levels: Vec<Value>,
}

impl Scenario {
    pub fn random(random: &mut Rng) -> Self {
        let mut fleet = fleet(FLEET);
        PARTS.iter().filter(|_| random.bool()).for_each(|part| merge(&mut fleet["spec"], &yaml(part)));
        let mut levels: Vec<_> = (0..3).map(|level| random_level(random, level, &fleet)).collect();
        let generated = |name, key| json!({"name": name, "namespace": "arc-runners", "literals": [format!("{key}=x")]});
        let mut hooks = generated("hooks", "a");
        hooks["options"] = json!({"disableNameSuffixHash": random.u8(..8) != 0});
        levels[random.usize(..3)]["secretGenerator"] = json!([generated("github-app", "github_token")]);
        levels[random.usize(..3)]["configMapGenerator"] = json!([generated("settings", "a"), hooks]);
        // A generator's namespace has to be the runners', which a lower level may have changed.
        let mut namespace = json!("arc-runners");
        for level in &mut levels {
            namespace = level.get("namespace").cloned().unwrap_or(namespace);
            let generators = level.as_object_mut().unwrap().iter_mut().filter(|(key, _)| key.ends_with("Generator"));
            generators
                .flat_map(|(_, list)| list.as_array_mut().unwrap())
                .for_each(|one| one["namespace"] = namespace.clone());
        }
        Self { fleet, has_list: random.bool(), levels }
    }

    fn team(&self) -> Option<Value> {
        self.fleet["spec"].get("teams").map(|_| yaml(TEAM))
    }

    /// Writes the folders `0`, `1` and `2`, beside a `function-config`.
    pub fn write(&self, folder: &Folder) {
        let mut fleet = self.fleet.clone();
        if self.has_list {
            let containers = &mut fleet["spec"]["profiles"]["docker"]["containers"];
            containers["dind"]["name"] = json!("dind");
            *containers = json!([containers["dind"]]);
        }
        folder.write("0/fleet.yaml", to_yaml(&fleet));
        folder.write("0/mine.yaml", to_yaml(&yaml(BINDING)));
        folder.write("0/team.yaml", self.team().as_ref().map(to_yaml).unwrap_or_default());
        let wiring = [
            "{resources: [fleet.yaml, team.yaml, mine.yaml], components: [../function-config]}",
            "{resources: [../0]}",
            "{resources: [../1], transformers: [../function-config/render]}",
        ];
        for (at, (level, wiring)) in self.levels.iter().zip(wiring).enumerate() {
            let mut level = level.clone();
            merge(&mut level, &yaml(wiring));
            folder.write(format!("{at}/kustomization.yaml"), to_yaml(&level));
        }
    }

    fn all(&self, key: &str) -> impl DoubleEndedIterator<Item = &Value> {
        self.levels.iter().flat_map(move |level| items(&level[key]))
    }

    /// A word of each error that the build has to end with.
    pub fn refusal(&self) -> Option<&'static str> {
        let pins_runner = self.image(&format!("{RUNNER_IMAGE}:any")).is_some_and(|image| !image.ends_with(":any"));
        let patches_tag = self.all("patches").any(|patch| text(&patch["patch"]).contains(RUNNER_IMAGE));
        let is_hashed = self.all("configMapGenerator").any(|one| one["options"]["disableNameSuffixHash"] == false);
        if pins_runner && patches_tag { Some("images") } else { is_hashed.then_some("disableNameSuffixHash") }
    }

    /// The name of an object that enters at `level`.
    fn renamed(&self, name: &str, level: usize) -> String {
        let rename =
            |name, level: &Value| format!("{}{name}{}", text(&level["namePrefix"]), text(&level["nameSuffix"]));
        self.levels[level..].iter().fold(name.to_owned(), rename)
    }

    fn image(&self, word: &str) -> Option<String> {
        let (name, tag) = word.rsplit_once(':').filter(|(name, _)| IMAGES.contains(name))?;
        let change = |(name, tag): (&'_ str, &'_ str), image: &Value| {
            let new = |key, old: &str| image[key].as_str().filter(|_| image["name"] == name).unwrap_or(old).to_owned();
            (new("newName", name), new("newTag", tag))
        };
        let (name, tag) = self
            .all("images")
            .fold((name.to_owned(), tag.to_owned()), |(name, tag), image| change((&name, &tag), image));
        Some(format!("{name}:{tag}"))
    }

    /// The fleet's objects, and the user's binding without its metadata.
    pub fn expected(&self) -> (Vec<Value>, Value) {
        let mut documents = Vec::from_iter([self.fleet.clone()].into_iter().chain(self.team()));
        for patch in self.all("patches").map(|patch| yaml(text(&patch["patch"]))) {
            let target = documents.iter_mut().find(|document| document["kind"] == patch["kind"]).unwrap();
            merge(&mut target["spec"], &patch["spec"]);
        }
        let mut namespace = "arc-runners";
        for level in &self.levels {
            namespace = level["namespace"].as_str().unwrap_or(namespace);
            let added = json!({"labels": level["labels"][0]["pairs"], "annotations": level["commonAnnotations"]});
            added
                .as_object()
                .unwrap()
                .iter()
                .filter(|(_, map)| map.is_object())
                .for_each(|(key, map)| merge(&mut documents[0]["spec"][key], map));
        }
        documents[0]["metadata"]["namespace"] = json!(namespace);
        let mut objects = run(&["render", "-"], Vec::from_iter(documents.iter().map(to_yaml)).join("---\n")).objects();

        let own = objects
            .iter()
            .filter(|object| object["kind"] != "Namespace")
            .map(|object| text(&object["metadata"]["name"]));
        let mut names: BTreeMap<_, _> = own.map(|name| (name.to_owned(), self.renamed(name, 0))).collect();
        for (at, level) in self.levels.iter().enumerate() {
            for one in ["secretGenerator", "configMapGenerator"].iter().flat_map(|key| items(&level[key])) {
                let hash = if one["name"] == "hooks" { "" } else { "-0123456789" };
                names.insert(text(&one["name"]).to_owned(), self.renamed(text(&one["name"]), at) + hash);
            }
        }
        let mut binding = yaml(&BINDING.replace("arc-runners", namespace));
        for object in objects.iter_mut().chain([&mut binding]) {
            // The guard looks for these names within the account's, so they stay as they are under `generators`.
            let hook_accounts = object.pointer(HOOK_ACCOUNTS).cloned();
            replace_words(object, &mut |word| names.get(word).cloned(), is_in_name);
            object.pointer_mut(HOOK_ACCOUNTS).into_iter().zip(hook_accounts).for_each(|(new, old)| *new = old);
            replace_words(object, &mut |word| self.image(word), |c| is_in_name(c) || ":/".contains(c));
        }
        (objects, json!([binding["roleRef"], binding["subjects"]]))
    }
}

fn random_level(random: &mut Rng, level: usize, fleet: &Value) -> Value {
    let image = IMAGES[random.usize(..IMAGES.len())];
    let change = if random.bool() && !image.ends_with("controller") {
        "newTag: '2.331.0'".to_owned()
    } else {
        format!("newName: m{level}.example.com/{image}")
    };
    let mut patches = vec![
        json!({"target": {"kind": "RunnerFleet"}, "patch": to_yaml(&fleet_of(&yaml(PATCHES[random.usize(..PATCHES.len())])))}),
    ];
    if fleet["spec"].get("teams").is_some() {
        let team = TEAM.replace("maxRunners: 2", &format!("maxRunners: {}", level + 3));
        patches.push(json!({"target": {"kind": "RunnerTeam"}, "patch": to_yaml(&yaml(&team))}));
    }
    let features = [
        format!("namePrefix: p{level}-"),
        format!("nameSuffix: -s{level}"),
        format!("namespace: moved-{level}"),
        format!("labels: [{{pairs: {{cost: level-{level}, only-{level}: '1'}}}}]"),
        format!("commonAnnotations: {{owner: level-{level}}}"),
        format!("images: [{{name: {image}, {change}}}]"),
        format!("patches: {}", json!(patches)),
    ];
    yaml(&format!("{{{}}}", Vec::from_iter(features.into_iter().filter(|_| random.u8(..5) < 2)).join(", ")))
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-.".contains(character)
}

/// Walks every text, but for those that look like an object's name and are none.
fn replace_words(value: &mut Value, new: &mut impl FnMut(&str) -> Option<String>, is_in_word: fn(char) -> bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| replace_words(item, new, is_in_word)),
        Value::Object(map) => {
            let is_volume = map.contains_key("configMap") || map.contains_key("mountPath");
            for (key, child) in map {
                if !(key.starts_with("app.kubernetes.io/")
                    || ["resources", "apiGroups"].contains(&key.as_str())
                    || key == "name" && is_volume)
                {
                    replace_words(child, new, is_in_word);
                }
            }
        }
        Value::String(template) if template.contains("\nspec:\n") || template.starts_with("spec:\n") => {
            *value = yaml(template);
            replace_words(value, new, is_in_word);
        }
        Value::String(whole) => {
            let replace = |piece: &str| {
                let word = piece.trim_end_matches(|c| !is_in_word(c));
                new(word).unwrap_or_else(|| word.to_owned()) + &piece[word.len()..]
            };
            *whole = whole.split_inclusive(|c| !is_in_word(c)).map(replace).collect();
        }
        _ => {}
    }
}

fn without_hashes(word: &str) -> String {
    let is_hash = |part: &str| {
        [10, 16, 63].contains(&part.len()) && !part.contains(['a', 'e', 'i', 'o', 'u'])
            || part.len() >= 10 && part.chars().all(|c| c.is_ascii_hexdigit())
    };
    Vec::from_iter(word.split('-').map(|part| if is_hash(part) { "HASH" } else { part })).join("-")
}

/// Hashes cannot be foretold, so they go, once each that is in a name has been found to be an object's.
pub fn comparable(mut objects: Vec<Value>, others: &[Value], is_built: bool) -> Vec<Value> {
    let names: BTreeSet<_> =
        objects.iter().chain(others).map(|object| text(&object["metadata"]["name"]).to_owned()).collect();
    let mut mask = |word: &str| {
        let masked = without_hashes(word);
        assert!(!is_built || !masked.contains("-HASH") || names.contains(word), "`{word}` dangles");
        Some(masked)
    };
    for object in &mut objects {
        replace_words(object, &mut mask, is_in_name);
    }
    // A list of names in an expression is sorted, and a suffix can change the order.
    for conditions in
        objects.iter_mut().filter_map(|object| object.pointer_mut("/spec/matchConditions")?.as_array_mut())
    {
        for condition in conditions {
            let mut pieces = Vec::from_iter(text(&condition["expression"]).split('"').map(str::to_owned));
            pieces.sort();
            condition["expression"] = json!(pieces);
        }
    }
    in_order(objects)
}
