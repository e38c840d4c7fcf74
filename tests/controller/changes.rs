//! Each row of the manual's "What rolls", and what `plan` says of it.

use runner_fleet_support::api::*;
use runner_fleet_support::cluster::secret;
use runner_fleet_support::world::*;
use runner_fleet_support::*;

const ROLL: &str = "roll runners";
const RESTART: &str = "restart listener";
const NOTHING: &str = "";

/// Makes each change on top of the last, with a job that started before them all and one that starts before each.
pub fn observe(world: &World, changes: &[(&str, &str)]) {
    let mut fleet = world.fleet(
        "{organizations: {acme: {name: web-small, runners: {small: {}}}}, repositories: {acme/web: {enabled: false}}}",
    );
    world.install(&fleet);
    world.apply(&[secret("arc-runners", "other")]);
    world.shell("openssl req -x509 -newkey rsa:2048 -nodes -keyout key -subj /CN=ca -out ca").ok();
    world.kubectl("create configmap ca -n arc-runners --from-file=ca").ok();
    let first = world.start_job("web-small");
    let uids = |objects: Vec<Value>| objects.iter().map(|object| uid(object).to_owned()).collect::<Vec<_>>();
    let state = || (uids(world.idle_runners("web-small")), uids(world.children("autoscalinglisteners", "web-small")));
    for (change, expected) in changes {
        let job = world.start_job("web-small");
        let (runners, listeners) = state();
        world.folder.write("old.yaml", to_yaml(&fleet));
        merge(&mut fleet["spec"], &yaml(&change.replace("GITHUB", &world.github.url)));
        world.install(&fleet);
        let plan = world.folder.run(&["plan", "old.yaml", "fleet.yaml"]).ok().stdout;
        let said = plan.lines().find_map(|line| line.strip_prefix("arc-runners/web-small: ")).unwrap_or(NOTHING);
        let (new_runners, new_listeners) = state();
        let happened = match (runners.iter().any(|runner| !new_runners.contains(runner)), listeners != new_listeners) {
            (true, _) => ROLL,
            (_, true) => RESTART,
            _ => NOTHING,
        };
        assert_eq!([said, happened], [*expected; 2], "{change}");
        assert_eq!(new_listeners.len() > 1, plan.contains("old listener is left behind"), "{change}");
        if new_listeners.len() > 1 {
            world.tool("doctor fleet.yaml --fix").says(&["fixed: deleted AutoscalingListener"]);
        }
        assert!(world.is_running(&first), "{change}");
        world.finish(job);
        world.settle();
    }
    world.finish(first);
    world.assert_never_denied();
}

#[test]
fn what_arc_rolls_by_itself() {
    observe(
        &World::start("0.14.2"),
        &[
            ("{defaults: {containers: {runner: {env: {A: b}}}, containerMode: dind}}", ROLL),
            ("{defaults: {dind: {mtu: 1400}}}", ROLL),
            ("{defaults: {containerMode: kubernetes}}", ROLL),
            ("{defaults: {job: {pod: {priorityClassName: low}}}}", ROLL),
            ("{defaults: {githubConfigSecret: other}}", ROLL),
            ("{defaults: {runnerGroup: other}}", ROLL),
            ("{defaults: {runsOn: other}}", ROLL),
            ("{defaults: {proxy: {https: {url: 'GITHUB'}, noProxy: [.svc]}}}", ROLL),
            ("{defaults: {githubServerTLS: {certificateFrom: {configMapKeyRef: {name: ca, key: ca}}}}}", ROLL),
        ],
    );
}

#[test]
fn what_the_stamp_rolls_and_what_rolls_nothing() {
    observe(
        &World::start("0.14.1"),
        &[
            ("{arcVersion: 0.14.2}", ROLL),
            ("{controller: {image: mirror.example.com/arc}}", ROLL),
            ("{defaults: {resourceMeta: {autoscalingRunnerSet: {labels: {a: b}}}}}", ROLL),
            ("{defaults: {resourceMeta: {ephemeralRunner: {labels: {c: d}}}}}", ROLL),
            ("{defaults: {maxRunners: 9}}", RESTART),
            ("{defaults: {minRunners: 2}}", RESTART),
            ("{defaults: {listener: {pod: {annotations: {a: b}}}}}", RESTART),
            ("{defaults: {listenerMetrics: {gauges: {gha_idle_runners: {labels: [name]}}}}}", RESTART),
            ("{organizations: {other: {runners: {other: {}}}}}", NOTHING),
            ("{serviceAccounts: {ci-runner: {clusterRoles: [view]}}}", ROLL),
            ("{serviceAccounts: {ci-runner: {clusterRoles: [view, 'system:discovery']}}}", NOTHING),
        ],
    );
}

/// No vault can be reached, so this ends with the new ephemeral set.
#[test]
fn a_vault_rolls_runners_too() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    let (job, before) = (world.start_job("web-small"), world.children("ephemeralrunnersets", "web-small"));
    let vault = format!(
        "{{url: '{}', tenantId: t, clientId: c, certificatePath: /absent}}",
        world.github.url.replace("http", "https")
    );
    world.apply_fleet(
        "fleet.yaml",
        &world.fleet(&format!("{{checks: {{unmounted-file: warn}}, defaults: {{keyVault: {{type: azure_key_vault, azureKeyVault: {vault}}}}}}}")),
    );
    world.until("the runners roll", || {
        world.children("ephemeralrunnersets", "web-small").iter().all(|own| uid(own) != uid(&before[0]))
    });
    world.finish(job);
}

#[test]
fn what_plan_calls_unsafe_does_lose_a_scale_set() {
    let world = World::start("0.14.2");
    world.install(&world.fleet(""));
    world.folder.write("old.yaml", world.folder.read("fleet.yaml"));
    world.install(&world.fleet("{defaults: {name: renamed}}"));
    world.folder.run(&["plan", "old.yaml", "fleet.yaml"]).exits(1).prints(&["UNSAFE"]);
    world.kubectl(&format!("delete {THE_SET}")).ok();
    assert!(world.github.state().scale_sets.is_empty());
}
