//! What the input leaves to other tools, and the one command that gets it from them.

use std::path::PathBuf;

use runner_fleet_core::diagnostic::{Diagnostics, Origin, kind};
use runner_fleet_local::files::{shell_text, shell_word};

use crate::Options;

pub(super) const LIVE: &str = "import what is deployed: `runner-fleet import --live`";

enum Cure {
    /// It prints objects that can be imported.
    Command(String),
    /// The user has to name these files, and so says that they are the ones.
    Files(Vec<PathBuf>),
    /// The user has to name it, or the rest without it.
    Choice,
    Advice(String),
}

/// Something that keeps the input from being imported as it is.
pub(super) struct Unsettled {
    origin: Origin,
    cause: String,
    cure: Cure,
}

impl Unsettled {
    fn new(origin: &Origin, cause: impl Into<String>, cure: Cure) -> Self {
        Self { origin: origin.clone(), cause: cause.into(), cure }
    }

    pub fn by(origin: &Origin, cause: impl Into<String>, command: String) -> Self {
        Self::new(origin, cause, Cure::Command(command))
    }

    pub fn by_naming(origin: &Origin, cause: impl Into<String>, files: Vec<PathBuf>) -> Self {
        Self::new(origin, cause, Cure::Files(files))
    }

    pub fn left_out(origin: &Origin, cause: impl Into<String>) -> Self {
        Self::new(origin, cause, Cure::Choice)
    }

    pub fn advised(origin: &Origin, cause: impl Into<String>, advice: &str) -> Self {
        Self::new(origin, cause, Cure::Advice(format!("{advice}; or {LIVE}")))
    }

    pub fn only_live(origin: &Origin, cause: impl Into<String>) -> Self {
        Self::new(origin, cause, Cure::Advice(LIVE.to_owned()))
    }
}

#[derive(Default)]
pub(super) struct Recipe {
    pub unsettled: Vec<Unsettled>,
    /// The rest of the input. The command has that too, since a fleet that lacked a set would prune it.
    pub settled_files: Vec<PathBuf>,
    pub settled_builds: Vec<String>,
}

impl Recipe {
    /// Whether no other tool has to be run.
    pub fn runs_nothing(&self) -> bool {
        self.commands().next().is_none()
    }

    fn commands(&self) -> impl Iterator<Item = &str> {
        self.unsettled.iter().filter_map(|one| match &one.cure {
            Cure::Command(command) => Some(command.as_str()),
            _ => None,
        })
    }

    /// `paths` are those of the command line.
    pub fn refuse(&self, paths: &[PathBuf], options: &Options, diagnostics: &mut Diagnostics) {
        let is_whole = self.unsettled.iter().all(|one| !matches!(one.cure, Cure::Advice(_)));
        let command = self.command(paths, options).map(|command| {
            if is_whole {
                format!("run `{command}`; or {LIVE}")
            } else {
                format!("to import only the rest, run `{command}`")
            }
        });
        for one in &self.unsettled {
            let help = match (&one.cure, command.as_deref()) {
                (Cure::Advice(advice), Some(rest)) if self.unsettled.len() == 1 => format!("{advice}\n{rest}"),
                (Cure::Advice(advice), _) => advice.clone(),
                (Cure::Choice, _) if self.unsettled.len() > 1 => {
                    "if it is deployed, add its path to the command".to_owned()
                }
                (Cure::Choice, Some(command)) => format!("if it is deployed, add its path to this; {command}"),
                (_, Some(command)) if self.unsettled.len() == 1 => command.to_owned(),
                (_, Some(_)) => "the command above takes this in".to_owned(),
                (_, None) => format!("if it is deployed, name it; or {LIVE}"),
            };
            diagnostics.push(kind::NOT_IMPORTED.at(&one.origin, &one.cause, help));
        }
        if let Some(command) = command
            && self.unsettled.len() > 1
        {
            diagnostics.push(kind::NOT_IMPORTED.at(
                &Origin::BUILT_IN,
                "these files do not settle what is deployed",
                command,
            ));
        }
    }

    fn command(&self, paths: &[PathBuf], options: &Options) -> Option<String> {
        let named = self.unsettled.iter().flat_map(|one| match &one.cure {
            Cure::Files(files) => files.as_slice(),
            _ => &[],
        });
        let only_names = self.unsettled.iter().all(|one| matches!(one.cure, Cure::Files(_)));
        let (files, builds) = if only_names { (paths, &[][..]) } else { (&*self.settled_files, &*self.settled_builds) };
        let commands: indexmap::IndexSet<_> = self.commands().chain(builds.iter().map(String::as_str)).collect();
        let files: indexmap::IndexSet<_> = files.iter().chain(named).map(|file| shell_word(file)).collect();
        // Standard input has been read, so a refusal of part of it leaves no rest to name.
        let has_lost_input = files.contains("-") && !only_names && commands.len() > 1;
        let files: String =
            files.iter().filter(|file| only_names || *file != "-").map(|file| format!(" {file}")).collect();
        let import = |input: &str| format!("runner-fleet import{input}{files}{}", flags(options));
        match commands.into_iter().collect::<Vec<_>>().as_slice() {
            [] if files.is_empty() => None,
            _ if has_lost_input => None,
            [] => Some(import("")),
            [command] => Some(format!("{command} | {}", import(" -"))),
            // If one of them fails, nothing is imported.
            all => {
                Some(format!("all=$({}) && printf '%s\\n' \"$all\" | {}", all.join(" && echo --- && "), import(" -")))
            }
        }
    }
}

/// Those of this run that the next one needs too. `--set` is not among them, since it may hold a credential.
fn flags(options: &Options) -> String {
    let controller = options.controller.as_ref().map(|release| format!("{}/{}", release.namespace, release.name));
    let flags = [
        ("namespace", options.namespace.clone()),
        ("controller", controller),
        ("arc-version", options.arc_version.map(|version| version.to_string())),
        ("kubernetes-version", options.kubernetes_version.clone()),
        ("name", Some(options.name.clone()).filter(|name| name != Options::NAME)),
    ];
    let given = flags.iter().filter_map(|(flag, value)| Some(format!(" --{flag} {}", shell_text(value.as_ref()?))));
    given.chain(options.with_secrets.then(|| " --with-secrets".to_owned())).collect()
}
