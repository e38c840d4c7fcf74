//! What the platform fixes for a team, and that no team gets past it.

use runner_fleet_support::*;

use super::files::team;

const FLEET: &str = r#"{
  createNamespaces: true,
  serviceAccounts: {team: {annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::<< vars.account >>:role/ci-<< runner.team >>"}}},
  defaults: {
    maxRunners: 2, runsOn: << vars.prefix >><< runner.key >>, vars: {cpu: 1, account: "1"},
    containerDefaults: {resources: {limits: {cpu: << vars.cpu >>}}},
    runners: {shared: {}, gpu: {enabled: false, extends: [forbidden]}},
  },
  profiles: {
    big: {vars: {cpu: 4}}, bare: {unset: [runners]}, forbidden: {labels: {forbidden: "yes"}},
    tenant: {namespace: ci-<< runner.team >>, serviceAccountName: team, podSecurity: baseline},
  },
  repositories: {acme/off: {enabled: false, labels: {forbidden: "yes"}}},
  teams: {
    api: {
      repositories: [acme/*], overrides: {extends: [tenant]}, limits: {maxRunners: 12, minRunners: 2, cpu: 24},
      allow: {profiles: [big, bare], settings: [runners, vars.cpu, pod.resources, pod.hostPID, containers.runner.env, objects]},
    },
    web: {repositories: [acme/web, acme/docs], defaults: {maxRunners: 3}, overrides: {extends: [tenant], vars: {account: "2"}}},
  },
  environment: production,
  environments: {staging: {defaults: {vars: {prefix: staging-}}}, production: {defaults: {vars: {prefix: ""}}}},
}"#;
const WEB: &str = "{acme/web: {runners: {build: {}}}, acme/docs: {runners: {docs: {}}}}";

fn stream(fleet: &Value, api: &str) -> String {
    [fleet.clone(), team("web", WEB), team("api", api)].map(|document| to_yaml(&document)).join("---\n")
}

pub fn with(changes: &str, api: &str) -> String {
    let mut fleet = fleet(FLEET);
    merge(&mut fleet["spec"], &yaml(changes));
    stream(&fleet, api)
}

fn in_namespace<'a>(objects: &'a [Value], kind: &'a str, namespace: &str) -> &'a Value {
    of_kind(objects, kind).find(|object| object["metadata"]["namespace"] == namespace).unwrap()
}

#[test]
fn a_team_gets_the_namespace_identity_and_level_that_the_fleet_fixes() {
    let objects = run(&["render", "-"], with("{}", "{acme/api: {runners: {shared: {maxRunners: 5}}}}")).objects();
    let place = |name| {
        let set = find(&objects, SET, name);
        json!([set["metadata"]["namespace"], set["spec"]["maxRunners"]])
    };
    assert_eq!(
        json!(["web-small", "web-shared", "web-build", "docs-shared", "api-shared"].map(place)),
        json!([["arc-runners", 2], ["arc-runners", 2], ["ci-web", 3], ["ci-web", 3], ["ci-api", 5]])
    );
    let identity = |namespace| &in_namespace(&objects, "ServiceAccount", namespace)["metadata"]["annotations"]["eks.amazonaws.com/role-arn"];
    assert_eq!([identity("ci-web"), identity("ci-api")], ["arn:aws:iam::2:role/ci-web", "arn:aws:iam::1:role/ci-api"]);
    let level = |name| &find(&objects, "Namespace", name)["metadata"]["labels"]["pod-security.kubernetes.io/enforce"];
    assert_eq!(json!([level("ci-web"), level("arc-runners")]), json!(["baseline", null]));
    run(&["explain", "-", "build"], with("{}", "{}")).ok().prints(&["teams.web.defaults", "teams.web.overrides"]);
}

#[test]
fn a_teams_defaults_list_runners_where_it_is_alone() {
    let changes = "{teams: {web: {defaults: {runners: {lint: {}}}}}}";
    let objects = run(&["render", "-"], with(changes, "{}")).objects();
    let linters =
        of_kind(&objects, SET).map(|set| text(&set["metadata"]["name"])).filter(|name| name.ends_with("lint"));
    assert_eq!(Vec::from_iter(linters), ["docs-lint"]);
    let changes = "{defaults: {runners: {shared: {enabled: false}}}, teams: {web: {defaults: {runners: {lint: {}}}}}}";
    run(&["render", "-"], with(changes, "{acme/docs: {runners: {a: {}}}}")).refused(&["two teams use `acme/docs`"]);
}

#[test]
fn an_account_that_comes_out_twice_in_a_namespace_is_an_error() {
    let changes = "{profiles: {tenant: {namespace: teams}}}";
    run(&["render", "-"], with(changes, "{acme/api: {}}")).refused(&["the account `team` is made twice in teams"]);
    let changes = "{serviceAccounts: {team: {roles: [<< runner.team >>]}}}";
    run(&["render", "-"], with(changes, "{}")).refused(&["there is no role `web`"]);
}

#[test]
fn a_team_is_warned_of_what_has_no_effect() {
    let check = |changes, api| run(&["check", "--strict", "-"], with(changes, api));
    let api = "{acme/api: {runners: {a: {maxRunners: 4}}}}";
    check("{}", api).ok();
    check("{teams: {api: {overrides: {maxRunners: 4}}}}", api).ok();
    check("{environments: {production: {teams: {api: {overrides: {maxRunners: 1}}}}}}", api).ok();
    check("{teams: {api: {overrides: {maxRunners: 1}}}}", api).refused(&["team-overridden", "runners.a.maxRunners"]);
    let stray = with("{}", "{}").replace("  name: api\n", "  name: api\n  namespace: api\n");
    run(&["check", "--strict", "-"], stray).refused(&["`metadata.namespace` does not reach"]);
}

#[test]
fn each_known_way_out_is_refused_with_its_cause() {
    for (api, expected) in [
        ("{acme/api: {vars: {cpu: 0}}}", "0 is none"),
        ("{acme/api: {pod: {resources: {limits: {cpu: 20}}}}}", "`cpu: 40`"),
        ("{acme/api: {minRunners: 2, runners: {a: {}}}}", "at idle the team's runners come to `minRunners: 4`"),
        ("{Acme/Docs: {runners: {a: {}}}}", "another team writes this repository as"),
        ("{acme/docs: {runners: {a: {}}}}", "two teams use `acme/docs`"),
        ("{acme/api: {}, Acme/Api: {}}", "twice"),
        ("{acme/web: {unset: [runners.small]}}", "would remove runners"),
        ("{acme/web: {extends: [bare]}}", "would remove runners"),
        ("{acme/api: {runners: {gpu: {enabled: true}}}}", "has switched off"),
        ("{acme/off: {runners: {a: {unset: [enabled]}}}}", "has switched off"),
        ("{acme/api: {runners: {a: {runsOn: staging-a}}}}", "the same in each environment"),
        ("{acme/api: {runners: null}}", "is the file cut off?"),
        ("{acme/api: {objects: {a: {apiVersion: v1, kind: Namespace, metadata: {name: ci-web}}}}}", "team-overreach"),
    ] {
        run(&["render", "-"], with("{}", api)).refused(&[expected]);
    }
    run(&["render", "-"], with("{}", "{acme/api: {runners: {a: {runsOn: << vars.prefix >>ci}}}}")).ok();
    let allowed = "{teams: {api: {allow: {settings: [enabled, runsOn]}}}}";
    run(&["render", "-"], with(allowed, "{acme/api: {runners: {gpu: {enabled: true, runsOn: gpu}}}}")).ok();
}

#[test]
fn check_finds_a_team_file_that_kustomize_would_not_be_given() {
    let folder = Folder::with(&[]);
    folder.copy_example("examples/company/fleet");
    folder.run(&["check", "--strict", "."]).ok();
    let component = "examples/company/fleet/kustomization.yaml";
    folder.write(component, folder.read(component).replace(", teams/web.yaml", ""));
    folder.run(&["check", "--strict", "."]).refused(&["unlisted-team", "teams/web.yaml"]);
}

#[test]
fn a_teams_runner_gets_no_identity_from_the_fleets_layer_for_a_repository() {
    run(&["render", "tests/faults/defaults/team-borrows"], "").refused(&[
        "team-allowance",
        "`namespace`",
        "`serviceAccountName`",
    ]);
    let mine = "{acme/infra: {runners: {mine: {}}}}";
    for (layer, field) in [
        ("labels: {cost: infra}", "labels.cost"),
        ("scaleSetLabels: [prod]", "scaleSetLabels"),
        ("containers: {runner: {image: 'example.com/deploy:1'}}", "containers.runner.image"),
        ("extends: [forbidden]", "labels.forbidden"),
        ("vars: {account: '9'}", "vars.account"),
        ("volumes: {key: {secret: {secretName: deploy}}}", "volumes.key"),
    ] {
        let named = format!("repositories: {{acme/infra: {{{layer}}}}}");
        for changes in [format!("{{{named}}}"), format!("{{environments: {{production: {{{named}}}}}}}")] {
            run(&["render", "-"], with(&changes, mine)).refused(&[&format!("`{field}"), "the team `api`"]);
        }
    }
    // The team's `overrides` replace the first, and the rest describes the repository.
    let harmless =
        "{repositories: {acme/infra: {namespace: infra, maxRunners: 1, proxy: {https: {url: 'http://proxy:1'}}}}}";
    let objects = run(&["render", "-"], with(harmless, mine)).objects();
    let set = find(&objects, SET, "infra-mine");
    assert_eq!(json!([set["metadata"]["namespace"], set["spec"]["maxRunners"]]), json!(["ci-api", 1]));
}

#[test]
fn an_environment_changes_a_teams_runners_where_it_can_only_mean_those() {
    let rendered = |environment: &str| {
        let changes = format!("{{environments: {{production: {environment}}}}}");
        run(&["render", "-"], with(&changes, "{Acme/Api: {maxRunners: 3, runners: {a: {maxRunners: 4}, b: {}}}}"))
            .objects()
    };
    let objects = rendered(
        "{repositories: {acme/docs: {labels: {a: b}}, acme/api: {maxRunners: 1, runners: {a: {extends: [big], labels: {c: d}}}}}}",
    );
    let of = |name, field| &find(&objects, SET, name)["spec"][field];
    assert_eq!(
        json!([of("api-a", "maxRunners"), of("api-b", "maxRunners"), of("api-a", "githubConfigUrl")]),
        json!([4, 1, "https://github.com/Acme/Api"])
    );
    let label = |name, key| &find(&objects, SET, name)["metadata"]["labels"][key];
    assert_eq!([label("docs-docs", "a"), label("api-a", "c")], ["b", "d"]);
    for removal in ["{unset: [repositories.Acme/Api.runners.a]}", "{repositories: {acme/api: {unset: [runners.a]}}}"] {
        let names =
            Vec::from_iter(of_kind(&rendered(removal), SET).map(|set| text(&set["metadata"]["name"]).to_owned()));
        assert!(names.contains(&"api-b".to_owned()) && !names.contains(&"api-a".to_owned()), "{removal}");
    }
}

#[test]
fn a_team_never_pairs_one_servers_url_with_anothers_secret() {
    let folder = Folder::with(&[]);
    let check = |terms: &str, repositories: &str| {
        let mut fleet = yaml(&read("tests/faults/defaults/team-other-server/fleet.yaml"));
        merge(&mut fleet["spec"], &yaml(terms));
        folder.write("fleet.yaml", to_yaml(&fleet));
        folder.write("web.yaml", to_yaml(&team("web", repositories)));
        folder.run(&["render", "."])
    };
    let (own, public) = (
        "{'https://ghes.corp.example/acme/web': {runners: {a: {}}}}",
        "{'https://github.com/acme/web': {runners: {a: {}}}}",
    );
    check("{}", own).ok().prints(&["githubConfigUrl: https://ghes.corp.example/acme/web"]);
    check("{}", public).refused(&["may not use the repository"]);
    // That is the fleet's repository, whatever its spelling.
    check("{repositories: {acme/web: {runners: {a: {}}}}}", own).refused(&["declared twice"]);
    let listed = "repositories: ['https://github.com/acme/web']";
    check(&format!("{{teams: {{web: {{{listed}}}}}}}"), public).refused(&["is for https://ghes.corp.example"]);
    check(&format!("{{teams: {{web: {{{listed}, defaults: {{githubConfigSecret: public}}}}}}}}"), public).ok();
    let free = "{teams: {web: {allow: {settings: [githubServerUrl, githubConfigSecret]}}}}";
    check(
        free,
        "{acme/web: {githubServerUrl: 'https://other.example', githubConfigSecret: ghes-token, runners: {a: {}}}}",
    )
    .refused(&["is for https://ghes"]);
    let profile = "{profiles: {public: {githubServerUrl: 'https://github.com', githubConfigSecret: public}}, teams: {web: {allow: {profiles: [public]}}}}";
    check(profile, "{acme/web: {extends: [public], runners: {a: {}}}}").ok();
    check(profile, &own.replace("runners", "extends: [public], runners")).refused(&["is for https://github.com"]);
}

#[test]
fn a_team_lowers_no_level_and_leaves_no_namespace_by_removing_something() {
    let terms = "{profiles: {loose: {unset: [podSecurity]}}, teams: {api: {overrides: {extends: []}, defaults: {extends: [tenant]},
        allow: {profiles: [loose], settings: [unset, podSecurity]}}}}";
    let render =
        |settings: &str| run(&["render", "-"], with(terms, &format!("{{acme/api: {{runners: {{a: {settings}}}}}}}")));
    for settings in
        ["{unset: [podSecurity]}", "{extends: [loose]}", "{unset: [namespace]}", "{unset: [serviceAccountName]}"]
    {
        render(settings).refused(&["may not remove"]);
    }
    render("{unset: [vars.cpu], vars: {}}").refused(&["no variable `cpu`"]);
    render("{podSecurity: privileged}").ok();
    let beside = "{defaults: {podSecurity: restricted}, profiles: {tenant: {namespace: arc-runners}}, serviceAccounts: {team: {annotations: {eks.amazonaws.com/role-arn: a}}}}";
    run(&["render", "-"], with(beside, "{}")).refused(&["team-overreach", "lowers the level of arc-runners"]);
}

#[test]
fn a_team_takes_no_jobs_from_anothers_runner() {
    let fleet = "{repositories: {acme/web: {runners: {small: {scaleSetLabels: [prod]}}}}, teams: {api: {allow: {settings: [runsOn, scaleSetLabels]}}}}";
    for settings in ["runsOn: PROD", "scaleSetLabels: [small]"] {
        run(&["render", "-"], with(fleet, &format!("{{acme/web: {{runners: {{a: {{{settings}}}}}}}}}")))
            .refused(&["team-overreach", "takes jobs"]);
    }
}
