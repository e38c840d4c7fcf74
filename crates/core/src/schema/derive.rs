//! From the JSON that `schemars` derives from the types of `api` to records.

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value as Json};

use super::kubernetes;
use super::shape::{Field, Keyed, Policy, Record, Shape};
use crate::api::{RunnerFleet, RunnerTeam};

/// By their names, and with their descriptions. This takes longer than a small render, which reads the stored copy.
pub fn derive() -> BTreeMap<String, Record> {
    let mut generator = SchemaSettings::draft07().into_generator();
    generator.subschema_for::<RunnerFleet>();
    generator.subschema_for::<RunnerTeam>();
    let definitions = Definitions(generator.definitions());
    let records = definitions.0.iter().filter(|(_, json)| json.get("properties").is_some());
    records.map(|(name, json)| (name.clone(), definitions.record(name, json))).collect()
}

struct Definitions<'a>(&'a Map<String, Json>);

fn description(json: &Json) -> String {
    json["description"].as_str().unwrap_or_default().to_owned()
}

fn texts(json: &Json) -> Vec<String> {
    json.as_array().into_iter().flatten().filter_map(Json::as_str).map(str::to_owned).collect()
}

impl Definitions<'_> {
    fn record(&self, name: &str, json: &Json) -> Record {
        let field = |(name, json): (&String, &Json)| {
            (name.clone(), Field { shape: self.shape(json), description: description(json) })
        };
        let mut record = Record {
            name: name.to_owned(),
            description: description(json),
            fields: json["properties"].as_object().into_iter().flatten().map(field).collect(),
            required: texts(&json["required"]),
            policy: Policy::ByKey,
            is_layer: json["x-layer"] == true,
            takes_expressions: json["x-expressions"] == true,
        };
        kubernetes::refine(&mut record);
        record
    }

    fn shape(&self, json: &Json) -> Shape {
        if let Some(name) = json["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()) {
            return match (self.0.get(name), name.rsplit('.').next()) {
                (_, Some("Quantity")) => Shape::Quantity,
                (_, Some("IntOrString")) => Shape::IntOrText,
                (Some(json), _) if json.get("properties").is_some() => Shape::of_record(name),
                (json, _) => json.map_or(Shape::Any, |json| self.shape(json)),
            };
        }
        // An `Option` is its value or null, and null is allowed everywhere.
        if let Some(value) = json["anyOf"].get(0) {
            return self.shape(value);
        }
        if json["enum"].is_array() {
            return Shape::Choice(texts(&json["enum"]));
        }
        let inner = |key| Box::new(self.shape(&json[key]));
        match (json["type"].as_str().or(json["type"][0].as_str()), json["x-keyed-by"].as_str()) {
            (_, Some(key)) => Shape::Keyed(Keyed {
                key: key.to_owned(),
                entry: inner("items"),
                short_form: None,
                alias: <[String; 2]>::try_from(texts(&json["x-alias"])).ok().map(Into::into),
            }),
            (Some("array"), _) => Shape::List { item: inner("items"), adds: json["x-adds"] == true },
            (Some("object"), _) => Shape::Map(inner("additionalProperties")),
            (Some("string"), _) if json["x-scalar"] == true => Shape::Scalar,
            (Some("string"), _) if json["x-date"] == true => Shape::Date,
            (Some("string"), _) => Shape::Text,
            (Some("boolean"), _) => Shape::Flag,
            (Some("number"), _) => Shape::Number,
            (Some("integer"), _) => {
                let (min, max) = match json["format"].as_str() {
                    Some("int32") => (i32::MIN.into(), i32::MAX.into()),
                    Some("uint32") => (0, u32::MAX.into()),
                    _ => (i64::MIN, i64::MAX),
                };
                Shape::Integer {
                    min: json["minimum"].as_i64().unwrap_or(min),
                    max: json["maximum"].as_i64().unwrap_or(max),
                }
            }
            _ => Shape::Any,
        }
    }
}
