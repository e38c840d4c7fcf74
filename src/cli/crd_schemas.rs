//! Objects against the schemas of their CRDs.

use std::collections::HashMap;

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind;
use runner_fleet_core::diagnostic::{Diagnostics, Origin, Path, kind};
use runner_fleet_core::kubernetes::{Kind, ObjectId};
use runner_fleet_core::yaml::Node;
use serde_json::{Value as Json, json};

/// By group and kind, and then by API version.
pub struct CrdSchemas(HashMap<(String, String), HashMap<String, Validator>>);

impl CrdSchemas {
    pub fn of(documents: &[Node], diagnostics: &mut Diagnostics) -> Self {
        let mut schemas: HashMap<_, HashMap<_, _>> = HashMap::new();
        for crd in documents.iter().filter(|document| Kind::of(document) == Kind::CRD) {
            let (group, name) = (crd["spec"]["group"].text(), crd["spec"]["names"]["kind"].text());
            let versions = schemas.entry((group.to_owned(), name.to_owned())).or_default();
            for version in crd["spec"]["versions"].items().iter().filter(|version| version["served"].is_true()) {
                let mut schema = closed(&version["schema"]["openAPIV3Schema"]);
                // The API server judges these by itself.
                for field in ["apiVersion", "kind", "metadata"] {
                    schema["properties"][field] = json!({});
                }
                match jsonschema::draft4::options().should_validate_formats(false).build(&schema) {
                    Ok(validator) => drop(versions.insert(format!("{group}/{}", version["name"].text()), validator)),
                    Err(error) => diagnostics.push(kind::CRD_SCHEMA.at(
                        &version.origin,
                        format!("this schema cannot be used: {error}"),
                        "leave this CRD out",
                    )),
                }
            }
        }
        Self(schemas)
    }

    pub fn has(&self, kind: Kind<'_>) -> bool {
        self.0.contains_key(&(kind.group().to_owned(), kind.name.to_owned()))
    }

    /// A finding about something that the user did not write is put at `cause`.
    pub fn check(&self, manifest: &Node, cause: &Origin, diagnostics: &mut Diagnostics) {
        let (id, kind) = (ObjectId::of(manifest), Kind::of(manifest));
        let Some(versions) = self.0.get(&(kind.group().to_owned(), kind.name.to_owned())) else { return };
        let Some(validator) = versions.get(kind.api_version) else {
            let message = format!("the CRD of {} does not serve {}", kind.name, kind.api_version);
            return diagnostics.push(kind::CRD_SCHEMA.at(
                manifest["apiVersion"].origin.or(cause),
                message,
                "write a version that it has",
            ));
        };
        let instance = json!(manifest);
        for error in validator.iter_errors(&instance) {
            let pointer = error.instance_path().to_string();
            let keys: Vec<_> =
                pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect();
            let (unknown, help) = match error.kind() {
                ValidationErrorKind::AdditionalProperties { unexpected } => {
                    (unexpected.first(), "remove it, or bring the CRDs and `arcVersion` together")
                }
                _ => (None, "write what the CRD asks for"),
            };
            let (_, origin) = keys.iter().chain(unknown).fold((manifest, cause), |(node, origin), key| {
                let child = key.parse().ok().and_then(|at: usize| node.items().get(at)).unwrap_or(&node[key]);
                (child, child.origin.or(origin))
            });
            let message = format!(
                "the CRD of {} refuses `{}`: {}",
                id.kind,
                Path::of(keys.iter().map(String::as_str)),
                error.masked()
            );
            diagnostics.push(kind::CRD_SCHEMA.at(origin, message, help));
        }
    }
}

/// OpenAPI's schema as a JSON Schema that refuses the fields which the API server would drop.
fn closed(schema: &Node) -> Json {
    const KEPT: [&str; 10] =
        ["type", "enum", "required", "pattern", "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"];
    let kept =
        KEPT.into_iter().filter(|key| schema.has(key) && !schema[key].is_empty()).map(|key| (key, json!(schema[key])));
    let mut json: Json = kept.into_iter().collect();
    if schema["x-kubernetes-int-or-string"].is_true() {
        json["type"] = json!(["integer", "string"]);
    }
    // The server fills a default in before it asks for a field.
    if let Some(required) = json.get_mut("required").and_then(Json::as_array_mut) {
        required.retain(|field| !schema["properties"][field.as_str().unwrap_or_default()].has("default"));
    }
    if let Some(map) = json.as_object_mut() {
        map.retain(|_, value| *value != json!([]));
    }
    if schema.has("items") {
        json["items"] = closed(&schema["items"]);
    }
    if schema["type"].text() == "object" {
        json["properties"] = schema["properties"].entries().map(|(key, field)| (key.as_str(), closed(field))).collect();
        let is_open =
            ["x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource", "additionalProperties"]
                .iter()
                .any(|key| schema[key].is_true());
        json["additionalProperties"] = if schema["additionalProperties"].is_map() {
            closed(&schema["additionalProperties"])
        } else {
            is_open.into()
        };
    }
    json
}
