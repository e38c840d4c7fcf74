//! What a kustomization does to a release that only kustomize can do. Each such thing is reported.

use std::collections::HashSet;

use super::graph::User;
use super::workspace::{File, Workspace};
use super::{patch, unread};
use crate::diagnostic::{Diagnostics, kind};
use crate::import::manifests::Manifest;
use crate::import::release::Chart;
use crate::input::{files, patches};
use crate::kubernetes::Image;
use crate::yaml::Node;

/// What holds a release.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// A HelmRelease or an Application: kustomize sees that, and not the chart's objects.
    Declared,
    Manifest,
    /// `helmCharts`: kustomize sees the chart's objects, and we do not.
    Inflated,
}

struct Subject<'a> {
    document: &'a Node,
    form: Form,
    /// The kind and name of the document, and of each object that is read with it.
    parts: Vec<(&'a str, &'a str)>,
}

/// Reports what the users on `route` change in `document`, which stands in `file`.
pub(super) fn check<'a>(
    workspace: &'a Workspace,
    file: &'a File,
    document: &'a Node,
    route: &[User<'a>],
    diagnostics: &mut Diagnostics,
) {
    let subject = Subject::of(document);
    let own = (subject.form == Form::Inflated).then(|| User::kustomization(file, document));
    let route: Vec<_> = own.into_iter().chain(route.iter().copied()).collect();
    let help = format!("import the result: `{}`", subject.command(&route));
    for user in with_components(workspace, &route, diagnostics) {
        if let Some(change) = subject.change_by(user) {
            let message = format!("this changes {}, which only kustomize can do", subject.title());
            diagnostics.push(kind::NOT_IMPORTED.at(&change.origin, message, &help));
        } else if subject.form != Form::Declared {
            let fields = ["labels", "commonLabels", "commonAnnotations", "commonMetadata"].into_iter();
            diagnostics.extend(fields.filter(|field| !user.settings[field].is_empty()).map(|field| {
                kind::VALUE_LEFT_OUT.at(&user.settings[field].origin, format!("`{field}` is not imported"), &help)
            }));
        }
    }
}

/// `applier` is a Flux Kustomization or an Application, which the `users` that deploy it may patch in turn.
pub(super) fn check_applier(applier: &User<'_>, users: &[User<'_>], diagnostics: &mut Diagnostics) {
    let subject = Subject { form: Form::Declared, ..Subject::of(applier.document) };
    for user in users {
        for patch in patches::of(user.settings).filter(|patch| subject.is_patched_by(user.file, patch)) {
            let message = format!("this changes {}, and is assumed to change no release of that", subject.title());
            diagnostics.push(kind::IMPORT_NOTE.at(&patch.origin, message, unread::LIVE));
        }
    }
}

/// A component changes all that its user builds.
fn with_components<'a>(workspace: &'a Workspace, route: &[User<'a>], diagnostics: &mut Diagnostics) -> Vec<User<'a>> {
    let (mut users, mut pending, mut seen) = (Vec::new(), route.to_vec(), HashSet::new());
    while let Some(user) = pending.pop() {
        for path in user.settings["components"].items() {
            match workspace.kustomization_in(&user.folder.join(path.text())) {
                Some((file, component)) if seen.insert(&file.identity) => {
                    pending.push(User::kustomization(file, component));
                }
                Some(_) => {}
                None => diagnostics.push(kind::IMPORT_NOTE.at(
                    &path.origin,
                    "this component is not among the files, so it is assumed to change no release",
                    "name its folder on the command line too",
                )),
            }
        }
        users.push(user);
    }
    users
}

impl<'a> Subject<'a> {
    fn of(document: &'a Node) -> Self {
        let form = match document["kind"].text() {
            "HelmRelease" | "Application" => Form::Declared,
            _ if document["helmCharts"].is_list() => Form::Inflated,
            _ => Form::Manifest,
        };
        let spec = &document["spec"];
        let sources = spec["valuesFrom"].items().iter().chain(spec.get("chartRef"));
        let mut parts = vec![(document["kind"].text(), document["metadata"]["name"].text())];
        parts.extend(sources.map(|source| (source["kind"].text(), source["name"].text())));
        if let Some(account) = spec["template"]["spec"]["serviceAccountName"].as_str() {
            parts.extend([("ServiceAccount", account), ("Role", account)]);
        }
        Self { document, form, parts }
    }

    fn title(&self) -> String {
        match self.form {
            Form::Inflated => "what the chart renders".to_owned(),
            _ => format!("the {} `{}`", self.document["kind"].text(), self.document["metadata"]["name"].text()),
        }
    }

    /// What gives the objects as they are deployed.
    fn command(&self, route: &[User<'_>]) -> String {
        let option = if self.form == Form::Inflated { "--enable-helm " } else { "" };
        // `kustomize build` would not show what Flux or Argo CD adds to the build.
        match route.last() {
            Some(outermost) if outermost.is_kustomization() => {
                format!("kustomize build {option}{} | runner-fleet import -", files::shell_word(outermost.folder))
            }
            _ => "runner-fleet import --live".to_owned(),
        }
    }

    fn change_by<'u>(&self, user: User<'u>) -> Option<&'u Node> {
        let settings = user.settings;
        let items = |field: &str| settings[field].items().iter();
        let may_be_anything = self.form == Form::Inflated;
        let mut affixes = ["namePrefix", "nameSuffix"].into_iter().map(|field| &settings[field]);
        let mut generators = items("configMapGenerator").chain(items("secretGenerator"));
        patches::of(settings)
            .find(|patch| may_be_anything || self.is_patched_by(user.file, patch))
            .or(affixes.find(|affix| !affix.text().is_empty()))
            .or(generators.find(|generator| generator.has("behavior") && self.has_part(&generator["name"])))
            .or(items("images").find(|image| may_be_anything || holds_image(self.document, image_name(image))))
            .or(items("replicas")
                .find(|entry| self.is_controller() && (may_be_anything || self.has_part(&entry["name"]))))
            .or(selector_labels(settings).filter(|_| self.is_controller()))
            .or(items("transformers").next())
    }

    fn is_patched_by(&self, owner: &File, patch: &Node) -> bool {
        patch::edits(&owner.path, patch).iter().any(|edit| {
            self.parts.iter().any(|(kind, name)| edit.may_reach(kind, name))
                && (self.form == Form::Manifest || !edit.is_about_delivery())
        })
    }

    fn has_part(&self, name: &Node) -> bool {
        self.parts.iter().any(|(_, own)| name.as_str() == Some(own))
    }

    /// Whether kustomize sees the controller's Deployment.
    fn is_controller(&self) -> bool {
        let inflated = self.document["helmCharts"].items().iter().map(|entry| Chart::named(entry["name"].text()));
        inflated.chain([Manifest::chart_of(self.document)]).any(|chart| chart == Some(Chart::Controller))
    }
}

/// Labels that go into a Deployment's selector too, which cannot be changed afterwards.
fn selector_labels(settings: &Node) -> Option<&Node> {
    let common = Some(&settings["commonLabels"]).filter(|labels| !labels.is_empty());
    common.or(settings["labels"].items().iter().find(|labels| labels["includeSelectors"].is_true()))
}

/// Argo CD writes an entry of `images` as `NAME=NEW` or `NAME:TAG`.
fn image_name(entry: &Node) -> &str {
    Image::new(entry["name"].as_str().or(entry.text().split('=').next()).unwrap_or_default()).name
}

/// kustomize finds images at any depth, and so in a HelmRelease's values too. `name` may be a regular expression.
fn holds_image(node: &Node, name: &str) -> bool {
    let mut images = ["image", "repository"].into_iter().filter_map(|field| node[field].as_str());
    images.any(|image| Image::new(image).name == name || name.contains('*'))
        || node.values().chain(node.items()).any(|child| holds_image(child, name))
}
