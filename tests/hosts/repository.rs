//! A git repository, served on loopback.

use runner_fleet_support::cluster::Daemon;
use runner_fleet_support::*;

use crate::programs::{await_port, free_port, start};

const AUTHOR: [(&str, &str); 5] = [
    ("GIT_CONFIG_GLOBAL", "/dev/null"),
    ("GIT_AUTHOR_NAME", "test"),
    ("GIT_AUTHOR_EMAIL", "test@example.com"),
    ("GIT_COMMITTER_NAME", "test"),
    ("GIT_COMMITTER_EMAIL", "test@example.com"),
];
const NAME: &str = "gitops.git";

pub struct Repository {
    _daemon: Daemon,
    folder: Folder,
    pub url: String,
}

impl Repository {
    pub fn start() -> Self {
        let (folder, port) = (Folder::with(&[(&format!("{NAME}/README"), "")]), free_port());
        // `git daemon` would run this as a child, which would outlive it.
        let line = format!(
            r#""$(git --exec-path)/git-daemon" --listen=127.0.0.1 --port={port} --reuseaddr --export-all --base-path="$PWD""#
        );
        let repository =
            Self { _daemon: start(&folder, "git", &line), folder, url: format!("git://127.0.0.1:{port}/{NAME}") };
        repository.shell("git init --initial-branch=main").ok();
        await_port("git", port);
        repository
    }

    /// In the work tree.
    pub fn shell(&self, script: &str) -> Run {
        let mut shell = command("bash");
        shell.args(["-euo", "pipefail", "-c", script]).envs(AUTHOR).current_dir(self.folder.path().join(NAME));
        Run::of(shell.env("HOME", self.folder.path()), "")
    }

    pub fn write(&self, file: &str, text: impl AsRef<[u8]>) {
        self.folder.write(format!("{NAME}/{file}"), text);
    }

    /// Copies a folder of the project to the same place here, with the project's `from` as the root.
    pub fn copy(&self, from: &str, folder: &str) {
        let from = root().join(from);
        for file in files(&from.join(folder)) {
            self.write(file.strip_prefix(&from).unwrap().to_str().unwrap(), read(&file));
        }
    }

    /// Makes `runners` a kustomization with `overlay`, which uses the `function-config` in the project's folder `from`.
    pub fn write_overlay(&self, overlay: &str, from: &str) {
        let mut kustomization = yaml(&read("examples/argocd/app/kustomization.yaml"));
        merge(&mut kustomization, &yaml(overlay));
        self.write("runners/kustomization.yaml", to_yaml(&kustomization));
        self.copy(from, "function-config");
    }

    /// Commits all that was written, and gives the revision.
    pub fn commit(&self) -> String {
        self.revision_after("git add --all && git commit --quiet --allow-empty --message=change")
    }

    pub fn revert(&self) -> String {
        self.revision_after("git revert --no-edit HEAD >&2")
    }

    fn revision_after(&self, script: &str) -> String {
        self.shell(&format!("{script} && git rev-parse HEAD")).ok().stdout.trim().to_owned()
    }
}
