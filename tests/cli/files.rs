//! Files as people really save them.

use runner_fleet_support::*;

const CLEAN: &str = r#"apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  createNamespaces: true
  repositories:
    acme/web:
      githubConfigSecret: github-app
      maxRunners: 4
      volumes: {scripts: {configMap: {name: scripts, defaultMode: 365}}}
      containers:
        runner:
          resources: {limits: {cpu: "0.5"}}
          env: {ANSWER: "yes", COUNT: "3", FLAG: "true", TEXT: "a\nb\n"}
      runners:
        small: {}
"#;

fn utf16(bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

#[test]
fn they_give_the_same_result_as_a_clean_one() {
    let expected = run(&["render", "-"], CLEAN).ok().stdout;
    let with_block = CLEAN.replace(r#"env: {ANSWER: "yes", COUNT: "3", FLAG: "true", TEXT: "a\nb\n"}"#, "env:\n            ANSWER: yes\n            COUNT: '3'\n            FLAG: true\n            TEXT: |\n              a\n              b");
    let mut variants = vec![utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)];
    let edits = [
        ("0.14.2", "v0.14.2"),
        ("365", "0555"),
        ("createNamespaces: true", "createNamespaces: yes"),
        ("\"0.5\"", "0.5"),
        ("maxRunners: 4", "maxRunners: \"4\" # quoted"),
        ("maxRunners: 4", "<<: [&size {maxRunners: 4}, *size, {maxRunners: 9}]"),
        ("acme/web", "https://github.com/acme/web.git"),
        ("acme/web", "git@github.com:acme/web.git"),
        ("acme/web", "github.com/acme/web"),
        ("acme/web", "acme/web/"),
    ];
    let texts = edits.iter().map(|(from, to)| CLEAN.replace(from, to)).chain([
        format!("\u{feff}{CLEAN}"),
        with_block.replace('\n', "\r\n"),
        format!("# comment\n---\nkind: ConfigMap\na: !Ref x\na: again\n---\n{CLEAN}---\n"),
        CLEAN.trim_end().to_owned(),
        yaml(CLEAN).to_string(),
        format!("{:#}", yaml(CLEAN)).replace("  ", "\t"),
        json!({"kind": "List", "items": [yaml(CLEAN)]}).to_string(),
    ]);
    variants.extend(texts.map(String::into_bytes));
    for variant in variants {
        assert_eq!(run(&["render", "-"], &variant).ok().stdout, expected, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn or_a_message_that_names_the_cause() {
    for (from, to, cause) in [
        ("      maxRunners", "\tmaxRunners", "line 11 is indented with a tab"),
        ("maxRunners: 4", "maxRunners: 4\n      maxRunners: 5", "the key `maxRunners` is repeated"),
        ("\"3\"", "1.10", "put it in quotes"),
        ("\"3\"", "2024-01-01", "unquoted date"),
        ("0.14.2", "0.14", "put it in quotes"),
        ("0.14.2", "0.8.3", "too old"),
        ("github-app", "!secret app", "the tag `!secret`"),
        ("github-app", "{{ secret }}", "a key must be text"),
        ("acme/web", "acme", "move it to `spec.organizations`"),
        (
            "acme/web:",
            "https://one.example.com/acme/web:\n      githubServerUrl: https://other.example.com",
            "another server",
        ),
        ("maxRunners: 4", "maxRunners:\u{a0}4", "no-break space"),
        ("name: ci", "name:\u{a0}ci", "no-break space"),
        ("  name: ci", "\u{a0}\u{a0}name: ci", "no-break space"),
        ("apiVersion", "```yaml\napiVersion", "Markdown fence"),
        ("v1alpha1", "v1", "runnerfleet.dev/v1alpha1"),
        ("RunnerFleet", "RunnerFlet", "did you mean `RunnerFleet`?"),
    ] {
        run(&["render", "-"], CLEAN.replace(from, to)).refused(&[cause]);
    }
    run(&["render", "-"], b"a: \xe9\n").refused(&["line 1 is not UTF-8"]);
    run(&["render", "-"], "").refused(&["no RunnerFleet"]);
    run(&["render", "-"], "githubConfigUrl: x").refused(&["runner-fleet import"]);
    run(&["render", "missing.yaml"], "").refused(&["cannot read `missing.yaml`"]);
}

#[test]
fn a_folder_is_searched_for_fleets_and_nothing_else_is_read() {
    let folder = Folder::with(&[
        ("a/fleet.yml", CLEAN),
        ("chart/template.yaml", "{{ not yaml"),
        (".git/fleet.yaml", CLEAN),
        ("overlay/kustomization.yaml", "patches: [{path: patch.yaml}]"),
        ("overlay/patch.yaml", "kind: RunnerFleet"),
    ]);
    let found = folder.run(&["render", ".", "a/fleet.yml"]).ok();
    assert_eq!(found.stdout, run(&["render", "-"], CLEAN).stdout);
    folder.run(&["render", "chart"]).refused(&["no RunnerFleet"]);
}
