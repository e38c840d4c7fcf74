//! The KRM function: a ResourceList in, a ResourceList out.

mod bookkeeping;
mod history;
mod job;
mod lists;
mod package;
mod request;
mod response;
mod selectors;
mod status;
mod stream;
mod subpackages;

use std::collections::HashMap;

pub use job::Job;
pub use lists::replaced_lists;
pub use request::Request;
use response::Output;

use crate::api::{self, Step, is_ours, key as ours};
use crate::diagnostic::{Diagnostics, Reported, kind};
use crate::kubernetes::ObjectId;
use crate::pipeline::{Rendered, Selection};
use crate::render::{self, Object};
use crate::resolve::is_hosts_annotation;
use crate::yaml::Node;

/// The ResourceList to answer with. After an error it holds the results, and the items as they came.
pub fn run(input: &[u8], diagnostics: &mut Diagnostics) -> String {
    let request = Request::read(input, diagnostics);
    answer(request.as_ref(), None, diagnostics)
}

/// `environment` is that of a command's `--env`, which fleets without environments pass over.
pub fn answer(request: Option<&Request>, environment: Option<String>, diagnostics: &mut Diagnostics) -> String {
    let Some(request) = request else { return response::write([], diagnostics) };
    let answer = match api::step_of(&request.config) {
        Some(Step::Prepare) => prepare(request, diagnostics),
        _ => render(request, environment, diagnostics),
    };
    match answer {
        Ok(text) => text,
        Err(_) if request.is_legacy => String::new(),
        Err(_) => {
            let items = request.items.iter().filter(|item| request.is_package || !is_ours(&item.node));
            response::write(items.map(Output::Item), diagnostics)
        }
    }
}

fn write<'a>(request: &Request, output: impl Iterator<Item = Output<'a>>, diagnostics: &Diagnostics) -> String {
    if request.is_legacy { response::write_legacy(output) } else { response::write(output, diagnostics) }
}

fn prepare(request: &Request, diagnostics: &mut Diagnostics) -> Result<String, Reported> {
    // With no resources, kustomize passes the config as the only item.
    let items = request.items.iter().filter(|item| api::step_of(&item.node).is_none());
    let (documents, others): (Vec<_>, Vec<_>) = items.partition(|item| is_ours(&item.node));
    let mut documents: Vec<_> = documents.iter().map(|item| job::named(&item.node, false)).collect();
    status::prepare(&mut documents, diagnostics);
    diagnostics.all_clear()?;
    documents.iter_mut().for_each(bookkeeping::unpair);
    let output = others.into_iter().map(Output::Item).chain(documents.into_iter().map(Output::Document));
    Ok(write(request, output, diagnostics))
}

fn render(request: &Request, environment: Option<String>, diagnostics: &mut Diagnostics) -> Result<String, Reported> {
    let selection = Selection { environment, today: None };
    let job = Job::new(request, &selection, &|document| job::named(document, request.is_package), diagnostics);
    if selection.environment.is_none() {
        job.sources.require_choice_applies(diagnostics)?;
    }
    let rendered = job.sources.run(None, diagnostics)?;
    let objects = new_objects(&job, &rendered, diagnostics);
    diagnostics.extend(selectors::hidden_output(request, &rendered));
    diagnostics.all_clear()?;
    Ok(if request.is_package {
        write(request, package::output(&job, &rendered, &objects).into_iter(), diagnostics)
    } else {
        write(request, stream::output(&job, &rendered, objects), diagnostics)
    })
}

/// Those that are not among the items already. An item is never replaced: it is the same object, or an error.
pub fn new_objects<'a>(job: &Job<'_>, rendered: &'a Rendered, diagnostics: &mut Diagnostics) -> Vec<&'a Object> {
    let items: HashMap<_, &Node> = job.kept.iter().map(|item| (ObjectId::of(&item.node), &item.node)).collect();
    let mut new = Vec::new();
    for object in &rendered.objects {
        match items.get(&object.id) {
            None => new.push(object),
            Some(item) if is_shared(item, object) => {}
            Some(item) => {
                let place = bookkeeping::path_of(item).map(|path| format!(" in {path}")).unwrap_or_default();
                let message = format!(
                    "the fleet `{}` makes {}, and there is one already{place} that it did not make",
                    object.fleet, object.id
                );
                let help = "remove that one, or rename one of the two; for an account, write `create: false`";
                diagnostics.push(kind::OBJECT_CLASH.at(&object.origin, message, help));
            }
        }
    }
    new
}

/// Whether a base or a subpackage has rendered just this object, such as a namespace that two fleets have.
fn is_shared(item: &Node, object: &Object) -> bool {
    let mut item = item.clone();
    item.change(&["metadata", "annotations"], &mut |annotations| {
        *annotations = annotations.filtered(|key, _| !is_hosts_annotation(key) && key != ours::SOURCE);
    });
    api::has_our_label(&item) && render::is_same_but_for_fleet(&item, &object.manifest())
}
