//! From the JSON that `schemars` derives to the [`Schema`].

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use schemars::generate::SchemaSettings;
use serde_json::Value as Json;

use super::kubernetes;
use super::shape::{Field, Keyed, Policy, Record, RecordRef, Shape};
use crate::api::{Controller, RunnerFleet, RunnerTeam, Settings, Spec};

pub struct Schema {
    pub fleet: Shape,
    pub team: Shape,
    pub spec: Shape,
    pub settings: Shape,
    pub controller: Shape,
}

impl Schema {
    pub fn get() -> &'static Self {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(compile);
        &SCHEMA
    }
}

fn compile() -> Schema {
    let mut generator = SchemaSettings::draft07().into_generator();
    let fleet = generator.subschema_for::<RunnerFleet>().to_value();
    let team = generator.subschema_for::<RunnerTeam>().to_value();
    let spec = generator.subschema_for::<Spec>().to_value();
    let settings = generator.subschema_for::<Settings>().to_value();
    let controller = generator.subschema_for::<Controller>().to_value();
    let (records, others): (Vec<_>, Vec<_>) =
        generator.take_definitions(false).into_iter().partition(|(_, json)| json.get("properties").is_some());
    let places: &[OnceLock<Record>] = records.iter().map(|_| OnceLock::new()).collect::<Vec<_>>().leak();
    let compiler = Compiler {
        ids: records.iter().zip(places).map(|((name, _), place)| (name.clone(), RecordRef(place))).collect(),
        others: others.into_iter().collect(),
    };
    for ((name, json), place) in records.into_iter().zip(places) {
        place.get_or_init(|| compiler.record(name, json));
    }
    Schema {
        fleet: compiler.shape(&fleet),
        team: compiler.shape(&team),
        spec: compiler.shape(&spec),
        settings: compiler.shape(&settings),
        controller: compiler.shape(&controller),
    }
}

struct Compiler {
    ids: HashMap<String, RecordRef>,
    others: HashMap<String, Json>,
}

fn take_text(json: &mut Json, key: &str) -> String {
    match json.get_mut(key).map(Json::take) {
        Some(Json::String(text)) => text,
        _ => String::new(),
    }
}

fn texts(json: &Json) -> Vec<String> {
    json.as_array().into_iter().flatten().filter_map(Json::as_str).map(str::to_owned).collect()
}

impl Compiler {
    fn record(&self, name: String, mut json: Json) -> Record {
        let mut record = Record {
            name,
            description: take_text(&mut json, "description"),
            fields: Default::default(),
            required: texts(&json["required"]),
            policy: Policy::ByKey,
        };
        for (name, field) in json.get_mut("properties").and_then(Json::as_object_mut).into_iter().flatten() {
            let description = take_text(field, "description");
            record.fields.insert(name.clone(), Field { shape: self.shape(field), description });
        }
        kubernetes::refine(&mut record);
        record
    }

    fn shape(&self, json: &Json) -> Shape {
        if let Some(name) = json["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()) {
            return match (self.ids.get(name), name.rsplit('.').next()) {
                (Some(id), _) => Shape::Record(*id),
                (_, Some("Quantity")) => Shape::Quantity,
                (_, Some("IntOrString")) => Shape::IntOrText,
                _ => self.others.get(name).map_or(Shape::Any, |json| self.shape(json)),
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
