//! The function renders every fleet and drops nothing else, however a host calls it.

use proptest::prelude::*;
use runner_fleet_support::*;
use serde::Deserialize;
use serde_yaml::Value as Yaml;

use crate::properties::seeded;

/// `@` stands for the item's number, and `%` for a scalar.
const OTHERS: [&str; 8] = [
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ci\n  namespace: n@\ndata:\n  value: %\n",
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: runner-fleet\n  namespace: n@\ndata:\n  other: %\n",
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ci-receipt\n  namespace: n@\ndata:\n  value: %\n",
    "apiVersion: example.com/v1\nkind: RunnerFleet\nmetadata:\n  name: ci\n  namespace: n@\nspec:\n  value: %\n",
    "apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: t@\nspec:\n  a: &shared@\n    b: %\n  c: *shared@\n",
    "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s@\n  labels:\n    app.kubernetes.io/managed-by: runner-fleet\nx: %\n",
    "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s@\n  annotations:\n    config.kubernetes.io/local-config: 'true'\nx: %\n",
    // What a base has rendered, from a fleet with the same name as one of ours.
    "apiVersion: actions.github.com/v1alpha1\nkind: AutoscalingRunnerSet\nmetadata:\n  name: base-@\n  namespace: n@\n  \
     labels:\n    app.kubernetes.io/managed-by: runner-fleet\n    runnerfleet.dev/fleet: ci\nspec:\n  value: %\n",
];
const SCALARS: [&str; 16] = [
    "0644",
    "0x1F",
    "1e3",
    "1.10",
    "-0.0",
    ".inf",
    "18446744073709551615",
    "yes",
    "'on'",
    "~",
    "''",
    "2027-01-02",
    "12:30",
    "!Ref x",
    "!!str 1",
    r#""a\tb\u00e9\n""#,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Host {
    /// A fleet under `transformers`.
    FleetAsConfig,
    /// A fleet under both `resources` and `transformers`.
    FleetTwice,
    OtherConfig,
    /// kpt, where each item has a file.
    InPlace,
    LegacyPlugin,
}

/// The fleets share a name where they can, as those of two bases do.
fn numbered_fleet(number: usize, host: Host) -> Value {
    let mut fleet = fleet(&format!("{{defaults: {{runsOn: runs-on-{number}}}}}"));
    let name = if number == 1 && host != Host::InPlace { "ci".to_owned() } else { format!("ci{}", "x".repeat(number)) };
    fleet["metadata"] = json!({"name": name, "namespace": format!("fleet-{number}")});
    fleet
}

fn parsed(text: &str) -> Vec<Yaml> {
    serde_yaml::Deserializer::from_str(text).map(|document| Yaml::deserialize(document).unwrap()).collect()
}

fn in_file(item: &str, number: usize) -> String {
    let path = format!("    config.kubernetes.io/path: {number}.yaml\n");
    if item.contains("  annotations:\n") {
        item.replacen("  annotations:\n", &format!("  annotations:\n{path}"), 1)
    } else {
        item.replacen("metadata:\n", &format!("metadata:\n  annotations:\n{path}"), 1)
    }
}

fn call(host: Host, config: &Value, listed: &[String]) -> Vec<Yaml> {
    if host == Host::LegacyPlugin {
        let folder = Folder::with(&[("config.yaml", &to_yaml(config))]);
        folder.run(&["install-plugin", "plugins"]).ok();
        let mut plugin = command(folder.path().join("plugins/runnerfleet.dev/v1alpha1/runnerfleet/RunnerFleet"));
        plugin.arg(folder.path().join("config.yaml")).env("KUSTOMIZE_PLUGIN_CONFIG_ROOT", folder.path());
        return parsed(&Run::of(&mut plugin, listed.join("---\n")).ok().stdout);
    }
    let listed: String = listed.iter().map(|item| format!("- {}\n", item.trim_end().replace('\n', "\n  "))).collect();
    let input = format!("kind: ResourceList\nitems:\n{listed}{}", to_yaml(&json!({"functionConfig": config})));
    parsed(&run(&[], input).ok().stdout)[0]["items"].as_sequence().unwrap().clone()
}

#[test]
fn every_fleet_is_rendered_and_every_other_item_keeps_its_meaning() {
    let others = prop::collection::vec((prop::sample::select(&OTHERS), prop::sample::select(&SCALARS)), 1..7);
    seeded((1..4usize, others, any::<prop::sample::Index>()), |(count, others, place)| {
        for host in [Host::FleetAsConfig, Host::FleetTwice, Host::OtherConfig, Host::InPlace, Host::LegacyPlugin] {
            let mut fleets: Vec<_> = (0..count).map(|number| numbered_fleet(number, host)).collect();
            let config = match host {
                Host::FleetAsConfig | Host::LegacyPlugin => fleets.remove(0),
                Host::FleetTwice => fleets[0].clone(),
                Host::OtherConfig | Host::InPlace => {
                    yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: config}}")
                }
            };
            // In place, what has a fleet's label is its earlier output.
            let others = others.iter().filter(|(item, _)| host != Host::InPlace || !item.contains("dev/fleet"));
            let fill =
                |(at, (item, scalar)): (usize, &(&str, &str))| item.replace('@', &at.to_string()).replace('%', scalar);
            let mut listed: Vec<_> = others.enumerate().map(fill).collect();
            let place = place.index(listed.len() + 1);
            listed.splice(place..place, fleets.iter().map(to_yaml));
            if host == Host::InPlace {
                listed = listed.iter().enumerate().map(|(number, item)| in_file(item, number)).collect();
            }

            let output = call(host, &config, &listed);
            for item in listed.iter().filter(|item| !item.contains("runnerfleet.dev/v1alpha1")) {
                let copies = output.iter().filter(|returned| **returned == parsed(item)[0]).count();
                assert_eq!(copies, 1, "{host:?}:\n{item}");
            }
            let mut runs_on: Vec<_> =
                output.iter().filter_map(|set| set["spec"]["runnerScaleSetName"].as_str()).collect();
            runs_on.sort_unstable();
            assert_eq!(runs_on, Vec::from_iter((0..count).map(|number| format!("runs-on-{number}"))), "{host:?}");
            let left = output.iter().filter(|item| item["apiVersion"] == "runnerfleet.dev/v1alpha1").count();
            assert_eq!(left, if host == Host::InPlace { count } else { 0 }, "{host:?}");
        }
    });
}
