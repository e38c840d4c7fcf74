use std::path::{Path, PathBuf};
use std::{env, fs, io};

use clap::Args;
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Reported, kind};
use runner_fleet_local::files::io_error;
use runner_fleet_local::kustomize::plugin_path;

use super::{Output, console};

/// Copy this program to where kustomize and kubectl look for a legacy plugin
#[derive(Args)]
#[command(after_help = "Example:\n  runner-fleet install-plugin && kubectl kustomize --enable-alpha-plugins .")]
pub(super) struct InstallPlugin {
    /// The plugin home [default: $KUSTOMIZE_PLUGIN_HOME, else kustomize/plugin in $XDG_CONFIG_HOME or ~/.config]
    dir: Option<PathBuf>,
}

impl InstallPlugin {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let config = variable("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config")));
        let home =
            self.dir.or(variable("KUSTOMIZE_PLUGIN_HOME")).or(config.map(|config| config.join("kustomize/plugin")));
        let home =
            home.ok_or_else(|| kind::IO.at(&Origin::BUILT_IN, "there is no home folder", "name the plugin home"));
        let target = plugin_path(&diagnostics.require(home)?);
        diagnostics.require(install(&target).map_err(|error| io_error(&target, "write", &error)))?;
        console::say(&format!("installed {}", target.display()));
        Ok(String::new().into())
    }
}

/// By way of another name, so that a build that is running the old copy is not disturbed.
fn install(target: &Path) -> io::Result<()> {
    // Without /proc, as in a bare chroot, only the first argument tells where the program is.
    let program = env::current_exe().or_else(|error| env::args_os().next().map(PathBuf::from).ok_or(error))?;
    let partial = target.with_extension(format!("{}.partial", std::process::id()));
    fs::create_dir_all(target.parent().unwrap_or(target))?;
    fs::copy(program, &partial)?;
    fs::rename(partial, target)
}
