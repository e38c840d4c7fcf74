//! How a command learns what the function was asked during a build: the function leaves each request in a folder.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use runner_fleet_core::krm::Request;

const FOLDER: &str = "RUNNER_FLEET_RECORDS";
const ENVIRONMENT: &str = "RUNNER_FLEET_RECORDED_ENVIRONMENT";

pub struct Recorder {
    folder: PathBuf,
    /// The command's `--env`, which the function then takes too.
    pub environment: Option<String>,
}

impl Recorder {
    pub(super) fn new(folder: &Path, environment: Option<String>) -> Self {
        Self { folder: folder.to_owned(), environment }
    }

    /// In the function, if a command of ours has started the build.
    pub fn inherited() -> Option<Self> {
        Some(Self { folder: env::var_os(FOLDER)?.into(), environment: env::var(ENVIRONMENT).ok() })
    }

    pub(super) fn pass_to(&self, command: &mut Command) {
        command.env(FOLDER, &self.folder).env_remove(ENVIRONMENT);
        command.envs(self.environment.iter().map(|name| (ENVIRONMENT, name)));
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// kustomize calls one plugin at a time, so the next number is free.
    pub fn record(&self, request: &Request) -> io::Result<()> {
        match request.to_record() {
            Some(text) => fs::write(self.folder.join(fs::read_dir(&self.folder)?.count().to_string()), text),
            None => Ok(()),
        }
    }

    /// In the order of the calls.
    pub(super) fn records(&self) -> io::Result<Vec<Vec<u8>>> {
        (0..fs::read_dir(&self.folder)?.count()).map(|number| fs::read(self.folder.join(number.to_string()))).collect()
    }
}
