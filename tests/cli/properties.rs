//! Seeded property tests.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use runner_fleet_support::*;

pub fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Config::default() }
}

pub fn seeded<S: Strategy>(inputs: S, test: impl Fn(S::Value)) {
    let run = |input| {
        test(input);
        Ok(())
    };
    TestRunner::new(config(48)).run(&inputs, run).unwrap();
}

fn rendered(fleet: &str) -> String {
    let outcome = runner_fleet::render(fleet.as_bytes());
    assert!(outcome.is_success, "{fleet}\n{}", outcome.diagnostics);
    outcome.output
}

/// Flow YAML with each map's keys in an order that `choices` decides.
fn shuffled(value: &Value, choices: &mut impl Iterator<Item = u8>) -> String {
    match value {
        Value::Object(map) => {
            let mut entries: Vec<_> = map
                .iter()
                .map(|(key, value)| (choices.next(), format!("{}: {}", json!(key), shuffled(value, choices))))
                .collect();
            entries.sort();
            format!("{{{}}}", entries.into_iter().map(|(_, entry)| entry).collect::<Vec<_>>().join(", "))
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| shuffled(item, choices)).collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// Writes the keyed collections that `choices` picks as Kubernetes' lists, in the order of their names.
fn as_lists(value: &mut Value, choices: &mut impl Iterator<Item = bool>) {
    for (field, child) in value.as_object_mut().into_iter().flatten() {
        as_lists(child, choices);
        let (key, short) = match field.as_str() {
            "containers" | "initContainers" | "volumes" | "env" => ("name", "value"),
            "volumeMounts" => ("mountPath", "name"),
            _ => continue,
        };
        if let Some(map) = child.as_object().filter(|_| choices.next() == Some(true)) {
            let item = |(name, entry): (&String, &Value)| {
                let mut item = if entry.is_object() { entry.clone() } else { json!({short: entry}) };
                item[key] = json!(name);
                item
            };
            *child = map.iter().map(item).collect();
        }
    }
}

/// Text that YAML is likely to get wrong, and any other.
fn tricky_text() -> impl Strategy<Value = String> {
    let words = [
        "yes",
        "No",
        "~",
        "null",
        "1_000",
        "0o7",
        "1e3",
        ".inf",
        "2024-01-01",
        "12:30",
        "1.2.3",
        "<<",
        "=",
        "- a",
        "---",
        "a: b",
        "a #b",
        "\ta\n",
        "5m",
        "\u{85}",
        "\u{feff}",
    ];
    prop_oneof![
        proptest::sample::select(words.to_vec()).prop_map(str::to_owned),
        "[ \n\t\r:#'\"\\\\a0.,\\[{-]{0,8}",
        "[a \n]{0,8}",
        any::<String>(),
        "a{150,1100}"
    ]
}

/// Values for one release, drawn from few enough choices that releases have some in common.
fn values(index: usize) -> impl Strategy<Value = Value> {
    let choices = [
        &["{}", "{maxRunners: 1}", "{maxRunners: 2}"][..],
        &[
            "{githubConfigUrl: 'https://github.com/acme'}",
            "{githubConfigUrl: 'https://github.com/acme', runnerGroup: g}",
            "{githubConfigUrl: 'https://github.com/acme/web'}",
        ],
        &[
            "{}",
            "{containerMode: {type: dind}}",
            "{containerMode: {type: kubernetes, kubernetesModeWorkVolumeClaim: {accessModes: [ReadWriteOnce], \
                resources: {requests: {storage: 2Gi}}}}}",
        ],
        &[
            "{}",
            "{template: {spec: {tolerations: [{key: a}]}}}",
            "{template: {spec: {tolerations: [{key: a}, {key: b}]}}}",
        ],
        &[
            "{}",
            "{template: {spec: {initContainers: [{name: z, image: i}, {name: a, image: i}]}}}",
            "{template: {spec: {initContainers: [{name: a, image: i}]}}}",
        ],
        &[
            "{template: {spec: {containers: [{name: runner, image: 'a:1', env: [{name: B, value: b}, {name: C, \
                value: c}]}]}}}",
            "{template: {spec: {containers: [{name: runner, image: 'a:1', command: [x], env: [{name: A, value: a}, \
                {name: C, value: c}]}]}}}",
            "{template: {spec: {containers: [{name: runner, image: 'a:2', env: [{name: B, value: x}, {name: C, \
                value: c}]}, {name: side, image: s}]}}}",
        ],
    ];
    choices.map(|options| proptest::sample::select(options.to_vec())).prop_map(move |parts| {
        let mut values = json!({"githubConfigSecret": "app", "runnerScaleSetName": format!("set-{index}")});
        for part in &parts {
            merge(&mut values, &yaml(part));
        }
        values
    })
}

fn imported_sets(releases: &[Value]) -> (String, Vec<Value>) {
    let folder = Folder::with(&[]);
    for values in releases {
        folder.write(format!("{}.yaml", text(&values["runnerScaleSetName"])), values.to_string());
    }
    let fleet = folder.run(&crate::import::arguments(&["."])).ok().stdout;
    let sets = of_kind(&documents(&rendered(&fleet)), SET).cloned().collect();
    (fleet, sets)
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn key_order_changes_no_byte(choices in prop::collection::vec(any::<u8>(), 400)) {
        let fleet = yaml(&read("tests/cases/everything/fleet.yaml"));
        prop_assert_eq!(rendered(&shuffled(&fleet, &mut choices.into_iter())), rendered(&fleet.to_string()));
    }

    #[test]
    fn lists_for_maps_change_no_byte(choices in prop::collection::vec(any::<bool>(), 40)) {
        let fleet = yaml(&read("tests/cases/everything/fleet.yaml"));
        let mut listed = fleet.clone();
        as_lists(&mut listed, &mut choices.into_iter());
        prop_assert_eq!(rendered(&listed.to_string()), rendered(&fleet.to_string()));
    }

    #[test]
    fn lifting_common_settings_changes_no_set(releases in (values(0), values(1), values(2))) {
        let releases = <[Value; 3]>::from(releases);
        let (fleet, together) = imported_sets(&releases);
        let alone: Vec<_> = releases.iter().flat_map(|release| imported_sets(std::slice::from_ref(release)).1).collect();
        prop_assert_eq!(together, alone);
        // Import falls back on a fleet without `defaults` if lifting would change anything.
        prop_assert_eq!(&yaml(&fleet)["spec"]["defaults"]["githubConfigSecret"], "app");
    }
}

proptest! {
    #![proptest_config(config(512))]

    #[test]
    fn any_text_stays_that_text(value in tricky_text(), key in tricky_text()) {
        let mut fleet = fleet("{defaults: {containerMode: kubernetes, runners: {docker: {containerMode: dind}}}}");
        let container = json!({"env": {"A": value}, "args": [value]});
        merge(&mut fleet["spec"]["defaults"], &json!({"containers": {"runner": container}, "job": {"containers": {"job": container}}, "dind": {"daemon": {"nested": {&key: value}}}}));
        let output = rendered(&to_flow(&fleet));
        let objects = documents(&output);
        let file = |key| of_kind(&objects, "ConfigMap").find_map(|config_map| config_map["data"][key].as_str()).unwrap();
        for template in [&find(&objects, SET, "web-small")["spec"]["template"], &yaml(file("template.yaml"))] {
            let container = &template["spec"]["containers"][0];
            prop_assert_eq!((&named(&container["env"], "A")["value"], &container["args"][0]), (&json!(value), &json!(value)));
        }
        prop_assert_eq!(&serde_json::from_str::<Value>(file("daemon.json")).unwrap()["nested"][&key], &json!(value));

        // As a key too, and back through our own reader.
        let item = json!({"kind": "Other", "data": {&key: value}});
        let once = runner_fleet::process(format!("{{kind: ResourceList, items: [{}]}}", to_flow(&item)).as_bytes());
        let twice = runner_fleet::process(once.output.as_bytes());
        prop_assert_eq!(&serde_yaml::from_str::<Value>(&twice.output).unwrap()["items"][0], &item);
    }
}

/// JSON with everything outside ASCII escaped as YAML does, and explicit keys, which have no length limit.
fn to_flow(value: &Value) -> String {
    let quoted =
        |text: &str| format!("\"{}\"", text.chars().map(|c| format!("\\U{:08x}", u32::from(c))).collect::<String>());
    match value {
        Value::Object(map) => format!(
            "{{{}}}",
            map.iter()
                .map(|(key, value)| format!("? {} : {}", quoted(key), to_flow(value)))
                .collect::<Vec<_>>()
                .join(", ")
        ),
        Value::Array(items) => format!("[{}]", items.iter().map(to_flow).collect::<Vec<_>>().join(", ")),
        Value::String(text) => quoted(text),
        other => other.to_string(),
    }
}
