//! Builds a kustomization that holds no fleet, with no plugin and no fetching.

use std::path::Path;
use std::rc::Rc;

use runner_fleet_core::diagnostic::{Diagnostic, Diagnostics, Message};
use runner_fleet_core::documents;
use runner_fleet_core::yaml::Node;

use super::kustomization::{Kustomization, Reader, placed_under};
use super::program::Kustomize;
use super::vetting;

#[derive(Default)]
pub struct Builder {
    reader: Reader,
    kustomize: Option<Kustomize>,
}

impl Builder {
    pub fn kustomization(&mut self, folder: &Path) -> Option<Rc<Kustomization>> {
        self.reader.folder(folder, 0)
    }

    /// Each object has the kustomization as its file. `Err` is the first reason why there are none.
    pub fn build(&mut self, top: &Kustomization) -> Result<Vec<Node>, Diagnostic> {
        let kustomize = match self.kustomize.take() {
            Some(known) => known,
            None => Kustomize::find(top, false).map_err(|missing| Diagnostic {
                message: Message::new(
                    "it takes `kustomize` on the PATH to see what this builds",
                    missing.message.help(),
                ),
                ..missing
            })?,
        };
        let (kustomize, origin, mut found) = (self.kustomize.insert(kustomize), top.origin(), Diagnostics::default());
        let mut objects = Vec::new();
        if vetting::vet(top, kustomize, &mut found).is_ok() {
            objects = documents::documents_in(&origin.to_string(), &kustomize.build_plain(top)?, &mut found)
                .unwrap_or_default();
        }
        let error = found.has_errors().then(|| found.into_iter().next()).flatten();
        error.map_or_else(|| Ok(objects.into_iter().map(|object| placed_under(&origin, object)).collect()), Err)
    }
}
