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
