//! The JSON Schema for editors. It is printed from the shapes that the reader walks, so the two agree.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json, json};

use super::derive::derive;
use super::shape::{Record, Schema, Shape};
use crate::api;

struct Definitions<'a> {
    derived: &'a BTreeMap<String, Record>,
    /// Those that have been reached.
    written: Map<String, Json>,
}

/// `rules` are the names that `checks` takes.
pub fn json_schema<'a>(rules: impl Iterator<Item = &'a str>) -> Json {
    let mut definitions = Definitions { derived: &derive(), written: Map::new() };
    let [fleet, team] = [&Schema::get().fleet, &Schema::get().team].map(|kind| shape(kind, &mut definitions));
    let expression = json!({"type": "string", "pattern": r"<< *(vars|runner|fleet)\.[^\s<>]+ *>>"});
    definitions.written.insert("Expression".to_owned(), expression);
    let mut root = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": (format!("{} or {}", api::KIND, api::TEAM_KIND)),
        "type": "object",
        "required": ["apiVersion", "kind", "metadata", "spec"],
        "if": {"required": ["kind"], "properties": {"kind": {"const": api::TEAM_KIND}}},
        "then": team,
        "else": fleet,
        "definitions": definitions.written,
    });
    root["definitions"]["Spec"]["anyOf"] = json!([{"required": ["arcVersion"]}, {"required": ["environments"]}]);
    let rules = json!({"enum": rules.collect::<Vec<_>>()});
    for holder in ["Spec", "Environment"] {
        let fields = &mut root["definitions"][holder]["properties"];
        fields["checks"]["propertyNames"] = rules.clone();
        fields["arcVersion"]["pattern"] = json!(r"^\d+\.\d+\.\d+$");
        for scopes in ["repositories", "organizations", "enterprises"] {
            refuse_null_entries(&mut fields[scopes]);
        }
    }
    let settings = &mut root["definitions"]["Settings"]["properties"];
    refuse_null_entries(&mut settings["runners"]);
    offer(&mut settings["containers"], &["runner", "dind"]);
    for field in ["limits", "requests"] {
        let amounts = &mut root["definitions"]["io.k8s.api.core.v1.ResourceRequirements"]["properties"][field];
        offer(amounts, &["cpu", "memory", "ephemeral-storage"]);
        amounts["propertyNames"] = json!({"pattern": "^(cpu|memory|ephemeral-storage|hugepages-.+|.+/.+)$"});
    }
    root
}

fn refuse_null_entries(map: &mut Json) {
    map["additionalProperties"] = json!({"type": "object", "allOf": [map["additionalProperties"]]});
}

/// Has an editor suggest these `keys` of a map that takes any.
fn offer(map: &mut Json, keys: &[&str]) {
    map["properties"] = keys.iter().map(|key| (*key, map["additionalProperties"].clone())).collect();
}

/// Nothing is required of a layer, since another may set it.
fn record(record: &Record, definitions: &mut Definitions<'_>) -> Json {
    let mut properties = Map::new();
    for (name, field) in &record.fields {
        let mut json = shape(&field.shape, definitions);
        if json.get("$ref").is_some() {
            // Draft 7 ignores whatever stands beside a reference.
            json = json!({"allOf": [json]});
        }
        json["description"] = json!(summary(record, &field.description));
        properties.insert(name.clone(), json);
    }
    let description = summary(record, &record.description);
    json!({
        "description": description,
        "type": ["object", "null"],
        "properties": properties,
        "additionalProperties": false,
    })
}

/// Kubernetes' descriptions run to pages; their first paragraph is what an editor has room for.
fn summary(record: &Record, description: &str) -> String {
    match description.split("\n\n").next().filter(|paragraph| !paragraph.is_empty()) {
        Some(paragraph) => paragraph.replace('\n', " "),
        None => format!("See Kubernetes' {}.", record.short_name()),
    }
}

/// Most types serve both in and outside Settings, so only the reader knows where an expression is refused.
fn shape(of: &Shape, definitions: &mut Definitions<'_>) -> Json {
    let written_out = written_out(of, definitions);
    match of {
        Shape::Choice(_) | Shape::Quantity | Shape::Integer { .. } | Shape::Number | Shape::Flag => {
            json!({"anyOf": [written_out, {"$ref": "#/definitions/Expression"}]})
        }
        _ => written_out,
    }
}

fn written_out(of: &Shape, definitions: &mut Definitions<'_>) -> Json {
    let text = || json!({"type": ["string", "boolean", "null"]});
    match of {
        Shape::Any => json!({}),
        Shape::Text => text(),
        Shape::Scalar => json!({"type": ["string", "integer", "boolean", "null"]}),
        Shape::Date => json!({"type": ["string", "null"]}),
        Shape::Choice(values) => json!({"enum": values.iter().map(Some).chain([None]).collect::<Vec<_>>()}),
        Shape::Quantity => json!({
            "type": ["string", "number", "null"],
            "minimum": 0,
            "pattern": r"^\+?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$",
        }),
        Shape::IntOrText => json!({"type": ["string", "integer", "null"]}),
        Shape::Integer { min, max } => {
            let digits = r"^-?(0|[1-9]\d*)$";
            json!({"type": ["integer", "string", "null"], "pattern": digits, "minimum": min, "maximum": max})
        }
        Shape::Number => json!({"type": ["number", "string", "null"], "pattern": r"^-?\d*\.?\d+$"}),
        Shape::Flag => json!({
            "type": ["boolean", "string", "null"],
            "pattern": "^([yYnN]|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|[Tt]rue|TRUE|[Ff]alse|FALSE)$",
        }),
        Shape::List { item, .. } => json!({"type": ["array", "null"], "items": shape(item, definitions)}),
        Shape::Map(value) => json!({"type": ["object", "null"], "additionalProperties": shape(value, definitions)}),
        Shape::Keyed(keyed) => {
            let entry = shape(&keyed.entry, definitions);
            let value = if keyed.short_form.is_some() { json!({"anyOf": [entry, text()]}) } else { entry.clone() };
            let item = json!({"allOf": [entry], "required": [keyed.key]});
            json!({"type": ["object", "array", "null"], "additionalProperties": value, "items": item})
        }
        Shape::Record(named) => {
            let name = &named.name;
            if let Some(derived) = definitions.derived.get(name)
                && !definitions.written.contains_key(name)
            {
                // Reserve the name first: Settings holds Settings.
                definitions.written.insert(name.clone(), Json::Null);
                let json = record(derived, definitions);
                definitions.written.insert(name.clone(), json);
            }
            json!({"$ref": format!("#/definitions/{name}")})
        }
    }
}
