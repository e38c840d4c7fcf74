//! The action and the hook get a release's binary from a stand-in for GitHub on loopback.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use runner_fleet_support::*;
use sha2::{Digest, Sha256};

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const PROGRAM: &str = "#!/bin/sh\necho \"the release's binary: $*\"\n";
const COMPILED: &str = "cargo install --locked";

type Answers = HashMap<String, (u16, Vec<u8>)>;

/// A copy of the project at the release's commit, and a server that has that release.
struct Release {
    folder: Folder,
    server: Arc<tiny_http::Server>,
    answers: Arc<Mutex<Answers>>,
    commit: String,
}

impl Drop for Release {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn archive_name() -> String {
    format!("runner-fleet-{}-unknown-linux-musl.tar.gz", std::env::consts::ARCH)
}

impl Release {
    fn publish() -> Self {
        let folder =
            Folder::with(&[("runner-fleet", PROGRAM), ("tools/cargo", "#!/bin/sh\necho \"cargo $*\"\nexit 7\n")]);
        for file in ["Cargo.toml", "scripts/get-kustomize.sh", "scripts/get-program.sh", "scripts/pre-commit-hook.sh"] {
            folder.write(format!("project/{file}"), read(file));
        }
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let prepare = format!(
            "chmod +x runner-fleet tools/cargo project/scripts/* && tar -czf archive runner-fleet && cd project && git init -q \
             && git remote add origin http://{}/acme/runner-fleet.git \
             && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a && git rev-parse HEAD",
            server.server_addr()
        );
        let commit = folder.exec("sh", &["-c", &prepare]).ok().stdout.trim().to_owned();
        let answers = Arc::new(Mutex::new(Answers::new()));
        let release = Self { folder, server: server.clone(), answers: answers.clone(), commit };
        std::thread::spawn(move || {
            for request in server.incoming_requests() {
                let path = request.url().split('?').next().unwrap().replace(".git", "");
                let (code, body) = answers.lock().unwrap().get(&path).cloned().unwrap_or((404, Vec::new()));
                request.respond(tiny_http::Response::from_data(body).with_status_code(code)).unwrap();
            }
        });
        let archive = std::fs::read(release.folder.path().join("archive")).unwrap();
        let digest = String::from_iter(Sha256::digest(&archive).iter().map(|byte| format!("{byte:02x}")));
        release.serve("SHA256SUMS", 200, format!("0  runner-fleet-other.tar.gz\n{digest}  {}\n", archive_name()));
        release.serve(&archive_name(), 200, archive);
        let refs = format!("{}\trefs/tags/{TAG}\n", release.commit);
        release.answers.lock().unwrap().insert("/acme/runner-fleet/info/refs".into(), (200, refs.into()));
        release
    }

    fn serve(&self, file: &str, code: u16, body: impl Into<Vec<u8>>) {
        let path = format!("/acme/runner-fleet/releases/download/{TAG}/{file}");
        self.answers.lock().unwrap().insert(path, (code, body.into()));
    }

    /// Runs `script` with a `cargo` that only says how it was called.
    fn bash(&self, script: &str, variables: &[(&str, &str)]) -> Run {
        let mut bash = command("bash");
        bash.args(["-eo", "pipefail", "-c", &format!("PATH=$PWD/tools:$PATH\n{script}")])
            .current_dir(self.folder.path());
        Run::of(bash.envs(variables.iter().copied()).env("no_proxy", "127.0.0.1"), "")
    }

    /// The action's first step, and then the program that it has put on the job's PATH.
    fn action(&self, reference: &str) -> Run {
        let install = text(&yaml(&read("action.yml"))["runs"]["steps"][0]["run"]).to_owned();
        self.bash(
            &format!("rm -rf temp path\n{install}\n\"$(cat path)/runner-fleet\" check"),
            &[
                ("GITHUB_ACTION_PATH", "project"),
                ("GITHUB_PATH", "path"),
                ("GITHUB_SERVER_URL", &format!("http://{}", self.server.server_addr())),
                ("RUNNER_TEMP", "temp"),
                ("SOURCE", "acme/runner-fleet"),
                ("REF", reference),
                ("FLEET", "."),
            ],
        )
    }

    #[track_caller]
    fn refuses(&self, why: &str) {
        let run = self.action(TAG).exits(2).says(&[why]);
        assert_eq!(run.stdout, "");
        assert!(!self.folder.files().iter().any(|file| file.starts_with("temp/")), "{:?}", self.folder.files());
    }
}

#[test]
fn the_action_downloads_the_release_that_its_tag_or_commit_names() {
    let release = Release::publish();
    for reference in [TAG, &release.commit] {
        assert_eq!(release.action(reference).ok().stdout, "the release's binary: check\n");
    }
}

#[test]
fn the_hook_downloads_it_once() {
    let release = Release::publish();
    let hook = || release.bash("project/scripts/pre-commit-hook.sh check .", &[("GIT_DIR", "elsewhere")]).ok().stdout;
    assert_eq!(hook(), "the release's binary: check .\n");
    release.answers.lock().unwrap().clear();
    assert_eq!(hook(), "the release's binary: check .\n");
}

#[test]
fn it_compiles_only_where_there_is_no_release() {
    let release = Release::publish();
    let compiles = |reference: &str, why: &str| {
        let run = release.action(reference).exits(7);
        assert!(run.stdout.starts_with(COMPILED) && run.stderr.contains(why), "{run:?}");
    };
    compiles("main", "main is not the release");
    release.serve("SHA256SUMS", 200, "0  runner-fleet-other.tar.gz\n");
    compiles(TAG, "has no runner-fleet-");
    release.serve("SHA256SUMS", 404, "");
    compiles(TAG, "there is no public release");
}

#[test]
fn a_download_that_fails_or_was_changed_installs_nothing() {
    let release = Release::publish();
    release.serve(&archive_name(), 200, "something else");
    release.refuses("does not have the checksum");
    release.serve(&archive_name(), 404, "");
    release.refuses("does not have it");
    release.serve("SHA256SUMS", 200, "<html>Sign in</html>");
    release.refuses("lists no binary");
    release.serve("SHA256SUMS", 403, "");
    release.refuses("the server answers 403");
}

#[test]
fn kustomize_is_downloaded_only_for_an_overlay_and_only_with_its_checksum() {
    let release = Release::publish();
    let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
    let archive = format!("kustomize_v5.8.1_linux_{architecture}.tar.gz");
    let binary = binary();
    let prepare = format!(
        "mkdir -p root/bin && ln -s {binary} root/bin/ && echo it >kustomize && tar -czf {archive} kustomize && sha256sum {archive}"
    );
    let checksums = release.bash(&prepare, &[]).ok().stdout;
    let serve = |file: &str, body: Vec<u8>| {
        release.answers.lock().unwrap().insert(format!("/kustomize/v5.8.1/{file}"), (200, body))
    };
    let get = |example: &str| {
        let script = format!(
            "PATH=/usr/bin:/bin project/scripts/get-kustomize.sh root check {}/examples/{example}",
            root().display()
        );
        let run = release.bash(&script, &[("KUSTOMIZE_RELEASES", &format!("http://{}", release.server.server_addr()))]);
        (run.code, release.folder.path().join("root/bin/kustomize").exists())
    };
    serve("checksums.txt", checksums.into());
    serve(&archive, "something else".into());
    assert_eq!([get("minimal"), get("overlays")], [(0, false), (2, false)]);
    serve(&archive, std::fs::read(release.folder.path().join(&archive)).unwrap());
    assert_eq!(get("overlays"), (0, true));
}
