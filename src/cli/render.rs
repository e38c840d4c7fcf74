use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use runner_fleet_core::diagnostic::{Diagnostics, Reported};
use runner_fleet_core::pipeline;
use runner_fleet_core::render::Object;
use runner_fleet_core::yaml::{self, Node, node};
use runner_fleet_local::output_dir;

use super::console::{self, plural, say};
use super::{Output, load};

/// Print the manifests of one or more fleets
#[derive(Args)]
#[command(after_help = "Examples:
  runner-fleet render fleet.yaml | kubectl apply --server-side -f -
  runner-fleet render fleets/ --output-dir clusters/ci")]
pub(super) struct Render {
    #[command(flatten)]
    fleets: load::Fleets,
    /// A stream of YAML documents, or one JSON List
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Write one file for each object here, and remove those that an earlier run wrote and this one does not
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    output_dir: Option<PathBuf>,
    /// Write nothing, and exit with 1 if the folder is not up to date
    #[arg(long, requires = "output_dir")]
    check: bool,
    /// Write the folder although that strands a scale set, keeps none of the fleet's sets, or removes a fleet that has gone
    #[arg(long, requires = "output_dir")]
    allow_replace: bool,
    /// Write credentials into the folder too, in files that only you can read
    #[arg(long, requires = "output_dir")]
    with_secrets: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Yaml,
    Json,
}

impl Render {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Result<Output, Reported> {
        let rendered = self.fleets.render(diagnostics)?;
        let text = match (self.output_dir, self.output) {
            (Some(directory), _) => {
                let options = output_dir::Options {
                    allows_replace: self.allow_replace || self.check,
                    writes_secrets: self.with_secrets || self.check,
                    is_whole_folder: self.fleets.paths.iter().any(|path| path.is_dir()),
                };
                return into_folder(&directory, &rendered, options, self.check, diagnostics);
            }
            (None, Format::Yaml) => {
                // Every error is known by now, so the text need not be held whole.
                let mut batches = rendered.objects.chunks(16).map(pipeline::manifests);
                diagnostics.require(batches.try_for_each(|text| console::print(&text)))?;
                String::new()
            }
            (None, Format::Json) => {
                let items: Node = rendered.objects.iter().map(Object::manifest).collect();
                yaml::to_json(&node!({"apiVersion": "v1", "kind": "List", "items": items}))
            }
        };
        // The process is about to end, and freeing the trees one by one would only take time.
        std::mem::forget(rendered);
        Ok(text.into())
    }
}

fn into_folder(
    directory: &Path,
    rendered: &pipeline::Rendered,
    options: output_dir::Options,
    only_checks: bool,
    diagnostics: &mut Diagnostics,
) -> Result<Output, Reported> {
    let changes = output_dir::changes(directory, rendered, options, diagnostics)?;
    for note in &changes.notes {
        say(&format!("note: {note}"));
    }
    if only_checks {
        let stale = changes
            .written
            .keys()
            .map(|file| ("stale", file))
            .chain(changes.removed.iter().map(|file| ("surplus", file)));
        let text: String =
            stale.map(|(state, file)| format!("{state}: {}\n", directory.join(file).display())).collect();
        say(if text.is_empty() {
            "the folder is up to date"
        } else {
            "run this again without --check, and commit the result"
        });
        return Ok(Output { passed: text.is_empty(), text });
    }
    if !changes.orphaned.is_empty() {
        say("note: a fleet has gone from the input, and stays deployed; `--allow-replace` removes its files");
    }
    diagnostics.require(output_dir::write(directory, &changes))?;
    let (written, removed) = (plural(changes.written.len(), "file"), changes.removed.len());
    say(&format!("wrote {written} to {}, and removed {removed}", directory.display()));
    Ok(String::new().into())
}
