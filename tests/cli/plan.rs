//! `plan`.

use crate::support::*;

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
        ("", "{defaults: {scaleSetLabels: [a]}}", "only when a scale set is first made"),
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
        plan(old, new).ok().says(&[expected]);
    }
}

#[test]
fn an_upgrade_that_deletes_the_sets_needs_a_second_apply() {
    for (old, new) in [("0.13.1", "0.14.2"), ("0.10.0", "0.10.1")] {
        plan(&format!("{{arcVersion: {old}}}"), &format!("{{arcVersion: {new}}}"))
            .ok()
            .says(&["delete and re-create", "second apply"]);
    }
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
        (IN_GROUP, &IN_GROUP.replace("runnerGroup: one, ", ""), "runnerGroup: Default"),
    ] {
        plan(old, new).exits(1).says(&["UNSAFE", cause, "Safe steps"]);
    }
}

#[test]
fn what_cannot_be_read_is_never_nothing() {
    let old = render("").ok().stdout;
    let utf16 = |mark: &str| format!("{mark}{old}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let mut set = set("");
    set.as_object_mut().unwrap().retain(|field, _| field != "kind" && field != "apiVersion");
    let list = json!({"apiVersion": "actions.github.com/v1alpha1", "kind": "AutoscalingRunnerSetList", "items": [set]});
    for (bytes, expected) in [
        (utf16("\u{feff}"), "UNSAFE"),
        (list.to_string().into_bytes(), "UNSAFE"),
        (format!("{old}---\napiVersion: v1\nkind: Other\na: !Ref a\na: again\n").into_bytes(), "UNSAFE"),
        (utf16(""), "NUL bytes"),
        (b"\x00GITCRYPT\x00\xff".to_vec(), "is not UTF-8"),
        (format!("{old}\t:").into_bytes(), "syntax"),
        (old[..old.rfind("\nspec:").unwrap()].into(), "cut off"),
        (format!("{old}{}", old.replace("github-app", "other")).into_bytes(), "twice"),
        (b"maxRunners: 1".to_vec(), "not Helm values"),
    ] {
        let folder = Folder::with(&[("new.yaml", &to_yaml(&fleet("{defaults: {name: renamed}}")))]);
        folder.write("linked/old.yaml", bytes);
        std::fs::create_dir(folder.path().join("old")).unwrap();
        std::os::unix::fs::symlink("../linked", folder.path().join("old/link")).unwrap();
        folder.run(&["plan", "old", "new.yaml"]).exits(1).says(&[expected]);
    }
    run(&["plan", "-", "examples/minimal"], "").ok().says(&["standard input is empty", "create"]);
}
