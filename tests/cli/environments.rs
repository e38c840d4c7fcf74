//! `environments`, and choosing one.

use proptest::prelude::*;
use runner_fleet_support::*;

use crate::properties::seeded;

const THREE: &str = "{defaults: {maxRunners: 5}, environments: {
    staging: {arcVersion: 0.15.1, defaults: {runsOn: << fleet.environment >>-<< runner.key >>}},
    production: {abstract: true, defaults: {maxRunners: 50}},
    production-eu: {extends: [production], defaults: {minRunners: 2}}}}";

fn with(command: &[&str], spec: &str) -> Run {
    run(command, to_yaml(&fleet(spec)))
}

fn choice(name: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "runner-fleet"}, "data": {"environment": name}})
}

fn chosen(environment: &str, rest: &str) -> Run {
    let mut fleet = fleet(rest);
    merge(&mut fleet["spec"], &json!({"environment": "e", "environments": {"e": yaml(environment)}}));
    run(&["render", "-"], to_yaml(&fleet))
}

#[test]
fn the_flag_wins_over_the_fleet() {
    let mut fleet = fleet(THREE);
    fleet["spec"]["environment"] = json!("staging");
    let folder = Folder::with(&[("fleet.yaml", &to_yaml(&fleet))]);
    folder.run(&["list", "."]).ok().prints(&["staging-small"]);
    folder.run(&["render", ".", "--env", "production-eu"]).ok().prints(&["maxRunners: 50", "minRunners: 2"]);
    let mut sidecar = command(binary());
    sidecar.args(["list", "."]).current_dir(folder.path()).env("ARGOCD_ENV_RUNNER_FLEET_ENVIRONMENT", "production-eu");
    assert!(!Run::of(&mut sidecar, "").ok().stdout.contains("staging-small"));
    let application = ["argocd", "application", "--repo", "r", "--path", "runners", "--env", "staging"];
    run(&application, "").ok().prints(&["path: runners/staging"]);
    run(&[&application[..], &["--sidecar"]].concat(), "")
        .ok()
        .prints(&["path: runners\n", "name: RUNNER_FLEET_ENVIRONMENT"]);
}

#[test]
fn a_bad_choice_lists_the_good_ones() {
    with(&["render", "-"], THREE).refused(&["none is chosen", "`production-eu` or `staging`"]);
    with(&["render", "-", "--env", "production"], THREE).refused(&["is abstract"]);
    with(&["check", "-", "--env", "stagign"], THREE).refused(&["did you mean `staging`"]);
    with(&["render", "-", "--env", "staging"], "").refused(&["no fleet here has any"]);
    with(&["check", "-"], "{environments: {a: {abstract: true}}}").refused(&["not abstract"]);
}

#[test]
fn a_config_map_chooses_only_as_the_functions_config() {
    run(&[], resource_list(&choice("staging"), &[fleet(THREE)])).ok().prints(&["staging-small"]);
    run(&[], resource_list(&fleet(""), &[choice("theirs")])).ok().prints(&["environment: theirs"]);
    let mut prefixed = choice("staging");
    prefixed["metadata"] = json!({"name": "blue-runner-fleet", "annotations": {"internal.config.kubernetes.io/previousNames": "runner-fleet"}});
    let patch = "path: /spec/environment, value: staging";
    for item in [choice("staging"), prefixed] {
        run(&[], resource_list(&fleet(THREE), &[item])).exits(1).says(&[patch]);
    }
    let folder =
        Folder::with(&[("fleet.yaml", &to_yaml(&fleet(THREE))), ("choice.yaml", &to_yaml(&choice("staging")))]);
    folder.run(&["check", "."]).refused(&[patch]);
}

#[test]
fn check_and_plan_cover_each() {
    with(&["check", "-", "--strict"], THREE).ok();
    let broken = THREE.replace("minRunners: 2", "minRunners: 51").replace("0.15.1", "0.1.0");
    with(&["check", "-"], &broken).refused(&["minimum-above-maximum", "the environment `production-eu`", "too old"]);
    with(&["check", "-", "--strict"], "{profiles: {p: {}}, environments: {a: {}, b: {defaults: {extends: [p]}}}}").ok();
    let folder = Folder::with(&[
        ("old.yaml", &to_yaml(&fleet(THREE))),
        ("new.yaml", &to_yaml(&fleet(&THREE.replace("50", "60")))),
    ]);
    let plan = folder.run(&["plan", "old.yaml", "new.yaml"]).ok();
    plan.prints(&[
        "Environment production-eu:\n",
        "spec.maxRunners: 50 -> 60",
        "Environment staging:\nSets: 1 unchanged.",
    ]);
    folder.write("new.yaml", to_yaml(&fleet(&THREE.replace("staging", "test"))));
    folder.run(&["plan", "old.yaml", "new.yaml"]).ok().prints(&["Environment staging:\narc-runners/web-small: delete"]);
}

/// `manifests` without the annotation in which each set records `environment`.
pub fn unrecorded(manifests: &str, environment: &str) -> String {
    let record = format!("    runnerfleet.dev/environment: {environment}\n");
    assert_eq!(manifests.matches(&record).count(), manifests.matches("\nkind: AutoscalingRunnerSet\n").count());
    manifests.replace(&record, "")
}

#[test]
fn it_merges_field_by_field() {
    let same = |environment: &str, base: &str, by_hand: &str| {
        assert_eq!(unrecorded(&chosen(environment, base).ok().stdout, "e"), render(by_hand).ok().stdout);
    };
    let profiles = "profiles: {a: {minRunners: 1}, b: {maxRunners: 2}}";
    same(
        "{defaults: {extends: [b]}}",
        &format!("{{{profiles}, defaults: {{extends: [a]}}}}"),
        "{defaults: {minRunners: 1, maxRunners: 2}}",
    );
    same("{unset: [controller]}", "{controller: {install: true}}", "");
    same("{defaults: {unset: [maxRunners]}}", "{defaults: {maxRunners: 2}}", "");
    same(
        "{repositories: {'https://github.com/Acme/Web': {runners: {small: {maxRunners: 2}}}}}",
        "",
        "{defaults: {maxRunners: 2}}",
    );
    same("{repositories: {acme/web: {runners: {big: {enabled: true}}}}}", "", "{defaults: {runners: {big: {}}}}");
    same("{repositories: {acme/web: {runners: {big: {enabled: false}}}}}", "{defaults: {runners: {big: {}}}}", "");
}

#[test]
fn each_mistake_is_located() {
    for (environment, words) in [
        (
            "{repositories: {acme/web: {runners: {smal: {maxRunners: 1}}}}}",
            &["unconfirmed-runner", "did you mean `small`"][..],
        ),
        ("{repositories: {acme/wbe: {runners: {small: {enabled: false}}}}}", &["unconfirmed-runner"]),
        ("{defaults: {runners: {big: {}}}}", &["unconfirmed-runner"]),
        ("{extends: [e]}", &["extend each other: e -> e"]),
        ("{extends: [other]}", &["no environment `other`"]),
        ("{unset: [controler]}", &["did you mean `controller`"]),
        ("{environments: {}}", &["unknown field `environments`"]),
        ("{defaults: {githubConfigSecret: null}}", &["null-value", "environments.e.defaults.githubConfigSecret"]),
    ] {
        let mut fleet = fleet("{environment: e}");
        fleet["spec"]["environments"] = json!({"e": yaml(environment)});
        run(&["render", "-"], to_yaml(&fleet)).refused(words);
    }
    chosen("{unset: [repositories.acme/wbe]}", "").ok().says(&["unused-unset"]);
}

#[test]
fn init_writes_the_layout_and_overwrites_nothing() {
    let folder = Folder::with(&[]);
    let init = ["init", "acme/web", "--env", "staging", "--env", "production"];
    folder.run(&init).ok();
    let (copy, own): (Vec<_>, Vec<_>) =
        folder.files().into_iter().partition(|file| file.starts_with("function-config"));
    assert_eq!(
        own,
        ["fleet/fleet.yaml", "fleet/kustomization.yaml", "production/kustomization.yaml", "staging/kustomization.yaml"]
    );
    assert_eq!(copy.len(), files(&root().join("function-config")).len());
    for file in &copy {
        assert_eq!(folder.read(file), read(file));
    }
    let written = yaml(&folder.read("fleet/fleet.yaml"));
    assert_eq!([&written["metadata"]["namespace"], &written["spec"]["defaults"]["namespace"]], [&Value::Null; 2]);
    folder.run(&["check", "fleet", "--strict"]).ok();
    folder.run(&init).refused(&["exists already"]);
    folder.run(&["init", "acme/web", "--env", "../up"]).exits(2);
}

#[test]
fn the_example_for_the_legacy_plugin_has_the_copy_that_init_writes() {
    let folder = Folder::with(&[]);
    folder.run(&["init", "acme/web", "--plugin"]).ok();
    for file in folder.files().iter().filter(|file| file.starts_with("function-config") && file.ends_with(".yaml")) {
        assert!(!folder.read(file).contains("config.kubernetes.io/function"), "{file}");
        assert_stored(format!("examples/argocd/{file}"), &folder.read(file));
    }
}

#[test]
fn an_environment_renders_as_the_fleet_merged_by_hand() {
    let layer = || {
        let parts = (
            prop::option::of(1..9u32),
            prop::collection::btree_map("[A-D]", "[a-z]{1,3}", 0..3),
            prop::option::of(prop::sample::select(&["none", "dind"])),
        );
        parts.prop_map(|(most, env, mode)| {
            let mut layer = json!({"containers": {"runner": {"env": env}}, "maxRunners": most, "containerMode": mode});
            layer.as_object_mut().unwrap().retain(|_, value| !value.is_null());
            layer
        })
    };
    let part = || {
        (layer(), layer(), layer(), "[a-c]").prop_map(|(defaults, runner, overrides, label)| {
            json!({"labels": {label: "x"}, "defaults": defaults, "overrides": overrides, "repositories": {"acme/web": {"runners": {"small": runner}}}})
        })
    };
    seeded((part(), part(), part()), |(base, parent, mut child)| {
        let (mut whole, mut by_hand) = (fleet(&base.to_string()), fleet(&base.to_string()));
        for part in [&parent, &child] {
            merge(&mut by_hand["spec"], part);
        }
        child["extends"] = json!(["parent"]);
        merge(&mut whole["spec"], &json!({"environment": "child", "environments": {"parent": parent, "child": child}}));
        let [whole, by_hand] = [whole, by_hand].map(|fleet| runner_fleet::render(fleet.to_string().as_bytes()));
        assert!(whole.is_success, "{}", whole.diagnostics);
        assert_eq!(unrecorded(&whole.output, "child"), by_hand.output);
    });
}
