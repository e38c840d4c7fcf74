//! No command: the KRM function, and kustomize's legacy plugin convention.

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use runner_fleet_core::diagnostic::{Diagnostics, Reported};
use runner_fleet_core::krm::{self, Request};
use runner_fleet_local::files;
use runner_fleet_local::kustomize::Recorder;

use super::{Cli, Output};

pub(super) fn run(diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
    if io::stdin().is_terminal() {
        return Ok(Cli::command().render_long_help().to_string().into());
    }
    let resource_list = diagnostics.require(files::read(Path::new("-")))?;
    let request = Request::read(&resource_list, diagnostics);
    answer(request.as_ref(), diagnostics)
}

/// The config's path, if kustomize is calling us as a legacy plugin.
pub(super) fn legacy_config() -> Option<PathBuf> {
    env::var_os("KUSTOMIZE_PLUGIN_CONFIG_ROOT")?;
    // A plugin that wraps this program inherits the variable, and passes a command.
    let argument = env::args_os().nth(1).filter(|argument| Cli::command().find_subcommand(argument).is_none())?;
    Some(PathBuf::from(argument)).filter(|path| path.is_file())
}

pub(super) fn legacy(config: &Path, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
    let config = diagnostics.require(files::read(config))?;
    let manifests =
        if io::stdin().is_terminal() { Vec::new() } else { diagnostics.require(files::read(Path::new("-")))? };
    answer(Some(&Request::read_legacy(&config, &manifests, diagnostics)?), diagnostics)
}

fn answer(request: Option<&Request>, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
    let recorder = Recorder::inherited();
    if let Some((recorder, request)) = recorder.as_ref().zip(request) {
        diagnostics.require(
            recorder.record(request).map_err(|error| files::io_error(recorder.folder(), "write to", &error)),
        )?;
    }
    Ok(krm::answer(request, recorder.and_then(|recorder| recorder.environment), diagnostics).into())
}
