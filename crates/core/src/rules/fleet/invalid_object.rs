use crate::api::{PodSecurity, key as ours};
use crate::arc;
use crate::kubernetes::{ENFORCED_LEVEL, Kind, RBAC_GROUP};
use crate::resolve::{Fleet, Runner};
use crate::rules::syntax::{is_label_key, is_label_value};
use crate::rules::{Report, rule, syntax};
use crate::view::{Contents, Metadata, Variable};
use crate::yaml::Node;

rule! {
    /// An entry of `objects` is not a whole Namespace or namespaced manifest; or it is one of ARC's, which a runner declares.
    ///
    /// ```yaml
    /// defaults:
    ///   objects: {high: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}}}
    /// ```
    "invalid-object", Fixed, Runner
}

fn check(_: &Fleet, runner: &Runner, report: &mut Report<'_>) {
    for object in runner.fields().objects().values() {
        for path in [&["apiVersion"][..], &["kind"], &["metadata", "name"]] {
            if object.dig(path).text().is_empty() {
                let message = format!("this object needs `{}`, as text", path.join("."));
                report.at(
                    object.dig(path).origin.or(&object.origin),
                    message,
                    "write a whole manifest, here or over several layers",
                );
            }
        }
        let kind = Kind::of(object);
        if kind.group() == arc::GROUP || kind.api_version.starts_with(ours::PREFIX) {
            report.at(
                &object.kind().origin,
                format!("a {} cannot be an object of your own", kind.name),
                "declare a runner",
            );
        } else if !kind.name.chars().all(|c| c.is_ascii_alphanumeric()) {
            report.at(&object.kind().origin, "this is not the name of a kind", "write only letters and digits");
        } else if kind == Kind::NAMESPACE {
            check_namespace(Metadata(&object["metadata"]), report);
        } else if kind.is_cluster_wide() || kind.name == "List" {
            let help = "write one namespaced manifest for each key, and keep the rest beside the fleet";
            report.at(&object.kind().origin, format!("a {} has no namespace", kind.name), help);
        }
        check_metadata(Metadata(&object["metadata"]), kind, report);
        for value in Contents(object).data().values().chain(Contents(object).string_data().values()) {
            check_text(value, report);
        }
        object.walk(&mut |node| check_texts(node, report));
    }
}

/// Labels, annotations and variables.
fn check_texts(node: &Node, report: &mut Report<'_>) {
    let maps = ["labels", "matchLabels", "annotations"].into_iter().flat_map(|field| node[field].values());
    for value in maps.chain(node["env"].items().iter().map(|variable| Variable(variable).value())) {
        check_text(value, report);
    }
}

/// A number that a variable gives is judged where the variable is set.
fn check_text(value: &Node, report: &mut Report<'_>) {
    if value.as_int().is_some() && value.origin.variables().is_empty() {
        report.at(
            &value.origin,
            "expected text, found a number, which may not be what was written",
            "put it in quotes",
        );
    }
}

fn check_namespace(metadata: Metadata<'_>, report: &mut Report<'_>) {
    let (name, level) = (metadata.name(), &metadata.labels()[ENFORCED_LEVEL]);
    if metadata.namespace().is_present() {
        report.at(&metadata.namespace().origin, "a Namespace has no namespace", "remove this");
    }
    if syntax::is_dns_subdomain(name.text()) && !syntax::is_dns_label(name.text()) {
        report.at(&name.origin, "this is not a valid namespace", "use at most 63 lower-case letters, digits and `-`");
    }
    if level.is_present() && level.to_typed::<PodSecurity>().is_err() {
        report.at(&level.origin, "this is no level of Pod Security", "write `privileged`, `baseline` or `restricted`");
    }
}

fn check_metadata(metadata: Metadata<'_>, kind: Kind<'_>, report: &mut Report<'_>) {
    let (name, namespace) = (metadata.name(), metadata.namespace());
    // RBAC takes any name that can stand in a URL's path.
    let is_valid = |name: &str| match kind.group() {
        RBAC_GROUP => syntax::is_path_segment(name),
        _ => syntax::is_dns_subdomain(name),
    };
    if !name.text().is_empty() && !is_valid(name.text()) {
        report.at(&name.origin, "this is not a valid name", "use lower-case letters, digits, `-` and `.`");
    }
    if namespace.is_present() && !syntax::is_dns_label(namespace.text()) {
        report.at(
            &namespace.origin,
            "this is not a valid namespace",
            "use at most 63 lower-case letters, digits and `-`",
        );
    }
    for field in ["labels", "annotations"] {
        if metadata.0[field].is_present() && !metadata.0[field].is_map() {
            report.at(&metadata.0[field].origin, "expected a map", "write `key: value` pairs");
        }
        for (name, value) in metadata.0[field].entries() {
            let is_valid = |text: &str| field == "annotations" || is_label_value(text);
            if name.starts_with(ours::PREFIX) && name != ours::ALLOW_DELETE {
                report.at(&value.origin, format!("`{name}` is reserved"), "remove it: this tool sets it");
            } else if !is_label_key(name) || !value.to_text().is_some_and(|text| is_valid(&text)) {
                let help = "write text; a label takes at most 63 letters, digits, `-`, `_` and `.`";
                report.at(&value.origin, format!("Kubernetes would refuse `{name}` among the {field}"), help);
            }
        }
    }
}
