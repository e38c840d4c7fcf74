//! `import` of legacy ARC.

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use runner_fleet_support::*;

use crate::properties::seeded;

fn object(kind: &str, name: &str, spec: &str) -> String {
    format!(
        "---\n{{apiVersion: actions.summerwind.dev/v1alpha1, kind: {kind}, metadata: {{name: {name}, namespace: ci}}, spec: {spec}}}\n"
    )
}

fn deployment(name: &str, fields: &str) -> String {
    object("RunnerDeployment", name, &format!("{{template: {{spec: {{organization: acme, {fields}}}}}}}"))
}

fn import(objects: &str) -> Run {
    run(&["import", "--arc-version", "0.15.1", "--set", "githubConfigSecret=controller-manager", "-"], objects)
}

/// The set `build` of a fleet that passes `check --strict`.
fn imported_set(objects: &str) -> Value {
    let fleet = import(objects).ok().stdout;
    run(&["check", "--strict", "-"], &fleet).ok();
    find(&run(&["render", "-"], fleet).objects(), SET, "build")["spec"].clone()
}

fn container<'a>(set: &'a Value, name: &str) -> &'a Value {
    let pod = &set["template"]["spec"];
    items(&pod["containers"]).iter().chain(items(&pod["initContainers"])).find(|own| own["name"] == name).unwrap()
}

#[test]
fn workflows_keep_their_runs_on() {
    let objects = deployment("build", "labels: [Linux, large], group: Builders")
        + &deployment("arm", "labels: [large], nodeSelector: {kubernetes.io/arch: arm64}");
    let jobs =
        "jobs: {a: {runs-on: [self-hosted, linux, X64, large]}, b: {runs-on: [self-hosted, ARM64], container: a},
        c: {runs-on: self-hosted}, d: {runs-on: {group: Builders, labels: large}}}";
    let imported = import(&objects).ok().says(&["imported 2 legacy runners", "side by side", "ci/controller-manager"]);
    let folder = Folder::with(&[("fleet.yaml", &imported.stdout), ("workflows/ci.yml", jobs)]);
    folder.run(&["check", "--strict", "fleet.yaml", "--workflows", "workflows"]).ok().says(&["judged 4 jobs"]);
    assert_eq!(imported_set(&objects)["runnerScaleSetLabels"], json!(["self-hosted", "linux", "x64", "large"]));
    run(&["import", "--arc-version", "0.13.1", "--set", "githubConfigSecret=a", "-"], objects)
        .ok()
        .says(&["workflows must say `runs-on: build`"]);
}

#[test]
fn docker_settings_become_modes_and_no_image_passes_unremarked() {
    for (fields, mode, remark) in [
        ("", "containerMode: dind\n", "GitHub's takes its place"),
        (
            "dockerEnabled: false, image: 'example.com/own:1'",
            "image: example.com/own:1",
            "will not start if it is built on",
        ),
        ("dockerEnabled: false, dockerdWithinRunnerContainer: true", "containerMode: dind\n", "daemon moves"),
        (
            "dockerdWithinRunnerContainer: true, image: summerwind/actions-runner-dind-rootless",
            "dind-rootless",
            "GitHub's takes",
        ),
        (
            "containerMode: kubernetes, workVolumeClaimTemplate: {storageClassName: fast}",
            "containerMode: kubernetes",
            "GitHub's takes",
        ),
    ] {
        let imported = import(&deployment("build", fields)).ok().says(&[remark]);
        assert!(imported.stdout.contains(mode) && !imported.stdout.contains("summerwind"), "{}", imported.stdout);
        run(&["check", "--strict", "-"], imported.stdout).ok();
    }
    let set = imported_set(&deployment(
        "build",
        "dockerdWithinRunnerContainer: true, resources: {limits: {cpu: 3, memory: 4Gi}}",
    ));
    for name in ["runner", "dind"] {
        assert_eq!(
            container(&set, name)["resources"],
            yaml("{limits: {cpu: '3', memory: 4Gi}, requests: {cpu: 1500m, memory: 2048Mi}}")
        );
    }
}

#[test]
fn a_pod_is_fitted_to_githubs_image() {
    let objects = deployment(
        "build",
        "dockerMTU: 1400, dockerEnv: [{name: D, value: d}], serviceAccountName: deployer,
        env: [{name: IGNORED, value: a}], resources: {requests: {cpu: 1}},
        containers: [{name: runner, env: [{name: CACHE, value: /runner/cache}, {name: DISABLE_RUNNER_UPDATE, value: 'true'},
          {name: DOCKER_HOST, value: 'tcp://localhost:2376'}, {name: DOCKER_INSECURE_REGISTRY, value: 'a:5000'}, {name: NPM_TOKEN, value: hunter2x}]},
          {name: docker, args: [--debug]}],
        volumeMounts: [{name: cache, mountPath: /runner/cache}, {name: runner, mountPath: /runner}],
        volumes: [{name: cache, emptyDir: {}}, {name: runner, emptyDir: {}}], sidecarContainers: [{name: db, image: 'db:1'}]",
    );
    let named_ones = [
        "ignored `env`",
        "`DISABLE_RUNNER_UPDATE` is left",
        "`DOCKER_HOST` is left",
        "the volume `runner`",
        "`NPM_TOKEN` holds",
    ];
    assert!(!import(&objects).says(&named_ones).stdout.contains("hunter2x"));
    let set = imported_set(&objects);
    let (runner, daemon) = (container(&set, "runner"), container(&set, "dind"));
    assert_eq!(named(&runner["env"], "CACHE")["value"], "/home/runner/cache");
    assert_eq!(named(&runner["env"], "DOCKER_HOST")["value"], "unix:///var/run/docker.sock");
    assert_eq!(named(&runner["volumeMounts"], "cache")["mountPath"], "/home/runner/cache");
    assert_eq!(
        json!([runner["resources"]["requests"]["cpu"], daemon["args"][0], daemon["args"][3]]),
        json!(["1", "dockerd", "--debug"])
    );
    assert_eq!(json!([named(&daemon["env"], "D")["value"], container(&set, "db")["image"]]), json!(["d", "db:1"]));
    assert_eq!(set["template"]["spec"]["serviceAccountName"], "deployer");
}

#[test]
fn each_kind_gets_its_counts_and_what_another_made_is_passed_over() {
    let stateful = "{repository: acme/web, replicas: 3, dockerEnabled: false, serviceName: a,
        volumeClaimTemplates: [{metadata: {name: tools}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}],
        template: {spec: {containers: [{name: runner, volumeMounts: [{name: tools, mountPath: /opt/tools}]}]}}}";
    let counts = |objects: &str| {
        let set = imported_set(objects);
        json!([set["minRunners"], set["maxRunners"]])
    };
    let autoscaler = |kind| {
        object(
            "HorizontalRunnerAutoscaler",
            "a",
            &format!("{{scaleTargetRef: {{kind: {kind}, name: build}}, minReplicas: 0, maxReplicas: 9}}"),
        )
    };
    assert_eq!(counts(&object("RunnerSet", "build", stateful)), json!([3, 3]));
    assert_eq!(counts(&(object("RunnerSet", "build", stateful) + &autoscaler("RunnerSet"))), json!([0, 9]));
    assert_eq!(
        counts(&(deployment("build", "") + &autoscaler("RunnerDeployment").replace(", namespace: ci", ""))),
        json!([0, 9])
    );
    assert_eq!(counts(&object("Runner", "build", "{enterprise: acme}")), json!([1, 1]));
    let elsewhere = autoscaler("RunnerDeployment").replace("namespace: ci", "namespace: other");
    import(&(deployment("build", "") + &elsewhere)).ok().prints(&["maxRunners: 1"]).says(&["which is not here"]);
    let owner = "namespace: ci, ownerReferences: [{apiVersion: actions.summerwind.dev/v1alpha1, kind: RunnerReplicaSet, name: a}]";
    let child = object("Runner", "build-x", "{organization: acme}").replace("namespace: ci", owner);
    import(&(deployment("build", "") + &child)).ok().says(&["imported 1 legacy runner\n"]);
    import(&(deployment("build", "") + &deployment("build", "labels: [a]"))).refused(&["for the same runners"]);
    import(&object("Runner", "build", "{repository: '${REPO}'}")).refused(&["import --live"]);
}

#[test]
fn the_controllers_settings_reach_every_runner() {
    let as_deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: arc}, spec: {template: {spec: {containers: [{
        name: manager, image: 'summerwind/actions-runner-controller:v0.27.6', command: [/manager],
        args: ['--runner-image=example.com/own:1', '--docker-image=docker:27-dind', --runner-image-pull-secret=pull, '--common-runner-labels=a,b'],
        env: [{name: GITHUB_ENTERPRISE_URL, value: 'https://git.example.com/api/v3/'},
          {name: GITHUB_TOKEN, valueFrom: {secretKeyRef: {name: auth, key: github_token}}}]}]}}}}";
    let as_values = "{githubEnterpriseServerURL: 'https://git.example.com', authSecret: {name: auth}, image: {
        actionsRunnerRepositoryAndTag: 'example.com/own:1', dindSidecarRepositoryAndTag: 'docker:27-dind', actionsRunnerImagePullSecrets: [pull]}}";
    for controller in [as_deployment, as_values] {
        let folder = Folder::with(&[("controller.yaml", controller), ("runners.yaml", &deployment("build", ""))]);
        let fleet = folder.run(&["import", "--arc-version", "0.15.1", "controller.yaml", "runners.yaml"]).ok().stdout;
        let set = &find(&run(&["render", "-"], fleet).objects(), SET, "build")["spec"].clone();
        assert_eq!(
            json!([
                set["githubConfigUrl"],
                set["githubConfigSecret"],
                container(set, "runner")["image"],
                container(set, "dind")["image"]
            ]),
            json!(["https://git.example.com/acme", "auth", "example.com/own:1", "docker:27-dind"])
        );
        assert_eq!(names(&set["template"]["spec"]["imagePullSecrets"]), ["pull"]);
        assert_eq!(items(&set["runnerScaleSetLabels"]).contains(&json!("b")), controller == as_deployment);
    }
}

#[test]
fn what_runners_share_is_written_once() {
    let docker = |name| deployment(name, "dockerMTU: 1400, priorityClassName: ci");
    let plain = |name| deployment(name, "dockerEnabled: false, priorityClassName: ci");
    let fleet = yaml(&import(&[docker("a"), docker("b"), plain("c"), plain("d")].concat()).ok().stdout);
    assert_eq!(fleet["spec"]["defaults"]["pod"]["priorityClassName"], "ci");
    assert_eq!(fleet["spec"]["profiles"]["dind"], yaml("{containerMode: dind, dind: {mtu: 1400}}"));
    assert_eq!(fleet["spec"]["organizations"]["acme"]["runners"]["a"], yaml("{extends: [dind]}"));
}

/// Its start and length in half hours, its period in days, how often it repeats, and its minimum.
type Override = (i64, i64, Option<i64>, Option<i64>, Option<u32>);

fn any_override() -> impl Strategy<Value = Override> {
    let period = prop::option::weighted(0.7, prop::sample::select(&[1, 7][..]));
    let rest = (prop::option::weighted(0.3, 0..4_i64), prop::option::weighted(0.8, 0..6_u32));
    (0..480_i64, 1..100_i64, period, rest).prop_map(|(start, length, period, (repeats, minimum))| {
        (start, length.min(period.unwrap_or(9) * 48), period, repeats, minimum)
    })
}

/// As legacy ARC has it: the first entry with an occurrence that holds the instant.
fn legacy_minimum(overrides: &[Override], time: i64) -> u32 {
    let is_active = |(start, length, period, repeats, _): &&Override| {
        let starts =
            (0..=period.map_or(0, |_| repeats.unwrap_or(99))).map(|turn| start + turn * period.unwrap_or(0) * 48);
        starts.into_iter().any(|opened| (opened..opened + length).contains(&time))
    };
    overrides.iter().find(is_active).and_then(|entry| entry.4).unwrap_or(2)
}

#[test]
fn a_schedule_has_the_legacy_minimum_at_the_same_instants() {
    // Import keeps a schedule from today on, so these begin in a later year.
    let origin: Timestamp = format!("{}-01-01T00:00:00Z", jiff::Zoned::now().year() + 2).parse().unwrap();
    let instant = |half_hours: i64| origin + SignedDuration::from_mins(30 * half_hours);
    let inputs = (
        prop::collection::vec(any_override(), 1..4),
        prop::sample::select(&[0, 9, -5][..]),
        prop::collection::vec(-20..2000_i64, 2),
    );
    seeded(inputs, |(overrides, hours, mut times)| {
        let written = |time| instant(time).display_with_offset(jiff::tz::offset(hours)).to_string();
        let entries = overrides.iter().map(|(start, length, period, repeats, minimum)| {
            let until = period.zip(*repeats).map(|(days, repeats)| written(start + repeats * days * 48));
            let rule = period.map(|days| json!({"frequency": if days == 1 { "Daily" } else { "Weekly" }, "untilTime": until}));
            json!({"startTime": written(*start), "endTime": written(start + length), "recurrenceRule": rule, "minReplicas": minimum})
        });
        let spec = json!({"scaleTargetRef": {"name": "build"}, "minReplicas": 2, "maxReplicas": 9, "scheduledOverrides": Vec::from_iter(entries)});
        let fleet = import(&(deployment("build", "") + &object("HorizontalRunnerAutoscaler", "a", &spec.to_string())))
            .ok()
            .stdout;
        let (start, length, period, ..) = overrides[overrides.len() - 1];
        times.extend([start - 1, start, start + length, start + length - 1 + period.unwrap_or(0) * 96]);
        for time in times {
            let listed =
                yaml(&run(&["list", "--format", "json", "--at", &instant(time).to_string(), "-"], &fleet).ok().stdout);
            assert_eq!(listed[0]["minRunners"], legacy_minimum(&overrides, time), "at {}:\n{fleet}", instant(time));
        }
    });
}

#[test]
fn an_old_weekly_override_is_one_window_and_a_monthly_one_is_named() {
    let entry = |frequency| {
        format!(
            "{{startTime: '2021-05-01T00:00:00+09:00', endTime: '2021-05-03T00:00:00+09:00', minReplicas: 0, recurrenceRule: {{frequency: {frequency}}}}}"
        )
    };
    let spec =
        format!("{{scaleTargetRef: {{name: build}}, scheduledOverrides: [{}, {}]}}", entry("Monthly"), entry("Weekly"));
    let imported = import(&(deployment("build", "") + &object("HorizontalRunnerAutoscaler", "a", &spec))).ok();
    let fleet = yaml(&imported.says(&["`Monthly` override is left out", "spec.agent.image"]).stdout);
    let schedule = &fleet["spec"]["organizations"]["acme"]["runners"]["build"]["schedule"];
    assert_eq!(*schedule, yaml("{timeZone: Etc/GMT-9, windows: {weekly-1: {days: [sat-sun], minRunners: 0}}}"));
}

#[test]
fn a_value_of_another_type_is_read_or_refused_and_never_passed_over() {
    let scaled = |[usual, weekend]: [&str; 2]| {
        let entry =
            format!("{{startTime: '2027-01-02T00:00:00Z', endTime: '2027-01-04T00:00:00Z', minReplicas: {weekend}}}");
        let spec = format!("{{scaleTargetRef: {{name: build}}, minReplicas: {usual}, scheduledOverrides: [{entry}]}}");
        import(&(deployment("build", "") + &object("HorizontalRunnerAutoscaler", "a", &spec))).ok().stdout
    };
    assert_eq!(scaled(["'2'", "'0'"]), scaled(["2", "0"]));
    for (fields, expected) in
        [("labels: '${LABELS}'", "a list"), ("env: {A: b}", "a list"), ("dockerEnabled: 'false'", "`true` or")]
    {
        import(&deployment("build", fields)).refused(&[expected]);
    }
}

#[test]
fn a_legacy_key_in_a_fleet_is_told_its_field() {
    for (settings, advice) in [
        ("replicas: 2", "`minRunners`"),
        ("group: a", "`runnerGroup`"),
        ("dockerEnabled: true", "`containerMode: dind`"),
        ("scheduledOverrides: []", "`schedule`"),
        ("labels: [a]", "`scaleSetLabels`"),
    ] {
        render(&format!("{{defaults: {{{settings}}}}}")).refused(&[advice]);
    }
}

#[test]
fn an_autoscaler_that_lacks_a_bound_is_named() {
    let with = |bounds: &str| {
        let spec = format!("{{scaleTargetRef: {{name: build}}, {bounds}}}");
        import(&(deployment("build", "") + &object("HorizontalRunnerAutoscaler", "build", &spec))).ok()
    };
    with("minReplicas: 2").says(&["without `maxReplicas`", "no maximum"]);
    with("minReplicas: 2, maxReplicas: null").says(&["without `maxReplicas`"]);
    with("maxReplicas: 9").says(&["without `minReplicas`", "a minimum of 1"]);
    assert!(!with("minReplicas: 0, maxReplicas: 9").stderr.contains("ignores an autoscaler"));
}
