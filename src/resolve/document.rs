//! From a RunnerFleet document to a [`Fleet`].

use super::controller::Controller;
use super::fleet::{Fleet, KubernetesVersion};
use super::layer_id::Part;
use super::merge::deserialize;
use super::stack;
use super::stages::Resolver;
use crate::api::{self, Spec};
use crate::arc::Version;
use crate::diagnostic::{Diagnostic, Diagnostics, Reported, kind};
use crate::schema::{self, Schema};
use crate::yaml::Node;

/// Goes on past errors wherever it can, so that one run reports them all. The fleet is sound only without errors.
pub fn resolve(written: &Node, diagnostics: &mut Diagnostics) -> Result<Fleet, Reported> {
    diagnostics.require(stack::check_listed_runners(&written["spec"]))?;
    let with_nulls = schema::read(&Schema::get().fleet, written, diagnostics)?;
    let document = with_nulls.without_nulls();
    for (field, value) in [("apiVersion", api::API_VERSION), ("kind", api::KIND)] {
        let _reported = required(written, &document, &[field], &format!("add `{field}: {value}`"), diagnostics);
    }
    let name =
        required(written, &document, &["metadata", "name"], "name the fleet: `metadata: {name: ci}`", diagnostics);
    let help = format!("add the controller's version, such as `arcVersion: {}`", Version::NEWEST);
    let version = required(written, &document, &["spec", "arcVersion"], &help, diagnostics);
    let version = version.and_then(|version| diagnostics.require(arc_version(version)));
    let kubernetes = diagnostics.require(kubernetes_version(&document["spec"]["kubernetesVersion"]));
    let stacks = stack::build(&with_nulls["spec"], diagnostics)?;
    let (name, version, kubernetes) = (name?.text().to_owned(), version?, kubernetes?);
    let spec = typed_spec(&document["spec"], diagnostics)?;
    let mut fleet = Fleet {
        name,
        controller: Controller::resolve(&spec.controller, &with_nulls["spec"], version, diagnostics),
        parts: vec![(Part::Fleet, with_nulls["spec"].clone())],
        document,
        spec,
        version,
        kubernetes,
        runners: Vec::new(),
        layers: stacks.layers.iter().map(|layer| layer.values.clone()).collect(),
        used_profiles: stacks.used_profiles,
        empty_scopes: stacks.empty_scopes,
    };
    let mut resolver = Resolver::new(&fleet, diagnostics);
    let resolved: Vec<_> = stacks.runners.iter().map(|stack| resolver.runner(stack)).collect();
    fleet.runners = resolved.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
    Ok(fleet)
}

/// The value at `path`. One that was `written` and could not be read has its error already.
fn required<'a>(
    written: &Node,
    read: &'a Node,
    path: &[&str],
    help: &str,
    diagnostics: &mut Diagnostics,
) -> Result<&'a Node, Reported> {
    if !read.dig(path).is_null() {
        return Ok(read.dig(path));
    }
    if !written.dig(path).is_null() {
        diagnostics.all_clear()?;
    }
    let origin = written.dig(&path[..path.len() - 1]).origin.or(&written.origin);
    Err(diagnostics.fail(kind::MISSING_FIELD.at(origin, format!("`{}` is required", path.join(".")), help)))
}

/// The parts of `spec` that are not layers are complete as written.
fn typed_spec(written: &Node, diagnostics: &mut Diagnostics) -> Result<Spec, Reported> {
    let mut spec = written.clone();
    for field in ["serviceAccounts", "roles", "secrets"] {
        if let Some((shape, tree)) = Schema::get().spec.child(field).zip(spec.get_mut(field)) {
            schema::require_fields(shape, tree, &written.origin, diagnostics);
        }
    }
    diagnostics.require(deserialize(&spec))
}

fn arc_version(written: &Node) -> Result<Version, Diagnostic> {
    let (message, help) = match Version::parse(written.text()) {
        Some(version) if version >= Version::OLDEST => return Ok(version),
        Some(version) => (format!("ARC {version} is too old"), format!("upgrade to {} or later", Version::OLDEST)),
        None => ("this is not an ARC version".into(), format!("write X.Y.Z, such as {}", Version::NEWEST)),
    };
    Err(kind::INVALID_VERSION.at(&written.origin, message, help))
}

fn kubernetes_version(written: &Node) -> Result<KubernetesVersion, Diagnostic> {
    written.as_str().map_or(Some(KubernetesVersion::RECENT), KubernetesVersion::parse).ok_or_else(|| {
        kind::INVALID_VERSION.at(
            &written.origin,
            "this is not a Kubernetes version",
            "write it like \"1.30\", in quotes",
        )
    })
}
