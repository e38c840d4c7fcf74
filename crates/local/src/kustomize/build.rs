//! One kustomization, built: its objects, and the fleets as the function got them.

use std::rc::Rc;

use runner_fleet_core::api::{self, key as ours};
use runner_fleet_core::diagnostic::{Diagnostics, Reported, kind};
use runner_fleet_core::krm::{self, Job, Request};
use runner_fleet_core::kubernetes::{Kind, without_hash};
use runner_fleet_core::pipeline::{Selection, Sources};
use runner_fleet_core::render::Object;
use runner_fleet_core::resolve::Fleet;
use runner_fleet_core::view::Contents;
use runner_fleet_core::yaml::{self, Node};
use runner_fleet_core::{arc, documents};

use super::kustomization::{Kustomization, placed_under};
use super::origins::Written;
use super::plugin::Plugin;
use super::program::Kustomize;
use super::record::Recorder;
use super::{silent, vetting};
use crate::files;

pub struct Build {
    pub kustomization: Rc<Kustomization>,
    /// What kustomize printed: each object, and its text.
    pub output: Result<Vec<(Node, Rc<str>)>, Reported>,
    /// For the command to report. They are kept apart, so that an error in one build does not stop the next.
    pub findings: Diagnostics,
    /// The fleets and teams, patched.
    pub documents: Vec<Node>,
    /// The objects as the function made them, before any later overlay.
    pub made: Vec<Node>,
    /// One for each time that the function rendered.
    calls: Vec<Sources>,
    /// The keyed lists, as their files have them, that an overlay has replaced in a fleet with no first pass.
    replaced_lists: Vec<Node>,
}

impl Build {
    /// The function's findings are made again here, where their files are known.
    pub fn of(top: &Rc<Kustomization>, kustomize: &mut Kustomize, selection: &Selection) -> Self {
        let mut build = Self {
            kustomization: top.clone(),
            output: Ok(Vec::new()),
            findings: Diagnostics::default(),
            documents: Vec::new(),
            made: Vec::new(),
            calls: Vec::new(),
            replaced_lists: Vec::new(),
        };
        let mut found = Diagnostics::default();
        build.output = build.run(kustomize, selection, &mut found);
        build.findings = found;
        build
    }

    fn run(
        &mut self,
        kustomize: &mut Kustomize,
        selection: &Selection,
        found: &mut Diagnostics,
    ) -> Result<Vec<(Node, Rc<str>)>, Reported> {
        let top = self.kustomization.clone();
        found.extend(top.fleet_files().flat_map(|(_, parsed)| parsed.findings.clone()));
        found.all_clear()?;
        let plugins = if kustomize.is_trusting {
            top.configs().map(Plugin::of).collect()
        } else {
            vetting::vet(&top, kustomize, found)?
        };
        let in_scratch = |error| files::io_error(kustomize.scratch(), "write to", &error);
        let folder = found.require(tempfile::tempdir_in(kustomize.scratch()).map_err(in_scratch))?;
        let recorder = Recorder::new(folder.path(), selection.environment.clone());
        let printed = kustomize.build(&top, &plugins, &recorder);
        let written = Written::of(&top);
        for record in found.require(recorder.records().map_err(in_scratch))? {
            self.replay(&record, &written, selection, found);
        }
        // If the function failed, kustomize only repeats that.
        found.all_clear()?;
        let printed = found.require(printed)?;
        let output = self.objects_in(&printed, found)?;
        self.require_rendered(&output, found);
        found.all_clear().map(|()| output)
    }

    fn replay(&mut self, record: &[u8], written: &Written, selection: &Selection, found: &mut Diagnostics) {
        let Some(request) = Request::read(record, found) else { return };
        let job = Job::new(&request, selection, &|document| written.placed(document), found);
        if let Ok(rendered) = job.sources.run(None, found) {
            self.made.extend(krm::new_objects(&job, &rendered, found).into_iter().map(Object::manifest));
        }
        for document in &job.unprepared {
            self.replaced_lists.extend(
                written.source_of(document).into_iter().flat_map(|source| krm::replaced_lists(source, document)),
            );
        }
        self.documents.extend(job.documents);
        self.calls.push(job.sources);
    }

    /// Each has the kustomization as its file, and its id at the start of its paths.
    fn objects_in(&self, printed: &[u8], found: &mut Diagnostics) -> Result<Vec<(Node, Rc<str>)>, Reported> {
        let origin = self.kustomization.origin();
        let text = found.require(yaml::decode(&origin.to_string(), printed))?;
        let mut objects = Vec::new();
        // kustomize indents every value, so these dashes stand only between documents.
        for text in text
            .split_inclusive("\n---\n")
            .map(|text| text.strip_suffix("\n---\n").map_or(text.into(), |text| format!("{text}\n")))
        {
            for object in documents::documents_in(&origin.to_string(), text.as_bytes(), found).unwrap_or_default() {
                objects.push((placed_under(&origin, object), text.as_str().into()));
            }
        }
        Ok(objects)
    }

    fn require_rendered(&self, output: &[(Node, Rc<str>)], found: &mut Diagnostics) {
        let objects = || output.iter().map(|(object, _)| object);
        let is_skipped = self.calls.is_empty()
            && !objects().any(|object| Kind::of(object) == arc::SET || api::has_our_label(object));
        if is_skipped || objects().any(|object| object.api_version().text().starts_with(ours::PREFIX)) {
            let help = format!("list `function-config/render` under `transformers`, and {}", api::ADD_COMPONENT);
            found.push(kind::NO_FLEET.at(&self.kustomization.origin(), "this build does not render a fleet", help));
        }
        // The function sees no ConfigMap under `generators`, nor one of an overlay above it.
        let is_choice = |object: &&Node| {
            let name = object.metadata().name().text();
            let is_named = without_hash(name) == ours::TOOL
                || name.contains(ours::TOOL) && Contents(object).data().has("environment");
            Kind::of(object) == Kind::CONFIG_MAP && is_named && !api::has_our_label(object)
        };
        if self.has_environments() {
            found.extend(objects().filter(is_choice).map(documents::environment_config_map));
        }
    }

    pub fn has_environments(&self) -> bool {
        self.calls.iter().any(Sources::has_environments)
    }

    /// Whether one of its fleets has been given an environment, and not `name`.
    pub fn is_for_another_environment(&self, name: &str) -> bool {
        self.documents
            .iter()
            .any(|document| document["spec"]["environment"].as_str().is_some_and(|chosen| chosen != name))
    }

    /// Those that resolve, whatever their findings.
    pub fn fleets(&self) -> Vec<Fleet> {
        self.calls.iter().flat_map(|sources| sources.resolve(None, &mut Diagnostics::default()).0).collect()
    }

    /// What kustomize printed. Its own are among the `fleets`.
    pub fn objects(&self, fleets: &[Fleet]) -> impl Iterator<Item = Object> {
        self.output.iter().flatten().map(|(manifest, text)| Object::built(manifest.clone(), text.clone(), fleets))
    }

    /// None after an error.
    pub fn manifests(&self) -> impl Iterator<Item = &Node> {
        self.output.iter().flatten().map(|(manifest, _)| manifest)
    }

    /// Reports what kustomize has passed over in silence. `fleets` are its own.
    pub fn check(&self, fleets: &[Fleet], diagnostics: &mut Diagnostics) {
        for list in &self.replaced_lists {
            diagnostics.push(kind::OVERLAY.at(&list.origin, "an overlay replaces this list whole", api::ADD_COMPONENT));
        }
        let manifests: Vec<_> = self.manifests().collect();
        silent::check(
            &self.kustomization,
            &silent::Built { fleets, made: &self.made, manifests: &manifests },
            diagnostics,
        );
    }
}
