use std::fs;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;

use super::schema::Schema;
use super::{Output, console};
use crate::api::has_placeholder;
use crate::arc::Version;
use crate::diagnostic::{Diagnostic, Diagnostics, Origin, Reported, kind};
use crate::input::files::{io_error, name};
use crate::resolve::{GITHUB, Scope};
use crate::yaml::{self, Style};

/// Write a working fleet, its kustomization and a schema for your editor
#[derive(Args)]
#[command(after_help = "Example:\n  runner-fleet init https://github.com/acme/web --dir runners")]
pub(super) struct Init {
    /// The repository, organization or enterprise to run jobs for
    url: String,
    /// Where to write; nothing there is overwritten
    #[arg(long, default_value = ".")]
    dir: PathBuf,
}

impl Init {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        diagnostics.require(self.write())?;
        console::say(&format!(
            "Wrote fleet.yaml, kustomization.yaml and runnerfleet.schema.json in {}\n",
            self.dir.display()
        ));
        console::say(include_str!("init/next-steps.txt").trim_end());
        Ok(String::new().into())
    }

    fn write(&self) -> Result<(), Diagnostic> {
        let files = [
            ("fleet.yaml", self.fleet()?),
            ("kustomization.yaml", include_str!("init/kustomization.yaml.in").to_owned()),
            ("runnerfleet.schema.json", Schema.run().text),
        ];
        // kustomize refuses a folder with two spellings of its file.
        let taken = files.iter().map(|(file, _)| *file).chain(["kustomization.yml", "Kustomization"]);
        if let Some(path) = taken.map(|file| self.dir.join(file)).find(|path| path.symlink_metadata().is_ok()) {
            let message = format!("`{}` exists already, so nothing was written", name(&path));
            return Err(kind::IO.at(&Origin::named(name(&path)), message, "choose another folder with `--dir`"));
        }
        fs::create_dir_all(&self.dir).map_err(|error| io_error(&self.dir, "create", &error))?;
        files.iter().try_for_each(|(file, text)| {
            let path = self.dir.join(file);
            fs::File::create_new(&path)
                .and_then(|mut file| file.write_all(text.as_bytes()))
                .map_err(|error| io_error(&path, "write", &error))
        })
    }

    fn fleet(&self) -> Result<String, Diagnostic> {
        let scope = Scope::parse(&self.url).filter(|scope| !has_placeholder(&scope.key)).ok_or_else(|| {
            let message = format!("`{}` is not a repository, organization or enterprise", self.url);
            kind::INVALID_ARGUMENT.at(&Origin::BUILT_IN, message, "write its URL, such as https://github.com/acme/web")
        })?;
        let quoted = |text: &str| yaml::to_yaml(&text.into(), Style::Line);
        let server = scope
            .server
            .filter(|server| server != GITHUB)
            .map(|server| format!("\n      githubServerUrl: {}", quoted(&server)));
        Ok(include_str!("init/fleet.yaml.in")
            .replace("%VERSION%", &Version::NEWEST.to_string())
            .replace("%FIELD%", scope.kind.field())
            .replace("%SCOPE%", &quoted(&scope.key))
            .replace("%SERVER%", &server.unwrap_or_default()))
    }
}
