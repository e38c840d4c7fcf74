//! Everyday kustomizations that are easy to get wrong in silence. Each is a folder of `inputs`.

use runner_fleet_support::*;

use crate::examples::kustomize;

const INPUTS: &str = "tests/e2e/overlays/inputs";

fn build(input: &str) -> Run {
    kustomize("kustomize", &root().join(INPUTS).join(input))
}

fn check(input: &str) -> Run {
    run(&["check", "--strict", &format!("{INPUTS}/{input}")], "")
}

#[test]
fn check_refuses_what_kustomize_breaks() {
    for (input, words) in [
        ("dangling-names", &["dangling-reference", "dev-ci-runner", "function-config"][..]),
        ("environment-choice-lost/generators", &["/spec/environment, value: production"]),
        ("environment-choice-lost/misspelt-key", &["/spec/environment"]),
        ("environment-choice-lost/prefix", &["/spec/environment, value: production"]),
        ("generated-secret-unchecked", &["github_token"]),
        ("job-template-and-images", &["dangling-reference", "hooks", "redis"]),
        ("namespace-disarms-guard", &["moved-namespace"]),
        ("overlays-share-scale-set", &["shared-scale-set"]),
        ("patch-on-list-form/overlay", &["function-config"]),
        ("patched-output", &["missing-image", "minimum-above-maximum"]),
        ("replicas-no-leader", &["controller-replicas"]),
        ("version-label", &["app.kubernetes.io/version"]),
    ] {
        check(input).refused(words);
    }
    run(&["check", "-"], build("patched-output").ok().stdout).refused(&["missing-image", "minimum-above-maximum"]);
}

#[test]
fn the_function_refuses_a_config_map_that_would_choose_an_environment() {
    for input in ["misspelt-key", "prefix"] {
        build(&format!("environment-choice-lost/{input}")).refused(&["/spec/environment"]);
    }
}

#[test]
fn a_base_keeps_its_objects_when_its_fleet_has_the_overlays_name() {
    let objects = build("same-name-drops-sets/api").objects();
    let sets = Vec::from_iter(of_kind(&objects, SET).map(|set| text(&set["metadata"]["name"])));
    assert_eq!((objects.len(), sets), (20, vec!["api-small", "web-small"]));
}

#[test]
fn a_transformer_gets_labels_and_annotations() {
    for object in build("transformer-drops-labels").objects() {
        assert_eq!([&object["metadata"]["labels"]["env"], &object["metadata"]["annotations"]["owner"]], ["dev", "me"]);
    }
    // Without the first pass, `images` finds nothing.
    check("transformer-drops-labels").refused(&["images", "function-config"]);
}

#[test]
fn another_managed_by_label_changes_nothing() {
    run(&["check", "--strict", "-"], build("managed-by-label").ok().stdout).ok();
}

#[test]
fn plan_and_render_see_images() {
    let [old, new] = ["old", "new"].map(|side| format!("{INPUTS}/plan-ignores-images/{side}"));
    run(&["plan", &old, &new], "").ok().prints(&["runner:2.339.0 -> mirror.acme.io/runner:2.340.0", "2 roll"]);
    assert_eq!(in_order(run(&["render", &new], "").objects()), in_order(build("plan-ignores-images/new").objects()));
}

#[test]
fn the_legacy_plugin_keeps_a_large_number() {
    let (home, input) = (Folder::with(&[]), format!("{INPUTS}/legacy-plugin-rounds-number"));
    home.run(&["install-plugin", "."]).ok();
    let mut kubectl = command("kubectl");
    kubectl.args(["kustomize", "--enable-alpha-plugins", &input]).env("KUSTOMIZE_PLUGIN_HOME", home.path());
    Run::of(&mut kubectl, "").ok().prints(&["seed: 12345678901234567890"]);
}
