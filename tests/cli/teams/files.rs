//! Team files.

use runner_fleet_support::*;

const FLEET: &str = "{
  defaults: {maxRunners: 2, vars: {cpu: 1}, containerDefaults: {resources: {limits: {cpu: << vars.cpu >>}}}},
  profiles: {big: {vars: {cpu: 8}}, root: {containerMode: dind}},
  overrides: {minRunners: 0},
  checks: {unused-profile: ignore},
  teams: {web: {repositories: [acme/web, acme/web-*], limits: {maxRunners: 10, cpu: 20},
    allow: {profiles: [big], settings: [containers.runner.env, vars.cpu]}}}}";

pub fn team(name: &str, repositories: &str) -> Value {
    json!({"apiVersion": "runnerfleet.dev/v1alpha1", "kind": "RunnerTeam", "metadata": {"name": name}, "spec": {"repositories": yaml(repositories)}})
}

fn folder(repositories: &str) -> Folder {
    Folder::with(&[("fleet.yaml", &to_yaml(&fleet(FLEET))), ("teams/web.yaml", &to_yaml(&team("web", repositories)))])
}

#[test]
fn a_teams_runners_lie_between_defaults_and_overrides_in_every_command() {
    let folder =
        folder("{Acme/Web: {runners: {build: {extends: [big], minRunners: 1, containers: {runner: {env: {A: b}}}}}}}");
    let objects = folder.run(&["render", "fleet.yaml", "teams"]).objects();
    let spec = &find(&objects, SET, "web-build")["spec"];
    assert_eq!(
        [&spec["githubConfigUrl"], &spec["minRunners"], &spec["maxRunners"]],
        [&json!("https://github.com/acme/web"), &json!(0), &json!(2)]
    );
    assert_eq!(folder.run(&["render", "."]).objects(), objects);
    let listed = yaml(&folder.run(&["list", "fleet.yaml", "teams", "--format", "json"]).ok().stdout);
    assert_eq!(
        json!([listed[0]["team"], listed[0]["fullScale"]["cpuLimit"], listed[1]["team"]]),
        json!(["web", 16, null])
    );
    let explained = folder.run(&["explain", "fleet.yaml", "teams", "build"]).ok();
    explained.prints(&[
        "teams.web.repositories.Acme/Web.runners.build (teams/web.yaml:",
        "with vars.cpu from profiles.big (fleet.yaml:",
    ]);
    folder.write("old.yaml", to_yaml(&fleet("")));
    folder.run(&["plan", "old.yaml", "fleet.yaml", "teams"]).ok().prints(&["web-build: create (team web)"]);
    let items = [team("web", "{acme/web-docs: {runners: {docs: {}}}}")];
    let answer = run(&[], resource_list(&fleet(FLEET), &items)).ok().prints(&["name: web-docs-docs"]);
    assert!(!answer.stdout.contains("RunnerTeam"));
}

#[test]
fn no_route_leads_past_the_allowance() {
    for (repositories, expected) in [
        ("{acme/api: {runners: {a: {}}}}", "it may use `acme/web` or `acme/web-*`"),
        ("{'https://evil.example.com/acme/web': {runners: {a: {}}}}", "may not use the repository"),
        ("{acme/web-a: {extends: [root], runners: {a: {}}}}", "may not extend `root`"),
        ("{acme/web: {runners: {a: {extends: [big, root]}}}}", "it may use `big`"),
        ("{acme/web: {runners: {a: {namespace: kube-system}}}}", "may not set `namespace`"),
        ("{acme/web: {runners: {a: {vars: {other: 1}}}}}", "may not set `vars.other`"),
        (
            "{acme/web: {runners: {a: {containers: [{name: runner, image: x}]}}}}",
            "may not set `containers.runner.image`",
        ),
        ("{acme/web: {runners: {a: {containers: {extra: {}}}}}}", "may not set `containers.extra`"),
        ("{acme/web: {runners: {a: {unset: [containers.runner]}}}}", "may not unset `containers.runner`"),
        ("{acme/web: {unset: [runners.small], runners: {a: {}}}}", "may not unset `runners.small`"),
        ("{ACME/WEB: {enabled: false, runners: {a: {}}}}", "runners that are not the team's"),
        ("{ACME/WEB: {runners: {small: {maxRunners: 0}}}}", "declared twice"),
        ("{acme/WEB: {runners: {a: {runsOn: SMALL}}}}", "runs-on-clash"),
        ("{acme/web: {runners: {a: {maxRunners: 6}, b: {maxRunners: 5}}}}", "`maxRunners: 11`"),
        ("{acme/web: {runners: {a: {vars: {cpu: 11}}}}}", "`cpu: 22`"),
        ("{acme/web: {runners: {a: {unset: [maxRunners]}}}}", "has no maximum"),
    ] {
        folder(repositories).run(&["render", "."]).refused(&[expected, "teams/web.yaml:"]);
    }
}

#[test]
fn runners_that_defaults_list_belong_to_whoever_brought_the_repository() {
    let check = |repositories: &str| {
        let folder = folder(repositories);
        folder.write(
            "fleet.yaml",
            to_yaml(&fleet(&FLEET.replace("maxRunners: 2,", "maxRunners: 6, runners: {shared: {}},"))),
        );
        folder.run(&["check", "."])
    };
    check("{acme/web-a: {runners: {shared: {maxRunners: 1}}}}").ok();
    check("{acme/web-a: {}, acme/web-b: {}}").refused(&["`maxRunners: 12`"]);
    check("{acme/web: {runners: {shared: {enabled: false}}}}").refused(&["declared twice"]);
}

#[test]
fn a_forgotten_doubled_or_stuffed_file_is_an_error() {
    let folder = folder("{}");
    folder.run(&["render", "."]).ok();
    folder.run(&["render", "fleet.yaml"]).refused(&["the team `web` has no file"]);
    folder.run(&["render", "teams"]).refused(&["no fleet here has a team `web`"]);
    run(&[], resource_list(&fleet(FLEET), &[])).exits(1).says(&["has no file"]);
    let file = to_yaml(&team("web", "{}"));
    for (name, text, expected) in [
        ("teams/again.yaml", file.clone(), "has two files"),
        ("teams/again.yaml", to_yaml(&team("wbe", "{}")), "did you mean `web`"),
        ("teams/web.yaml", format!("{file}---\n{}", to_yaml(&fleet(""))), "another document"),
        ("teams/web.yaml", format!("{file}---\napiVersion: v1\nkind: Pod\n"), "another document"),
        ("teams/web.yaml", file[..file.find("spec:").unwrap()].to_owned(), "`spec.repositories` is required"),
    ] {
        folder.write(name, text);
        folder.run(&["render", "."]).refused(&[expected]);
    }
}

#[test]
fn a_team_file_with_no_kind_or_a_misspelt_one_is_not_taken_for_a_fleet() {
    for kind in [Value::Null, json!("Team"), json!("RunnerTeams")] {
        let (folder, mut file) = (folder("{}"), team("web", "{acme/web-a: {runners: {a: {}}}}"));
        file["kind"] = kind;
        folder.write("teams/web.yaml", to_yaml(&file));
        let refused = folder.run(&["render", "."]).refused(&["RunnerTeam`", "1 error"]);
        assert!(!refused.stderr.contains("RunnerFleet"), "{}", refused.stderr);
    }
}

#[test]
fn the_company_example_has_over_a_hundred_sets() {
    let sets = |name| of_kind(&run(&["render", "examples/company/fleet", "--env", name], "").objects(), SET).count();
    assert!(["staging", "production-us", "production-eu"].map(sets).iter().sum::<usize>() > 100);
    run(&["list", "examples/company/fleet", "--env", "production-eu"], "").ok().prints(&["GPUS", "TEAM", "eu-train"]);
}
