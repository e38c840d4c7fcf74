//! Running the binary, and reading what it prints with a second YAML implementation.
#![allow(clippy::unwrap_used, clippy::panic, clippy::print_stdout, reason = "a test's helpers fail by panicking")]

pub mod agent;
pub mod api;
pub mod argocd;
pub mod cluster;
pub mod github;
pub mod kubelet;
pub mod proxy;
pub mod sameness;
mod server;
pub mod world;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Deserialize;
pub use serde_json::{Value, json};

pub const SET: &str = "AutoscalingRunnerSet";

/// Cargo names it to each integration test of the root package.
pub fn binary() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| std::env::var("CARGO_BIN_EXE_runner-fleet").unwrap());
    &PATH
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut assert_cmd::Command, input: impl AsRef<[u8]>) -> Self {
        let output = command
            .write_stdin(input.as_ref())
            .output()
            .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Exit 1, nothing on stdout, and each of `words` on stderr.
    #[track_caller]
    pub fn refused(self, words: &[&str]) -> Self {
        assert_eq!((self.code, self.stdout.as_str()), (1, ""), "{}", self.stderr);
        self.says(words)
    }

    /// Each of `words` is on stderr, with the errors, the warnings and the progress.
    #[track_caller]
    pub fn says(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} on stderr:\n{}\nstdout:\n{}", self.stderr, self.stdout);
        }
        self
    }

    /// Each of `words` is on stdout, with the command's result.
    #[track_caller]
    pub fn prints(self, words: &[&str]) -> Self {
        for word in words {
            assert!(self.stdout.contains(word), "no {word:?} on stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        }
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn objects(self) -> Vec<Value> {
        documents(&self.ok().stdout)
    }
}

/// A command that finds this build of the binary on its PATH, and no cluster or plugin of the user's.
pub fn command(program: impl AsRef<OsStr>) -> assert_cmd::Command {
    let inherited = std::env::var_os("PATH").unwrap();
    let path = [Path::new(binary()).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&inherited));
    let mut command = assert_cmd::Command::new(program);
    command.env("PATH", std::env::join_paths(path).unwrap()).env("KUBECONFIG", root().join("no-such-kubeconfig"));
    command.env_remove("KUSTOMIZE_PLUGIN_HOME").env_remove("NO_COLOR").current_dir(root());
    command
}

pub fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
    Run::of(command(binary()).args(arguments), input)
}

pub fn documents(text: &str) -> Vec<Value> {
    let documents =
        serde_yaml::Deserializer::from_str(text).map(|document| serde_yaml::Value::deserialize(document).unwrap());
    documents
        .filter(|document| !document.is_null())
        .map(|mut document| {
            document.apply_merge().unwrap();
            serde_json::to_value(document).unwrap()
        })
        .collect()
}

pub fn yaml(text: &str) -> Value {
    documents(text).pop().unwrap_or(Value::Null)
}

pub fn merge(lower: &mut Value, higher: &Value) {
    match (lower.as_object_mut(), higher.as_object()) {
        (Some(lower), Some(higher)) => {
            higher.iter().for_each(|(key, value)| merge(lower.entry(key).or_insert(Value::Null), value));
        }
        _ => *lower = higher.clone(),
    }
}

/// The fleet `ci` with just this `spec`.
pub fn fleet_of(spec: &Value) -> Value {
    json!({"apiVersion": "runnerfleet.dev/v1alpha1", "kind": "RunnerFleet", "metadata": {"name": "ci"}, "spec": spec})
}

/// The fleet `ci`, with the runner `small` in `acme/web`, and `spec` merged over that.
pub fn fleet(spec: &str) -> Value {
    let mut base = yaml(
        "{arcVersion: 0.14.2, defaults: {githubConfigSecret: github-app}, repositories: {acme/web: \
            {runners: {small: {}}}}}",
    );
    if !spec.is_empty() {
        merge(&mut base, &yaml(spec));
    }
    fleet_of(&base)
}

pub fn to_yaml(value: &Value) -> String {
    serde_yaml::to_string(value).unwrap()
}

pub fn render(spec: &str) -> Run {
    run(&["render", "-"], to_yaml(&fleet(spec)))
}

#[track_caller]
pub fn find<'a>(objects: &'a [Value], kind: &str, name: &str) -> &'a Value {
    objects
        .iter()
        .find(|object| object["kind"] == kind && object["metadata"]["name"] == name)
        .unwrap_or_else(|| panic!("no {kind} {name}"))
}

pub fn of_kind<'a>(objects: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    objects.iter().filter(move |object| object["kind"] == kind)
}

/// `namespace/name maxRunners` of a set.
pub fn place_and_limit(set: &Value) -> String {
    let metadata = &set["metadata"];
    format!("{}/{} {}", text(&metadata["namespace"]), text(&metadata["name"]), set["spec"]["maxRunners"])
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn names(list: &Value) -> Vec<&str> {
    items(list).iter().map(|item| text(&item["name"])).collect()
}

#[track_caller]
pub fn named<'a>(list: &'a Value, name: &str) -> &'a Value {
    items(list).iter().find(|item| item["name"] == name).unwrap_or_else(|| panic!("no {name} in {list}"))
}

/// The set `web-small`.
#[track_caller]
pub fn set(spec: &str) -> Value {
    find(&render(spec).objects(), SET, "web-small").clone()
}

/// Its runner pod.
#[track_caller]
pub fn pod(spec: &str) -> Value {
    set(spec)["spec"]["template"]["spec"].clone()
}

/// Sorted, so that two hosts' output can be compared.
pub fn in_order(mut objects: Vec<Value>) -> Vec<Value> {
    objects.sort_by_key(|object| {
        [&object["kind"], &object["metadata"]["namespace"], &object["metadata"]["name"]].map(ToString::to_string)
    });
    objects
}

pub fn resource_list(config: &Value, items: &[Value]) -> String {
    to_yaml(
        &json!({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items, "functionConfig": config}),
    )
}

/// The files below `folder`, in order.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    entries.filter(|path| path.is_file()).collect()
}

pub fn folders(parent: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).unwrap_or_else(|error| panic!("{}: {error}", parent.display()));
    let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(&path)).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

/// Compares with a stored file, which `UPDATE=1` rewrites.
#[track_caller]
pub fn assert_stored(path: impl AsRef<Path>, actual: &str) {
    if std::env::var_os("UPDATE").is_some() {
        fs::write(root().join(&path), actual).unwrap();
    }
    assert_eq!(read(&path), actual, "{} is stale: run `UPDATE=1 cargo test`", path.as_ref().display());
}

/// A temporary folder to run commands in.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: impl AsRef<Path>, text: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Copies a folder of the project to the same place here.
    pub fn copy(&self, folder: &str) {
        for file in &files(&root().join(folder)) {
            self.write(file.strip_prefix(root()).unwrap(), read(file));
        }
    }

    /// The same, with the `function-config` that the examples share.
    pub fn copy_example(&self, folder: &str) {
        self.copy(folder);
        self.copy("function-config");
    }

    pub fn read(&self, name: &str) -> String {
        read(self.path().join(name))
    }

    pub fn files(&self) -> Vec<String> {
        files(self.path())
            .iter()
            .map(|file| file.strip_prefix(self.path()).unwrap().to_str().unwrap().to_owned())
            .collect()
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.exec(binary(), arguments)
    }

    pub fn exec(&self, program: &str, arguments: &[&str]) -> Run {
        Run::of(command(program).args(arguments).current_dir(self.path()), "")
    }
}

/// The fenced blocks of a Markdown page: the words after the fence, and the text.
pub fn code_blocks(page: &str) -> Vec<(&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap()).collect()
}

/// A path from the environment. Without it a test fails; it never skips.
pub fn setting(name: &str) -> PathBuf {
    let path =
        PathBuf::from(std::env::var_os(name).unwrap_or_else(|| panic!("{name} is not set: see docs/development.md")));
    assert!(path.exists(), "{name} is {}, which does not exist: see docs/development.md", path.display());
    path
}
