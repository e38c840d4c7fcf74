//! What errors and warnings say.

use runner_fleet_support::*;

fn findings(fleet: &str) -> Vec<Value> {
    serde_json::from_str(&run(&["check", "--format", "json", "-"], fleet).stdout).unwrap()
}

/// The examples of the rule reference are the rules' fixtures.
#[test]
fn each_rule_finds_its_own_example() {
    let reference = read("docs/rules.md");
    // These take two fleets, a team or a workflow, and have tests of their own.
    let takes_more = |section: &str| section.starts_with("version-clash") || !section.contains("```yaml\n");
    let sections: Vec<_> = reference.split("\n### ").skip(1).filter(|section| !takes_more(section)).collect();
    assert!(sections.len() > 40);
    for section in sections {
        let (rule, example) = (section.lines().next().unwrap(), code_blocks(section)[0].1);
        let found = findings(&to_yaml(&fleet(example)));
        assert!(found.iter().any(|finding| finding["rule"] == rule), "{rule}: {found:?}");
        insta::assert_snapshot!(rule, run(&["check", "-"], to_yaml(&fleet(example))).stderr, "");

        let mut ignored = fleet(example);
        ignored["spec"]["checks"][rule] = json!("ignore");
        let rules: Vec<_> =
            findings(&to_yaml(&ignored)).iter().map(|finding| text(&finding["rule"]).to_owned()).collect();
        let is_fixed = section.contains("Always an error.");
        assert_eq!(
            [rule, "invalid-check"].map(|name| rules.iter().any(|found| found == name)),
            [is_fixed; 2],
            "{rule}"
        );
    }
}

#[test]
fn an_inherited_mistake_is_reported_once_at_its_layer() {
    let found = findings(&to_yaml(&fleet(
        "{profiles: {p: {containers: {runner: {volumeMounts: {/x: x}}}}}, defaults: {extends: [p], runners: {a: {}, \
            b: {}}}}",
    )));
    assert_eq!(
        found.iter().map(|finding| text(&finding["path"])).collect::<Vec<_>>(),
        [r#"spec.profiles.p.containers.runner.volumeMounts["/x"]"#]
    );
}

#[test]
fn a_misplaced_key_is_told_its_place() {
    for (settings, advice) in [
        ("{maxRuners: 1}", "did you mean `maxRunners`?"),
        ("{nodeSelector: {a: b}}", "`pod.nodeSelector`"),
        ("{image: x}", "`containers.runner.image`"),
        ("{resources: {}}", "`containers.runner.resources`"),
        ("{template: {}}", "the rest of the pod under `pod`"),
        ("{githubConfigUrl: x}", "the scope's key"),
        ("{runnerScaleSetName: x}", "`runsOn`"),
        ("{listenerTemplate: {}}", "write `listener`"),
        ("{controllerServiceAccount: {}}", "spec.controller.serviceAccount.name"),
        ("{containerMode: {type: dind}}", "write `containerMode: dind`"),
        ("{githubConfigSecret: {github_token: x}}", "spec.secrets"),
        ("{pod: {containers: []}}", "beside `pod`"),
        ("{containers: {runner: {imagePullPolicy: always}}}", "did you mean `Always`?"),
        ("{containers: {runner: {resources: {limits: {memory: 4GB}}}}}", "did you mean `4Gi`?"),
        ("{unset: [containers.runner.resorces]}", "did you mean `resources`?"),
        ("{extends: [larg]}", "there is no profile `larg`"),
        ("{keyVault: {type: azure_key_vault}}", "`azureKeyVault` is required"),
    ] {
        render(&format!("{{defaults: {settings}}}")).refused(&[advice, "spec.defaults"]);
    }
}

#[test]
fn a_layer_that_nothing_uses_is_checked_too() {
    render("{profiles: {idle: {pod: {nodeSelecter: {}}, extends: [idle]}}}")
        .refused(&["spec.profiles.idle.pod.nodeSelecter", "idle -> idle"]);
}

#[test]
fn strict_fails_on_warnings_and_formats_go_to_stdout() {
    let fleet = to_yaml(&fleet("{profiles: {'a,b%': {}}}"));
    assert_eq!(run(&["check", "-"], &fleet).ok().stdout, "");
    run(&["check", "--strict", "-"], &fleet).refused(&["unused-profile"]);
    let annotation = run(&["check", "--format", "github", "-"], &fleet).ok().stdout;
    assert!(
        annotation
            .starts_with("::warning file=standard input,line=10,col=5,title=unused-profile::spec.profiles.a,b%25: "),
        "{annotation}"
    );
    assert_eq!(annotation.lines().count(), 1);
}

#[test]
fn there_is_no_colour_off_a_terminal() {
    let run = Run::of(
        command(binary()).args(["check", "-"]).env("CLICOLOR_FORCE", "1"),
        "kind: RunnerFleet\n\"\\e[31m\": 1\n",
    )
    .exits(1);
    assert!(!run.stderr.contains('\u{1b}'), "{:?}", run.stderr);
}

#[test]
fn each_fleet_that_lacks_its_secret_gets_an_error_unless_that_is_misspelt() {
    let without = |name: &str, defaults: &str| {
        let mut fleet = fleet("");
        fleet["metadata"]["name"] = json!(name);
        fleet["spec"]["defaults"] = yaml(&format!("{{name: {name}, runsOn: {name}, {defaults}}}"));
        format!("---\n{}", to_yaml(&fleet))
    };
    let found = findings(&[without("a", "githubConfigSecrt: s"), without("b", ""), without("c", "")].concat());
    assert_eq!(
        found.iter().map(|finding| text(&finding["rule"])).collect::<Vec<_>>(),
        ["unknown-field", "missing-field", "missing-field"]
    );
}

#[test]
fn a_name_with_control_characters_stays_text_in_every_report() {
    let odd = "a`\n::error::forged\u{1b}[31m\u{9b}\r\u{202e}";
    let faulty = json!({"profiles": {odd: {}}, "defaults": {"extends": [format!("{odd}?")], "serviceAccountName": odd, "vars": {odd: null}}});
    let sound = json!({"profiles": {odd: {}}, "environments": {odd: {}}, "environment": odd, "organizations": {"acme": {"runners": {"a": {"runnerGroup": odd}}}}});
    let files = [("faulty.json", faulty), ("sound.json", sound)].map(|(name, spec)| {
        (name, {
            let mut fleet = fleet("");
            merge(&mut fleet["spec"], &spec);
            fleet.to_string().replace('\u{9b}', "\\u009b")
        })
    });
    let folder =
        Folder::with(&[(files[0].0, &files[0].1), (files[1].0, &files[1].1), ("old.yaml", &to_yaml(&fleet("")))]);
    for line in [
        "check faulty.json",
        "check faulty.json --format github",
        "check faulty.json --format json",
        "check faulty.json --format sarif",
        "check sound.json",
        "list sound.json",
        "explain sound.json a",
        "plan sound.json old.yaml",
    ] {
        let run = folder.run(&Vec::from_iter(line.split(' ')));
        let said = run.stdout + &run.stderr;
        assert!(said.contains("forged"), "{line}: {said}");
        assert!(!said.contains(['\u{1b}', '\u{9b}', '\r', '\u{202e}']), "{line}: {said}");
        assert!(!said.lines().any(|line| line.trim_start().starts_with("::error::forged")), "{line}: {said}");
    }
}
