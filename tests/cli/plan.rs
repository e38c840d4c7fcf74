//! `plan`.

use runner_fleet_support::*;

fn plan(old: &str, new: &str) -> Run {
    let folder = Folder::with(&[
        ("old.yaml", &to_yaml(&fleet(old))),
        ("new.yaml", &to_yaml(&fleet(new))),
        ("rendered.yaml", &render(old).ok().stdout),
    ]);
    let from_fleet = folder.run(&["plan", "old.yaml", "new.yaml"]);
    assert_eq!(folder.run(&["plan", "rendered.yaml", "new.yaml"]).stdout, from_fleet.stdout);
    from_fleet
}

const IN_GROUP: &str = "{organizations: {acme: {runnerGroup: one, runners: {a: {}}}}}";

#[test]
fn it_says_what_arc_will_do() {
    assert_eq!(plan("", "").ok().stdout, "Sets: 1 unchanged.\n");
    for (old, new, expected) in [
        ("", "{defaults: {maxRunners: 3}}", "web-small: restart listener"),
        ("", "{defaults: {containerMode: dind}}", "web-small: roll runners"),
        ("", "{lifecycle: {syncWave: 1}}", "web-small: update metadata"),
        ("", "{defaults: {runners: {big: {}}}}", "web-big: create"),
        ("", "{defaults: {enabled: false}}", "web-small: delete"),
        ("", "{defaults: {runsOn: tiny}}", "`runs-on: tiny` in place of `small`"),
        ("", "{defaults: {name: other, runsOn: other}}", "1 delete, 1 create"),
        ("{arcVersion: 0.14.1}", "", "web-small: roll runners"),
        ("{arcVersion: 0.13.0}", "{arcVersion: 0.13.1}", "old listener is left behind"),
        (IN_GROUP, &IN_GROUP.replace("one", "Default"), "old listener is left behind"),
        (
            "{controller: {install: true}}",
            "{controller: {install: true, selector: {a: b}}}",
            "a selector cannot change",
        ),
    ] {
        plan(old, new).ok().prints(&[expected]);
    }
}

#[test]
fn it_knows_what_0_15_does_otherwise() {
    let on_15 = |spec: &str| spec.replacen('{', "{arcVersion: 0.15.1, ", 1);
    for (old, new, expected) in [
        ("{}", "{defaults: {runsOn: tiny}}", "web-small: update\n"),
        ("{}", "{defaults: {listenerConfig: {scaler: {qps: 9}}}}", "web-small: restart listener"),
        ("{}", "{defaults: {containerMode: dind}}", "Idle runners are replaced"),
        (IN_GROUP, &IN_GROUP.replace("one", "two"), "acme-a: restart listener"),
    ] {
        assert!(!plan(&on_15(old), &on_15(new)).ok().prints(&[expected]).stdout.contains("left behind"));
    }
    plan("", &on_15("{}")).ok().prints(&["delete and re-create", "while the old controller still runs"]);
}

#[test]
fn it_shows_values_capacity_and_rights() {
    let limited = |most: u32| {
        format!("{{defaults: {{minRunners: 1, maxRunners: {most}, containerDefaults: {{resources: {{limits: {{cpu: 2, memory: 1Gi}}}}}},
        containers: {{runner: {{env: {{A: '{most}'}}, resources: {{limits: {{nvidia.com/gpu: 1}}}}}}}}}}}}")
    };
    let text = plan(&limited(2), &limited(4)).ok().prints(&[
        "spec.maxRunners: 2 -> 4",
        "spec.template.spec.containers.runner.env.A.value: \"2\" -> \"4\"",
        "At full scale: pods 2 -> 4, cpu 4 -> 8, memory 2Gi -> 4Gi, gpus 2 -> 4.",
    ]);
    assert!(!text.stdout.contains("At idle") && !text.stdout.contains("WIDENS"));
    let role = |verbs| {
        format!(
            "{{roles: {{r: {{rules: [{{apiGroups: [''], resources: [pods], verbs: {verbs}}}]}}}},
        serviceAccounts: {{a: {{roles: [r]}}}}, defaults: {{serviceAccountName: a}}}}"
        )
    };
    for (old, new, expected) in [
        ("", "{defaults: {containerMode: dind}}", "the container `dind` has `privileged`"),
        ("", "{defaults: {volumes: {v: {hostPath: {path: /}}}}}", "mounts the node's `/`"),
        ("", &role("[get]"), "runs as the account `a`"),
        (&role("[get]"), &role("[get, delete]"), "may delete `pods`"),
        (
            "{defaults: {containerMode: kubernetes}}",
            "{defaults: {containerMode: kubernetes, job: {pod: {hostPID: true}}}}",
            "has `hostPID`",
        ),
    ] {
        plan(old, new).ok().prints(&[&format!("WIDENS RIGHTS: {expected}")]);
    }
    assert!(!plan(&role("[get, delete]"), &role("[get]")).ok().prints(&["1 update"]).stdout.contains("WIDENS"));
}

#[test]
fn a_rename_widens_no_right_and_a_new_namespace_needs_a_secret() {
    let named =
        |name: &str, mode: &str| format!("{{defaults: {{containerMode: {mode}, name: {name}, runsOn: {name}}}}}");
    assert!(!plan(&named("a", "dind"), &named("b", "dind")).ok().prints(&["1 create"]).stdout.contains("WIDENS"));
    plan(&named("a", "none"), &named("b", "dind")).ok().prints(&["WIDENS"]);
    plan("", "{defaults: {namespace: other}}").exits(1).prints(&["It needs Secret other/github-app"]);
}

fn plan_with(old: &Value, new: &Value, flags: &[&str]) -> Run {
    Folder::with(&[("old.yaml", &to_yaml(old)), ("new.yaml", &to_yaml(new))])
        .run(&[&["plan", "old.yaml", "new.yaml"], flags].concat())
}

#[test]
fn fail_on_fails_for_just_what_it_names() {
    let old = fleet("{defaults: {runners: {big: {}}, containerMode: dind, dind: {mtu: 1400}}}");
    for (change, danger) in [
        ("{defaults: {runners: {big: {enabled: false}}}}", "delete"),
        ("{arcVersion: 0.13.1}", "recreate"),
        ("{defaults: {pod: {hostNetwork: true}}}", "rights"),
        ("{defaults: {dind: {mtu: 1300}}}", "none"),
    ] {
        let mut new = old.clone();
        merge(&mut new["spec"], &yaml(change));
        for named in ["delete", "recreate", "rights"] {
            plan_with(&old, &new, &["--fail-on", named]).exits((named == danger).into());
        }
    }
}

#[test]
fn markdown_puts_danger_first_and_a_shared_change_on_one_line() {
    let many = |value: &str, secret: &str| {
        let mut fleet = fleet("{checks: {inline-secret: ignore}}");
        fleet["spec"]["secrets"] = json!({"github-app": {"stringData": {"github_token": secret}}});
        fleet["spec"]["defaults"]["runners"] = (0..100).map(|at| (format!("r{at}"), json!({}))).collect();
        fleet["spec"]["defaults"]["containers"] = json!({"runner": {"env": {"A": value, "PASSWORD": secret}}});
        fleet
    };
    let (old, mut new) = (many("a", "hunter2"), many("`` </details>\n# @all", "hunter3"));
    new["spec"]["repositories"]["acme/web"]["runners"] = json!({});
    let markdown = plan_with(&old, &new, &["--format", "markdown"]).ok().stdout;
    let lines: Vec<_> = markdown.lines().filter(|line| line.contains("env.A")).collect();
    let expected = "- **roll runners**: `spec.template.spec.containers.runner.env.A.value`: `a` → ``` \"`` </details>\\n# @all\" ``` (100 sets)";
    assert_eq!(lines, [expected]);
    assert!(
        markdown.find("web-small").unwrap() < markdown.find("### Changes").unwrap() && markdown.contains("<details>")
    );
    for format in ["text", "markdown", "json"] {
        assert!(
            !plan_with(&old, &new, &["--format", format]).ok().prints(&["data.github_token"]).stdout.contains("hunter")
        );
    }
    let json = yaml(&plan_with(&old, &new, &["--format", "json"]).stdout);
    assert_eq!(named(&json[0]["changes"], "web-small")["action"], "delete");
}

#[test]
fn a_namespace_that_is_dropped_under_its_sets_is_called_out() {
    plan("{createNamespaces: true}", "")
        .ok()
        .prints(&["Namespace arc-runners: no longer rendered", "kills running jobs"]);
}

#[test]
fn an_upgrade_that_deletes_the_sets_needs_a_second_apply() {
    for (old, new) in [("0.13.1", "0.14.2"), ("0.10.0", "0.10.1")] {
        plan(&format!("{{arcVersion: {old}}}"), &format!("{{arcVersion: {new}}}"))
            .ok()
            .prints(&["delete and re-create", "second apply"]);
    }
}

#[test]
fn an_upgrade_keeps_the_sets_under_a_controller_that_may_not_delete_them() {
    let on = |version: &str| format!("{{arcVersion: {version}, controller: {{install: true}}}}");
    for (old, new) in [("0.13.1", "0.14.2"), ("0.14.2", "0.13.1"), ("0.14.2", "0.15.1")] {
        let said = plan(&on(old), &on(new))
            .ok()
            .prints(&["web-small: roll runners", "keep serving", "a commit of its own"])
            .stdout;
        assert_eq!(said.contains("retires the old ephemeral sets"), new == "0.15.1");
    }
    plan(&on("0.15.1"), &on("0.14.2")).ok().prints(&["delete and re-create", "Service stops"]);
    let wide = render(&on("0.13.1"))
        .stdout
        .replace("  - create\n  - get\n  - list\n  - patch", "  - create\n  - delete\n  - patch");
    let folder = Folder::with(&[("old.yaml", &wide), ("new.yaml", &to_yaml(&fleet(&on("0.14.2"))))]);
    folder.run(&["plan", "old.yaml", "new.yaml"]).ok().prints(&["delete and re-create", "a commit of its own"]);
}

#[test]
fn it_fails_with_the_safe_steps_where_a_scale_set_would_be_lost() {
    for (old, new, cause) in [
        ("", "{defaults: {name: renamed}}", "removes it from GitHub for both"),
        ("", "{defaults: {namespace: moved}}", "removes it from GitHub for both"),
        (
            "",
            "{defaults: {runners: {small: {runsOn: tiny}, other: {runsOn: SMALL}}}}",
            "removes it from GitHub for both",
        ),
        ("", "{defaults: {githubServerUrl: 'https://ghe.example.com'}}", "keep the id"),
        ("", "{defaults: {scaleSetLabels: [a]}}", "only when a scale set is first made"),
        (IN_GROUP, &IN_GROUP.replace("runnerGroup: one, ", ""), "runnerGroup: Default"),
    ] {
        plan(old, new).exits(1).prints(&["UNSAFE", cause, "Safe steps"]);
    }
}

#[test]
fn what_cannot_be_read_is_never_nothing() {
    let old = render("").ok().stdout;
    let utf16 = |mark: &str| format!("{mark}{old}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let mut set = set("");
    set.as_object_mut().unwrap().retain(|field, _| field != "kind" && field != "apiVersion");
    let list = json!({"apiVersion": "actions.github.com/v1alpha1", "kind": "AutoscalingRunnerSetList", "items": [set]});
    let plan_from = |bytes: Vec<u8>| {
        let folder = Folder::with(&[("new.yaml", &to_yaml(&fleet("{defaults: {name: renamed}}")))]);
        folder.write("linked/old.yaml", bytes);
        std::fs::create_dir(folder.path().join("old")).unwrap();
        std::os::unix::fs::symlink("../linked", folder.path().join("old/link")).unwrap();
        folder.run(&["plan", "old", "new.yaml"])
    };
    for readable in [
        utf16("\u{feff}"),
        list.to_string().into_bytes(),
        format!("{old}---\napiVersion: v1\nkind: Other\na: !Ref a\na: again\n").into_bytes(),
    ] {
        plan_from(readable).exits(1).prints(&["UNSAFE"]);
    }
    for (unreadable, cause) in [
        (utf16(""), "NUL bytes"),
        (b"\x00GITCRYPT\x00\xff".to_vec(), "is not UTF-8"),
        (format!("{old}\t:").into_bytes(), "syntax"),
        (old[..old.rfind("\nspec:").unwrap()].into(), "cut off"),
        (format!("{old}{}", old.replace("github-app", "other")).into_bytes(), "twice"),
        (b"maxRunners: 1".to_vec(), "not Helm values"),
    ] {
        plan_from(unreadable).refused(&[cause]);
    }
    run(&["plan", "-", "examples/minimal"], "").ok().prints(&["create"]).says(&["standard input is empty"]);
}

#[test]
fn a_lost_restriction_widens_rights_and_a_new_one_does_not() {
    let runner = |context: &str| format!("{{containers: {{runner: {{securityContext: {context}}}}}}}");
    for (hardened, loss) in [
        (runner("{runAsNonRoot: true}"), "the container `runner` loses `runAsNonRoot`"),
        (runner("{readOnlyRootFilesystem: true}"), "loses `readOnlyRootFilesystem`"),
        (runner("{allowPrivilegeEscalation: false}"), "loses `allowPrivilegeEscalation: false`"),
        (runner("{capabilities: {drop: [ALL]}}"), "loses `drop: [ALL]`"),
        ("{pod: {securityContext: {seccompProfile: {type: RuntimeDefault}}}}".to_owned(), "loses `seccompProfile`"),
        ("{pod: {runtimeClassName: gvisor}}".to_owned(), "loses `runtimeClassName: gvisor`"),
        ("{pod: {hostUsers: false}}".to_owned(), "loses `hostUsers: false`"),
        ("{listener: {pod: {securityContext: {runAsNonRoot: true}}}}".to_owned(), "`listener` loses `runAsNonRoot`"),
    ] {
        let hardened = format!("{{checks: {{unverified-user: ignore, runner-home: ignore}}, defaults: {hardened}}}");
        plan(&hardened, "").ok().prints(&["WIDENS RIGHTS", loss]);
        assert!(!plan("", &hardened).ok().stdout.contains("WIDENS"), "{hardened}");
    }
    let defaults = |settings: &str| format!("{{checks: {{unverified-user: ignore}}, defaults: {settings}}}");
    plan("", &defaults(&runner("{seccompProfile: {type: Unconfined}}"))).prints(&["has `seccompProfile: Unconfined`"]);
    for (old, new) in [
        (runner("{capabilities: {drop: [NET_RAW]}}"), runner("{capabilities: {drop: [ALL]}}")),
        (runner("{runAsNonRoot: true}"), "{pod: {securityContext: {runAsNonRoot: true}}}".to_owned()),
        (runner("{runAsNonRoot: true}"), "{enabled: false}".to_owned()),
        ("{containers: {extra: {image: i, securityContext: {runAsNonRoot: true}}}}".to_owned(), "{}".to_owned()),
    ] {
        assert!(!plan(&defaults(&old), &defaults(&new)).ok().stdout.contains("WIDENS"), "{old} to {new}");
    }
}
