//! From the JSON that `schemars` derives to the [`Schema`].

use std::borrow::Cow;
use std::sync::{LazyLock, OnceLock};

use foldhash::{HashMap, HashMapExt};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::Value as Json;

use super::deferred::{DEFERRED, Derive};
use super::kubernetes;
use super::shape::{Field, Keyed, LazyShape, Policy, Record, RecordRef, Shape};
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
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            let types = [
                SchemaGenerator::subschema_for::<RunnerFleet>,
                SchemaGenerator::subschema_for::<RunnerTeam>,
                SchemaGenerator::subschema_for::<Spec>,
                SchemaGenerator::subschema_for::<Settings>,
                SchemaGenerator::subschema_for::<Controller>,
            ];
            let [fleet, team, spec, settings, controller] = compile(types, "");
            Schema { fleet, team, spec, settings, controller }
        });
        &SCHEMA
    }
}

static LATER: LazyLock<Vec<(Cow<'static, str>, LazyShape)>> = LazyLock::new(|| {
    let later = DEFERRED.iter().map(|&(name, derive)| {
        let shape = LazyShape::new(Box::new(move || {
            let [shape] = compile([derive], &name());
            shape
        }));
        (name(), shape)
    });
    later.collect()
});

/// `due` is the name of a deferred type whose turn it is.
fn compile<const N: usize>(types: [Derive; N], due: &str) -> [Shape; N] {
    let mut generator = SchemaSettings::draft07().into_generator();
    let mut ids = HashMap::new();
    for (name, shape) in LATER.iter().filter(|(name, _)| name != due) {
        // The generator only refers to a type that it takes for defined.
        generator.definitions_mut().insert(name.to_string(), Json::Null);
        ids.insert(name.clone(), RecordRef::Deferred(shape));
    }
    let types = types.map(|derive| derive(&mut generator).to_value());
    let (records, others): (Vec<_>, Vec<_>) =
        generator.take_definitions(false).into_iter().partition(|(_, json)| json.get("properties").is_some());
    let places: &[OnceLock<Record>] = records.iter().map(|_| OnceLock::new()).collect::<Vec<_>>().leak();
    ids.extend(records.iter().zip(places).map(|((name, _), place)| (name.clone().into(), RecordRef::Compiled(place))));
    let compiler = Compiler { ids, others: others.into_iter().collect() };
    for ((name, json), place) in records.into_iter().zip(places) {
        place.get_or_init(|| compiler.record(name, json));
    }
    types.map(|json| compiler.shape(&json))
}

struct Compiler {
    ids: HashMap<Cow<'static, str>, RecordRef>,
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
