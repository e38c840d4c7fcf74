//! What the platform fixes for a team, and that no team gets past it.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use crate::properties::config;
use crate::support::*;
use crate::teams::team;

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

fn with(changes: &str, api: &str) -> String {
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

const REPOSITORIES: [&str; 9] = [
    "acme/api",
    "acme/api",
    "acme/own",
    "Acme/Api",
    "acme/web",
    "ACME/web",
    "acme/docs",
    "https://github.com/Acme/Docs.git",
    "acme/off",
];
const SETTINGS: [&str; 24] = [
    "{}",
    "{enabled: true}",
    "{enabled: false}",
    "{unset: [enabled]}",
    "{unset: [runners]}",
    "{unset: [runners.small]}",
    "{unset: [runners.shared.maxRunners]}",
    "{unset: [maxRunners]}",
    "{unset: [runsOn]}",
    "{runsOn: staging-x}",
    "{runsOn: << vars.prefix >>x-<< runner.key >>}",
    "{extends: [big]}",
    "{extends: [bare]}",
    "{extends: [forbidden]}",
    "{maxRunners: 9}",
    "{minRunners: 2}",
    "{vars: {cpu: 0}}",
    "{vars: {cpu: 3}}",
    "{pod: {resources: {limits: {cpu: 10}}}}",
    "{pod: {hostPID: true}}",
    "{namespace: ci-web}",
    "{containers: {runner: {env: {A: b}}}}",
    "{objects: {a: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}}",
    "{objects: {a: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: ci-web}}}}",
];

fn any_team_file() -> impl Strategy<Value = String> {
    let settings = || prop_oneof![Just("{}"), select(&SETTINGS[..])].prop_map(yaml);
    let runners = prop::collection::btree_map(
        select(&["a", "a", "b", "b", "small", "shared", "gpu", "docs"][..]),
        settings(),
        0..3,
    );
    let scope = (settings(), runners).prop_map(|(mut scope, runners)| {
        scope["runners"] = json!(runners);
        scope
    });
    prop::collection::btree_map(select(&REPOSITORIES[..]), scope, 1..3).prop_map(|file| json!(file).to_string())
}

/// Nothing if it is refused.
fn rendered(environment: &str, api: &str) -> Option<Vec<Value>> {
    let outcome = runner_fleet::render(with(&format!("{{environment: {environment}}}"), api).as_bytes());
    outcome.is_success.then(|| documents(&outcome.output))
}

fn assert_within_limits(sets: &[&Value]) {
    let sum = |each: &dyn Fn(&Value) -> u64| sets.iter().map(|set| each(&set["spec"])).sum::<u64>();
    let most = |spec: &Value| spec["maxRunners"].as_u64().unwrap();
    let cores =
        |holder: &Value| holder["resources"]["limits"]["cpu"].as_str().map(|cores| cores.parse::<u64>().unwrap());
    let cores = |spec: &Value| {
        let pod = &spec["template"]["spec"];
        cores(&pod["containers"][0]).filter(|cores| *cores > 0).unwrap().max(cores(pod).unwrap_or(0))
    };
    assert!(sum(&most) <= 12);
    assert!(sum(&|spec| spec["minRunners"].as_u64().unwrap_or(0)) <= 2);
    assert!(sum(&|spec| most(spec) * cores(spec)) <= 24);
}

#[test]
fn whatever_a_team_writes_is_refused_or_stays_within_its_terms() {
    let before = ["staging", "production"].map(|environment| rendered(environment, "{}").unwrap());
    let accepted = Cell::new(0);
    let test = |api: String| {
        let Some(staging) = rendered("staging", &api) else { return Ok(()) };
        let Some(production) = rendered("production", &api) else { return Ok(()) };
        accepted.set(accepted.get() + 1);
        for (before, after) in before.iter().zip([&staging, &production]) {
            let is_teams =
                |object: &&Value| object["metadata"]["namespace"] == "ci-api" || object["metadata"]["name"] == "ci-api";
            let (own, others): (Vec<_>, Vec<_>) = after.iter().partition(is_teams);
            assert!(others.into_iter().eq(before), "it changes what is not its own");
            assert!(!json!(own).to_string().contains("forbidden") && !json!(own).to_string().contains("hostPID"));
            assert_within_limits(&Vec::from_iter(own.into_iter().filter(|object| object["kind"] == SET)));
        }
        let scale_set =
            |set: &Value| [&set["spec"]["githubConfigUrl"], &set["spec"]["runnerScaleSetName"]].map(Value::clone);
        assert!(
            of_kind(&staging, SET).all(|one| of_kind(&production, SET).all(|other| scale_set(one) != scale_set(other)))
        );
        Ok(())
    };
    TestRunner::new(config(600)).run(&any_team_file(), test).unwrap();
    assert!(accepted.get() > 60, "only {} files were accepted", accepted.get());
}
