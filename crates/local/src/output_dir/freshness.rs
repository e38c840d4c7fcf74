//! Whether the output folders in a tree are up to date, for `check`, which is not told which environment each is for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Origin, kind};
use runner_fleet_core::pipeline::Rendered;

use super::changes::{Changes, Options};
use super::contents::Contents;
use super::file::{self, Owner};
use crate::files::{self, Links};

pub struct Freshness(Vec<Folder>);

struct Folder {
    path: PathBuf,
    contents: Contents,
    /// The files that differ from the nearest rendering of its fleets; `None` while there has been none.
    stale: Option<Vec<String>>,
}

impl Freshness {
    /// Of the folders below `root`.
    pub fn new(root: &Path, diagnostics: &mut Diagnostics) -> Self {
        let mut paths = BTreeSet::new();
        for path in files::files_in(root, &["yaml"], Links::PassOver, diagnostics) {
            if diagnostics.ok(files::read(&path)).is_some_and(|bytes| files::mentions(&bytes, &[file::MARK])) {
                paths.extend(path.ancestors().nth(2).map(Path::to_owned));
            }
        }
        Self(
            paths
                .into_iter()
                .map(|path| Folder { contents: Contents::read(&path, diagnostics), path, stale: None })
                .collect(),
        )
    }

    pub fn compare(&mut self, rendered: &Rendered) {
        let owners: BTreeSet<_> = rendered.fleets.iter().map(Owner::of).collect();
        for folder in &mut self.0 {
            if folder.contents.generated.values().all(|file| file.owners.is_disjoint(&owners)) {
                continue;
            }
            let options = Options { allows_replace: true, writes_secrets: true, is_whole_folder: true };
            let changes =
                Changes::between(&folder.path, &folder.contents, rendered, options, &mut Diagnostics::default());
            // A file with a credential has been encrypted since.
            let written = changes.written.into_keys().filter(|file| !changes.private.contains(file));
            let stale: Vec<_> = written.chain(changes.removed).collect();
            if folder.stale.as_ref().is_none_or(|nearest| stale.len() < nearest.len()) {
                folder.stale = Some(stale);
            }
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = Diagnostic> {
        self.0.iter().filter_map(|folder| {
            let path = folder.path.join(folder.stale.as_ref()?.first()?);
            let help = format!(
                "run `render --output-dir {}` again, and commit the result; `--check` lists the files",
                files::shell_word(&folder.path)
            );
            Some(kind::STALE_OUTPUT.at(&Origin::named(files::name(&path)), "this is not what the fleet renders", help))
        })
    }
}
