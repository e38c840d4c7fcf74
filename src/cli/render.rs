use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::{Output, input, output_dir};
use crate::diagnostic::Diagnostics;
use crate::pipeline;
use crate::yaml::{self, Node, node};

/// Print the manifests of one or more fleets
#[derive(Args)]
#[command(after_help = "Examples:
  runner-fleet render fleet.yaml | kubectl apply --server-side -f -
  runner-fleet render fleets/ --output-dir clusters/ci")]
pub(super) struct Render {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// A stream of YAML documents, or one JSON List
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Write one file for each object here, and remove those that an earlier run wrote and this one does not
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    output_dir: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Yaml,
    Json,
}

impl Render {
    pub(super) fn run(self, diagnostics: &mut Diagnostics) -> Option<Output> {
        let rendered = input::render(&self.paths, diagnostics)?;
        let text = match (self.output_dir, self.output) {
            (Some(directory), _) => diagnostics.ok(output_dir::write(&directory, &rendered)).map(|()| String::new())?,
            (None, Format::Yaml) => pipeline::manifests(&rendered.objects),
            (None, Format::Json) => {
                let items: Node = rendered.objects.iter().map(|object| &object.manifest).collect();
                yaml::to_json(&node!({"apiVersion": "v1", "kind": "List", "items": items}))
            }
        };
        // The process is about to end, and freeing the trees one by one would take a fifth of the run.
        std::mem::forget(rendered);
        Some(text.into())
    }
}
