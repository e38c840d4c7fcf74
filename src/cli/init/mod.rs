mod function_config;
mod next_steps;
mod repository;

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use indexmap::IndexSet;
use runner_fleet_core::api::has_placeholder;
use runner_fleet_core::arc::Version;
use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind};
use runner_fleet_core::resolve::{GITHUB, Scope};
use runner_fleet_core::yaml::{self, Style};
use runner_fleet_local::files::{io_error, name};

use super::{Output, console};

/// Write a working fleet, its kustomization, and the folder function-config that kustomize needs for it
#[derive(Args)]
#[command(after_help = "Examples:
  runner-fleet init https://github.com/acme/web --dir runners
  runner-fleet init https://github.com/acme --env staging --env production")]
pub(super) struct Init {
    /// The repository, organization or enterprise to run jobs for
    url: String,
    /// An environment; give this once for each. The fleet then goes in fleet/, with a kustomization for each beside it
    #[arg(long = "env", value_name = "NAME", value_parser = environment)]
    environments: Vec<String>,
    /// The cluster has no ARC yet: the fleet installs the controller, and makes its namespaces
    #[arg(long)]
    controller: bool,
    /// For the legacy plugin, which kubectl can run, in place of an exec function
    #[arg(long)]
    plugin: bool,
    /// Also a workflow that checks and plans each pull request, CODEOWNERS, and configurations for pre-commit and
    /// Renovate. Where the repository has one of these three already, it prints what to add
    #[arg(long)]
    github: bool,
    /// Your copy of this tool's repository, which has the action and the hook [default: OWNER/runner-fleet]
    #[arg(long, value_name = "OWNER/REPO", requires = "github", value_parser = source)]
    source: Option<String>,
    /// Where to write; nothing there is overwritten
    #[arg(long, default_value = ".")]
    dir: PathBuf,
}

/// It names a folder too.
fn environment(name: &str) -> Result<String, &'static str> {
    let is_name = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    (is_name && name != "fleet" && name != function_config::FOLDER)
        .then(|| name.to_owned())
        .ok_or("use lower-case letters, digits and `-`, a letter first, and neither `fleet` nor `function-config`")
}

fn source(text: &str) -> Result<String, &'static str> {
    (repository::is_plain(text) && text.split('/').count() == 2)
        .then(|| text.to_owned())
        .ok_or("write it like acme/runner-fleet")
}

fn quoted(text: &str) -> String {
    yaml::to_yaml(&text.into(), Style::Line)
}

impl Init {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let scope = diagnostics.require(self.scope())?;
        let mut files: Vec<_> =
            self.files(&scope).into_iter().map(|(name, text)| (self.dir.join(name), text)).collect();
        let owner = scope.key.split('/').next().unwrap_or_default();
        let source = self.source.clone().unwrap_or_else(|| format!("{owner}/runner-fleet"));
        let mut advice = Vec::new();
        if self.github {
            let layout =
                repository::Layout { dir: &self.dir, environments: &self.environments, owner, source: &source };
            let additions = diagnostics.require(repository::additions(&layout))?;
            files.extend(additions.files);
            advice = additions.advice;
        }
        diagnostics.require(write(&files))?;
        for (path, _) in &files {
            console::say(&format!("Wrote {}", name(path)));
        }
        for text in &advice {
            console::say(text);
        }
        if self.github {
            let tag = env!("CARGO_PKG_VERSION");
            console::say(&format!(
                "These take the action and the hook from {source} at the tag v{tag}, and name the team \
                    {owner}/platform."
            ));
        }
        let environment = self.environments.first().map(String::as_str);
        console::say(&next_steps::text(&self.dir, scope.kind, self.controller, environment, self.plugin));
        Ok(String::new().into())
    }

    fn files(&self, scope: &Scope) -> Vec<(String, String)> {
        let (mut fleet, mut files) = (self.fleet(scope), Vec::new());
        let (folder, kustomization) = if self.environments.is_empty() {
            ("", include_str!("kustomization.yaml.in"))
        } else {
            fleet += "  # Each is merged into the above. Two that serve one scope need different `runsOn` names.\n  \
                environments:\n";
            ("fleet/", include_str!("base.yaml.in"))
        };
        for name in self.environments.iter().collect::<IndexSet<_>>() {
            fleet += &format!("    {}:\n      defaults: {{runsOn: {name}-<< runner.key >>}}\n", quoted(name));
            let overlay = include_str!("environment.yaml.in").replace("%NAME%", &quoted(name));
            files.push((format!("{name}/kustomization.yaml"), overlay));
        }
        let base =
            [(format!("{folder}fleet.yaml"), fleet), (format!("{folder}kustomization.yaml"), kustomization.into())];
        base.into_iter().chain(files).chain(function_config::files(self.plugin)).collect()
    }

    fn scope(&self) -> Result<Scope, Diagnostic> {
        Scope::parse(&self.url).filter(|scope| !has_placeholder(&scope.key)).ok_or_else(|| {
            let message = format!("`{}` is not a repository, organization or enterprise", self.url);
            kind::INVALID_ARGUMENT.at(&Origin::BUILT_IN, message, "write its URL, such as https://github.com/acme/web")
        })
    }

    fn fleet(&self, scope: &Scope) -> String {
        let server = scope.server.as_ref().filter(|server| *server != GITHUB);
        let server = server.map(|server| format!("\n      githubServerUrl: {}", quoted(server)));
        include_str!("fleet.yaml.in")
            .replace("%ROOT%", if self.environments.is_empty() { "" } else { "../" })
            .replace("%VERSION%", &Version::NEWEST.to_string())
            .replace("%INSTALL%", &self.controller.to_string())
            .replace("%FIELD%", scope.kind.field())
            .replace("%SCOPE%", &quoted(&scope.key))
            .replace("%SERVER%", &server.unwrap_or_default())
    }
}

/// All or, if one exists, none.
fn write(files: &[(PathBuf, String)]) -> Result<(), Diagnostic> {
    let paths = files.iter().map(|(file, _)| file.clone());
    // kustomize refuses a folder with two spellings of its file.
    let kustomizations = paths.clone().filter(|path| path.ends_with("kustomization.yaml"));
    let spellings =
        kustomizations.flat_map(|path| ["kustomization.yml", "Kustomization"].map(|other| path.with_file_name(other)));
    if let Some(path) = paths.chain(spellings).find(|path| path.symlink_metadata().is_ok()) {
        let message = format!("`{}` exists already, so nothing was written", name(&path));
        return Err(kind::IO.at(
            &Origin::named(name(&path)),
            message,
            "move it away, or choose another folder with `--dir`",
        ));
    }
    files.iter().try_for_each(|(path, text)| {
        fs::create_dir_all(path.parent().unwrap_or(path))
            .and_then(|()| fs::File::create_new(path))
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| io_error(path, "write", &error))
    })
}
