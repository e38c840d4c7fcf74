//! Running the user's `kustomize`, or the one in `kubectl`.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

use itertools::Itertools;
use runner_fleet_core::api::{self, key as ours};
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind};
use runner_fleet_core::documents;
use runner_fleet_core::yaml::{self, Node, Style, node};
use tempfile::TempDir;

use super::kustomization::{Content, Kustomization, Part};
use super::plugin::Plugin;
use super::record::Recorder;
use crate::files;

/// Where kustomize looks for this program as a legacy plugin.
pub fn plugin_path(home: &Path) -> PathBuf {
    home.join(api::API_VERSION).join(api::KIND.to_lowercase()).join(api::KIND)
}

pub struct Kustomize {
    program: PathBuf,
    is_kubectl: bool,
    /// Whether the user lets a build run any program, and fetch.
    pub(super) is_trusting: bool,
    /// It has a PATH and a plugin home that hold only this program. Records of a build may hold Secrets.
    scratch: TempDir,
    /// The configs of each plugin's file or folder that has been looked at.
    known_configs: HashMap<PathBuf, Vec<Node>>,
}

impl Kustomize {
    /// `needed_by` is the kustomization to blame if there is no such program.
    pub fn find(needed_by: &Kustomization, is_trusting: bool) -> Result<Self, Diagnostic> {
        let found = [("kustomize", false), ("kubectl", true)].into_iter();
        let mut found = found.filter_map(|(name, is_kubectl)| Some((which::which(name).ok()?, is_kubectl)));
        let (program, is_kubectl) = found.next().ok_or_else(|| missing(needed_by))?;
        let scratch = make_scratch().map_err(|error| files::io_error(&env::temp_dir(), "write to", &error))?;
        Ok(Self { program, is_kubectl, is_trusting, scratch, known_configs: HashMap::new() })
    }

    pub(super) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// The text that `top` builds. `plugins` are those that it is known to name.
    pub(super) fn build(
        &self,
        top: &Kustomization,
        plugins: &[Plugin],
        recorder: &Recorder,
    ) -> Result<Vec<u8>, Diagnostic> {
        if self.is_kubectl && plugins.contains(&Plugin::Function) {
            return Err(missing(top));
        }
        let mut command = self.command(top.folder());
        command.arg("--enable-alpha-plugins").args((!self.is_kubectl).then_some("--enable-exec"));
        recorder.pass_to(&mut command);
        if self.is_trusting {
            let inherited = env::var_os("PATH").unwrap_or_default();
            let path = env::join_paths([self.scratch().join("bin")].into_iter().chain(env::split_paths(&inherited)));
            command.arg("--enable-helm").env("PATH", path.unwrap_or(inherited));
        }
        // The user's other plugins are in the user's own home.
        if !plugins.contains(&Plugin::Other) {
            command.env("KUSTOMIZE_PLUGIN_HOME", self.scratch().join("plugins"));
        }
        self.output(command, &top.origin())
    }

    /// The same, with no plugin.
    pub(super) fn build_plain(&self, top: &Kustomization) -> Result<Vec<u8>, Diagnostic> {
        self.output(self.command(top.folder()), &top.origin())
    }

    /// The configs that a plugin's entry gives, from a build that runs no plugin.
    pub(super) fn configs(&mut self, part: &Part, diagnostics: &mut Diagnostics) -> Result<Vec<Node>, Reported> {
        let path = match &part.content {
            Content::File(path, _) => Some(files::identity(path)),
            Content::Folder(folder) => Some(files::identity(folder.folder())),
            _ => None,
        };
        if let Some(known) = path.as_ref().and_then(|path| self.known_configs.get(path)) {
            return Ok(known.clone());
        }
        let wrapper = self
            .wrap(path.as_deref(), part.entry.text())
            .map_err(|error| files::io_error(self.scratch(), "write to", &error));
        let wrapper = diagnostics.require(wrapper)?;
        let text = diagnostics.require(self.output(self.command(wrapper.path()), &part.entry.origin))?;
        let configs = documents::documents_in("a plugin's config", &text, diagnostics).unwrap_or_default();
        self.known_configs.extend(path.map(|path| (path, configs.clone())));
        Ok(configs)
    }

    /// A kustomization that builds the configs at `path`, or else those of `text`. It shows the local ones too.
    fn wrap(&self, path: Option<&Path>, text: &str) -> io::Result<TempDir> {
        const FILE: &str = "configs.yaml";
        let wrapper = tempfile::tempdir_in(self.scratch())?;
        let mut resource = PathBuf::from(FILE);
        match path {
            // kustomize takes no absolute path of a folder.
            Some(folder) if folder.is_dir() => {
                let up = wrapper.path().canonicalize()?.ancestors().skip(1).map(|_| "..").collect::<PathBuf>();
                resource = up.join(folder.iter().skip(1).collect::<PathBuf>());
            }
            Some(file) => drop(fs::copy(file, wrapper.path().join(FILE))?),
            None => fs::write(wrapper.path().join(FILE), text)?,
        }
        let kustomization = node!({
            "resources": [(&*resource.to_string_lossy())],
            "commonAnnotations": {(ours::LOCAL_CONFIG): "false"},
        });
        fs::write(wrapper.path().join("kustomization.yaml"), yaml::to_yaml(&kustomization, Style::Ordered))?;
        Ok(wrapper)
    }

    fn command(&self, folder: &Path) -> Command {
        let mut command = Command::new(&self.program);
        // With an absolute path, no folder can be taken for a flag or a URL.
        command.arg(if self.is_kubectl { "kustomize" } else { "build" }).arg(files::identity(folder));
        command.env("PATH", self.scratch().join("bin")).stdin(Stdio::null());
        command
    }

    fn output(&self, mut command: Command, origin: &Origin) -> Result<Vec<u8>, Diagnostic> {
        let output = command.output().map_err(|error| files::io_error(&self.program, "run", &error))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        // From the stars on, kustomize prints whole objects, which may be Secrets.
        let said = String::from_utf8_lossy(&output.stderr);
        let mut lines =
            said.lines().take_while(|line| !line.starts_with("****")).filter(|line| !line.starts_with("# Warning"));
        let name = self.program.file_stem().and_then(OsStr::to_str).unwrap_or_default();
        Err(kind::OVERLAY.at(origin, format!("{name} cannot build this"), lines.join("\n").trim()))
    }
}

fn missing(needed_by: &Kustomization) -> Diagnostic {
    let message = "this does more than name a fleet, so it takes kustomize to see what it builds";
    let help = "put `kustomize` 5 on the PATH; for the legacy plugin, `kubectl` will do. To read the fleet alone, name its file";
    kind::NO_KUSTOMIZE.at(&needed_by.origin(), message, help)
}

fn make_scratch() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let (scratch, program) = (builder.prefix(ours::TOOL).tempdir()?, env::current_exe()?);
    let on_path = scratch.path().join("bin").join(ours::TOOL).with_extension(env::consts::EXE_EXTENSION);
    for link in [on_path, plugin_path(&scratch.path().join("plugins"))] {
        fs::create_dir_all(files::folder_of(&link))?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(&program, link)?;
        #[cfg(not(unix))]
        fs::copy(&program, link)?;
    }
    Ok(scratch)
}
