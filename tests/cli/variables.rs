//! `vars` and expressions.

use proptest::prelude::*;
use runner_fleet_support::*;

use crate::properties::seeded;

fn env_of(settings: &str) -> Value {
    let pod = pod(&format!("{{defaults: {settings}}}"));
    named(&named(&pod["containers"], "runner")["env"], "A")["value"].clone()
}

#[test]
fn only_our_expressions_are_filled_in() {
    for (written, expected) in [
        ("<<vars.a>>-<<  vars.b >>", "1-1x"),
        (
            "<< runner.key >> << runner.name >> << runner.namespace >> << runner.scope >> << fleet.name >>",
            "small web-small arc-runners web ci",
        ),
        (
            "cat << EOF ${{ github.sha }} ${VAR} {{ .key }} << other.a >> << vars.a",
            "cat << EOF ${{ github.sha }} ${VAR} {{ .key }} << other.a >> << vars.a",
        ),
        (r"\<< vars.a >> << vars.a >>", "<< vars.a >> 1"),
        ("<<\u{a0}vars.a\u{202f}>>\u{a0}<<\u{3000}vars.a >>", "1\u{a0}1"),
        ("<< vars.kept >>", "<< vars.a >>"),
        ("cat <<< vars.a >>", "cat <1"),
        ("<< vars.yaml >>", "a\nb: {c: d}"),
    ] {
        let vars = r#"{a: 1, b: << vars.a >>x, kept: '\<< vars.a >>', yaml: "a\nb: {c: d}"}"#;
        assert_eq!(env_of(&format!("{{vars: {vars}, containers: {{runner: {{env: {{A: '{written}'}}}}}}}}")), expected);
    }
    let escaped = set(r"{annotations: {a: '\<< vars.a >>'}}");
    assert_eq!(escaped["metadata"]["annotations"]["a"], "<< vars.a >>");
}

#[test]
fn names_may_use_variables_and_variables_names() {
    let spec = "{defaults: {vars: {home: ci-<< runner.scope >>, full: << runner.namespace >>.<< runner.name >>},
        name: '<< runner.key >>-<< vars.home >>', namespace: << vars.home >>, annotations: {a: << vars.full >>}}}";
    assert_eq!(
        find(&render(spec).objects(), SET, "small-ci-web")["metadata"]["annotations"]["a"],
        "ci-web.small-ci-web"
    );
}

#[test]
fn lists_that_add_up_drop_repeats_after_filling_in() {
    let set = set("{defaults: {vars: {a: x}, scaleSetLabels: [x]}, overrides: {scaleSetLabels: [<< vars.a >>, z]}}");
    assert_eq!(set["spec"]["runnerScaleSetLabels"], json!(["x", "z"]));
}

#[test]
fn a_runner_that_a_variable_disables_needs_no_other() {
    let spec = "{defaults: {enabled: << vars.wanted >>, vars: {wanted: false}, maxRunners: << vars.most >>}}";
    assert_eq!(of_kind(&render(spec).objects(), SET).count(), 0);
}

#[test]
fn each_mistake_is_located() {
    for (spec, words) in [
        (
            "{defaults: {vars: {memory: 1}, runsOn: << vars.memroy >>}}",
            &["unknown-variable", "did you mean `memory`", "acme/web/small"][..],
        ),
        ("{profiles: {unused: {runsOn: << runner.kye >>}}}", &["did you mean `runner.key`"]),
        ("{defaults: {runsOn: << fleet.environment >>}}", &["has no value"]),
        ("{defaults: {vars: {a: << vars.b >>, b: << vars.a >>}}}", &["variable-cycle", "vars.b -> vars.a -> vars.b"]),
        ("{defaults: {name: x-<< runner.name >>}}", &["variable-cycle"]),
        (
            "{defaults: {vars: {a: many}, maxRunners: << vars.a >>}}",
            &["wrong-type", "spec.defaults.maxRunners", "spec.defaults.vars.a"],
        ),
        ("{defaults: {vars: {a: a b}, labels: {k: << vars.a >>}}}", &["invalid-label", "spec.defaults.vars.a"]),
        ("{defaults: {vars: {a: x}, serviceAccountName: << vars.a >>}}", &["no account `x`"]),
        ("{defaults: {vars: {a: 3.10}}}", &["put it in quotes"]),
        ("{defaults: {vars: {a: x}, pod: << vars.a >>}}", &["expected a map"]),
        ("{defaults: {labels: {<< vars.a >>: x}}}", &["misplaced-expression", "in a key"]),
        ("{defaults: {volumes: [{name: << vars.a >>, emptyDir: {}}]}}", &["misplaced-expression"]),
        ("{defaults: {extends: [<< vars.a >>]}}", &["in `extends`"]),
        ("{defaults: {unset: [<< vars.a >>]}}", &["in `unset`"]),
        ("{labels: {a: << fleet.name >>}}", &["outside a layer"]),
        ("{controller: {containers: {manager: {image: << vars.a >>}}}}", &["outside a layer"]),
    ] {
        render(spec).refused(words);
    }
    render("{defaults: {annotations: {a: '{runner}'}}}").ok().says(&["unfilled-braces", "<< runner.key >>"]);
    assert_eq!(render("{defaults: {annotations: {a: '${runner} {{scope}}'}}}").ok().stderr, "");
}

#[test]
fn variables_that_grow_without_end_are_refused() {
    let chain = |links: usize, link: &str| {
        let vars: String =
            (0..links).map(|at| format!("v{at}: '{}', ", link.replace('N', &(at + 1).to_string()))).collect();
        format!("{{defaults: {{vars: {{{vars}v{links}: ab}}}}}}")
    };
    render(&chain(40, "<< vars.vN >><< vars.vN >>")).refused(&["limit of 1 MiB"]);
    render(&chain(5000, "<< vars.vN >>")).refused(&["depth limit of 128"]);
    let mut fleet = fleet(&chain(18, "<< vars.vN >><< vars.vN >>"));
    fleet["spec"]["defaults"]["runners"] = (0..200).map(|at| (format!("r{at}"), json!({}))).collect();
    run(&["render", "-"], fleet.to_string()).refused(&["limit of 64 MiB"]);
}

#[test]
fn a_fleet_with_expressions_renders_as_with_the_values_written_out() {
    let row = (
        1..64u32,
        "[a-z][a-z0-9]{0,8}",
        "[ -;=-\\[\\]-z\n]{0,20}",
        any::<bool>(),
        prop::sample::select(&["none", "dind", "kubernetes"]),
    );
    let settings = |[cpu, word, text, flag, mode, jobs]: [Value; 6]| {
        json!({
            "maxRunners": cpu, "containerMode": mode, "labels": {"word": word}, "scaleSetLabels": ["ab", word],
            "pod": {"hostNetwork": flag, "tolerations": [{"key": word, "operator": "Exists"}]},
            "containers": {"runner": {"env": {"TEXT": text, "JOBS": jobs, "FLAG": flag}, "resources": {"limits": {"cpu": cpu}}}},
            "objects": {"own": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "own"}, "data": {"jobs": jobs, "text": text}}},
        })
    };
    let template =
        settings(["cpu", "word", "text", "flag", "mode", "jobs"].map(|name| json!(format!("<< vars.{name} >>"))));
    seeded(row, |(cpu, word, text, flag, mode)| {
        let written_out =
            settings([json!(cpu), json!(word), json!(text), json!(flag), json!(mode), json!(format!("-j{cpu}"))]);
        let vars =
            json!({"cpu": cpu, "word": word, "text": text, "flag": flag, "mode": mode, "jobs": "-j<< vars.cpu >>"});
        let [plain, filled] =
            [json!({"defaults": written_out}), json!({"defaults": template, "overrides": {"vars": vars}})]
                .map(|spec| runner_fleet::render(fleet(&spec.to_string()).to_string().as_bytes()));
        assert!(filled.is_success, "{}", filled.diagnostics);
        assert_eq!(plain.output, filled.output);
    });
}

#[test]
fn arithmetic_in_an_expression_is_named_as_the_cause() {
    for value in ["<< vars.n / 10 >>", "<< vars.n | default 3 >>"] {
        render(&format!("defaults: {{vars: {{n: 20}}, maxRunners: '{value}'}}"))
            .refused(&["no arithmetic or functions"]);
    }
}
