//! No credential reaches a message, or an imported fleet unasked.

use runner_fleet_support::*;

use crate::import::arguments;

const CANARY: &str = "CANARY77xyz";

#[track_caller]
fn assert_silent(run: &Run) {
    assert!(!run.stdout.contains(CANARY) && !run.stderr.contains(CANARY), "{}{}", run.stdout, run.stderr);
}

#[test]
fn no_message_holds_a_credential() {
    let head = "apiVersion: runnerfleet.dev/v1alpha1\nkind: RunnerFleet\nmetadata: {name: ci}\nspec:\n  arcVersion: \
        0.14.2\n  organizations: {acme: {runners: {a: {}}}}\n";
    for rest in [
        "  secrets: {s: {stringData: {github_token: hunter2}}}\n",
        "  secrets:\n    s:\n      github_token: hunter2\n",
        "  secrets:\n    s:\n      stringData: hunter2\n",
        "  secrets:\n    s: hunter2\n",
        "  secrets:\n    s:\n      stringData:\n        github_app_private_key: \
            |\n          first\n  hunter2\n    x: y\n",
        "  defaults:\n    githubConfigSecret: ghp_hunter2\n",
        "  defaults:\n    containers:\n      runner:\n        env:\n          MY_SECRET: [hunter2]\n",
        "  defaults:\n    githubConfigSecret: Hunter2 hunter2\n",
        "  defaults:\n    githubConfigSecret:\n      github_token: hunter2\n",
        "  defaults:\n    proxy: {http: {url: 'me:hunter2@proxy'}}\n",
        "  repositories: {'https://me:hunter2@github.com/acme/web': {}}\n",
    ] {
        for format in ["text", "json", "github"] {
            let run = run(&["check", "--format", format, "-"], format!("{head}{rest}")).exits(1);
            assert!(!run.stdout.contains("hunter2") && !run.stderr.contains("hunter2"), "{}{}", run.stdout, run.stderr);
        }
    }
}

#[test]
fn each_known_leak_is_closed() {
    for file in files(&root().join("tests/faults/credentials")) {
        let (path, is_fleet) = (file.to_str().unwrap(), read(&file).contains("RunnerFleet"));
        if is_fleet {
            for format in ["text", "json", "github"] {
                assert_silent(&run(&["check", "--format", format, path], "").exits(1));
            }
        } else {
            assert_silent(&run(&arguments(&[path]), "").ok().says(&["left out"]));
            assert!(run(&arguments(&[path, "--with-secrets"]), "").ok().stdout.contains(CANARY));
        }
    }
}

#[test]
fn no_slip_of_the_hand_shows_a_value_whatever_its_name() {
    let head = to_yaml(&fleet("")) + "  overrides:\n    containers:\n      runner:\n";
    for slip in [
        "env:\n  - name: DB\n    vaule: $",
        "env:\n  - name: DB\n    value: $: x",
        "env:\n  - name: DB\n  value: $",
        "env:\n  - name: DB\n  - value: $",
        "env:\n  - {name: DB, value: [$]}",
        "env:\n  - name: DB\n    value: $\n    value: $",
        "env:\n  - DB_PASSWORD=$",
        "env: {DB_PASSWORD=$: x}",
        "env: {DB_PASSWORD:$, A: 1.5}",
        "env:\n  DB: !$ x",
        "env:\n  DB: !!$",
        "env:\n  DB: *$",
        "env:\n  DB: \"$",
        "env:\n  DB: %$",
        "env:\n  DB: {$: x}x",
        "env: {DB: $, B: 1.5}",
        "evn: {DB: $}",
        "DB: $",
        "args: [--db, $, [x]]",
        "args: --db $",
    ] {
        let lines: String = slip.replace('$', CANARY).lines().map(|line| format!("        {line}\n")).collect();
        for format in ["text", "json"] {
            assert_silent(&run(&["check", "--format", format, "-"], format!("{head}{lines}")).exits(1));
        }
    }
    let secret = to_yaml(&fleet(""))
        + &format!("  secrets: {{github-app: {{stringData: {{github_token: a,{CANARY}: [b]}}}}}}\n");
    assert_silent(&run(&["check", "-"], secret).exits(1));
}

#[test]
fn explain_masks_them() {
    let spec = format!(
        "{{defaults: {{containers: {{runner: {{env: {{NPM_TOKEN: {CANARY}}}, args: [--password, {CANARY}]}}}}}}}}"
    );
    assert_silent(&run(&["explain", "-", "small"], to_yaml(&fleet(&spec))).ok().prints(&["NPM_TOKEN", "github-app"]));
}

#[test]
fn import_leaves_them_out_or_stops() {
    let import = |container: &str, pod: &str| {
        let values = format!(
            "{{githubConfigUrl: 'https://github.com/acme/web', githubConfigSecret: gh, template: {{metadata: {{{pod}}}, \
             spec: {{containers: [{{name: runner, image: a, {container}}}]}}}}}}"
        );
        let run = run(&arguments(&["-"]), values.replace('$', CANARY));
        assert_silent(&run);
        run
    };
    for name in ["PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "npm_token", "GH_PAT", "SENTRY_DSN"] {
        import(&format!("env: [{{name: {name}, value: $}}]"), "").ok().says(&[&format!("`{name}` holds a credential")]);
    }
    import("env: [{name: A, value: 'user=a password=$'}]", "").ok();
    import("", "annotations: {example.com/api-token: $}").ok();
    for container in [
        "args: [--password, $]",
        "command: [sh, -c, 'login --token=$']",
        "livenessProbe: {httpGet: {port: 1, httpHeaders: [{name: Authorization, value: $}]}}",
    ] {
        import(container, "").refused(&["--with-secrets"]);
    }
    let harmless = import("env: [{name: TOKEN_FILE, value: token}, {name: USE_TOKEN, value: 'true'}]", "").ok();
    assert!(harmless.stdout.contains("TOKEN_FILE") && harmless.stdout.contains("USE_TOKEN"));
}
