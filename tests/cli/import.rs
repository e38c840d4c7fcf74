//! `import`: each kind of input, and what it reports. The end-to-end tests compare its results with Helm's.

use crate::support::*;

const VALUES: &str = "githubConfigUrl: https://github.com/acme/web\ngithubConfigSecret: app\n";

fn import(values: &str) -> Run {
    run(
        &["import", "--release", "web", "--namespace", "ci", "--arc-version", "0.14.2", "-"],
        format!("{VALUES}{values}"),
    )
}

fn sets(import: Run) -> Vec<Value> {
    of_kind(&run(&["render", "-"], import.ok().stdout).objects(), SET).cloned().collect()
}

/// `namespace/name maxRunners` of each set in a folder.
fn summary(files: &[(&str, &str)]) -> Vec<String> {
    let describe = |set: &Value| {
        format!(
            "{}/{} {}",
            text(&set["metadata"]["namespace"]),
            text(&set["metadata"]["name"]),
            set["spec"]["maxRunners"]
        )
    };
    sets(Folder::with(files).run(&["import", "."])).iter().map(describe).collect()
}

fn runner(import: Run) -> Value {
    yaml(&import.ok().stdout)["spec"]["repositories"]["acme/web"]["runners"]["web"].clone()
}

#[test]
fn argo_cd_layers_files_then_values_then_parameters() {
    let application = |helm: &str| {
        format!(
        "{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: web}}, spec: \
            {{destination: {{namespace: ci}}, sources: [{{ref: git}},
          {{chart: gha-runner-scale-set, targetRevision: 0.13.1, helm: {{valueFiles: [$git/values/web.yaml], {helm}}}}}]}}}}"
    )
    };
    let values = format!("{VALUES}maxRunners: 1");
    for (helm, expected) in [
        ("", "ci/web 1"),
        ("values: 'maxRunners: 2'", "ci/web 2"),
        ("valuesObject: {maxRunners: 3}, releaseName: other", "ci/other 3"),
        ("valuesObject: {maxRunners: 3}, parameters: [{name: maxRunners, value: '4'}]", "ci/web 4"),
    ] {
        assert_eq!(summary(&[("apps/web.yaml", &application(helm)), ("values/web.yaml", &values)]), [expected]);
    }
    Folder::with(&[("web.yaml", &application(""))])
        .run(&["import", "web.yaml"])
        .refused(&["`$git/values/web.yaml` could not be read"]);
}

#[test]
fn another_charts_application_does_not_take_arcs_values() {
    let application = |source: &str| {
        format!(
            "{{apiVersion: v1, kind: Application, metadata: {{name: redis}}, spec: {{source: {{{source}, helm: \
                {{valueFiles: [values.yaml, $git/redis/values.yaml]}}}}}}}}"
        )
    };
    for source in ["chart: redis", "path: charts/redis"] {
        assert_eq!(
            summary(&[("web/redis.yaml", &application(source)), ("web/values.yaml", VALUES)]),
            ["arc-runners/web null"]
        );
    }
}

#[test]
fn flux_takes_its_version_namespace_and_values_from_the_files_beside_it() {
    let release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: \
        {chartRef: {kind: OCIRepository, name: chart},
        valuesFrom: [{kind: ConfigMap, name: generated}, {kind: Secret, name: size, valuesKey: max, targetPath: maxRunners}], values: {maxRunners: 1}}}";
    let files = [
        ("release.yaml", release),
        (
            "chart.yaml",
            "{apiVersion: v1, kind: OCIRepository, metadata: {name: chart}, spec: \
                {url: 'oci://x/gha-runner-scale-set', ref: {tag: 0.12.1}}}",
        ),
        ("secret.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: size}, data: {max: Nw==}}"),
        (
            "kustomization.yaml",
            "{apiVersion: v1, namespace: ci, resources: [release.yaml], configMapGenerator: [{name: generated, files: \
                [values.yaml=common.yaml]}]}",
        ),
        ("common.yaml", VALUES),
    ];
    assert_eq!(summary(&files), ["ci/web 7"]);
    Folder::with(&files).run(&["import", "."]).ok().prints(&["arcVersion: 0.12.1"]);
}

#[test]
fn kustomize_merges_as_it_is_told() {
    for (how, expected) in [("override", "ci/web 2"), ("merge", "ci/web 1")] {
        let kustomization = format!(
            "{{namespace: ci, helmCharts: [{{name: gha-runner-scale-set, releaseName: web, valuesFile: v.yaml, \
                valuesInline: {{maxRunners: 2}}, valuesMerge: {how}}}]}}"
        );
        assert_eq!(
            summary(&[("kustomization.yaml", &kustomization), ("v.yaml", &format!("{VALUES}maxRunners: 1"))]),
            [expected]
        );
    }
}

#[test]
fn an_umbrella_has_a_release_under_each_alias() {
    let chart = "{apiVersion: v2, dependencies: [{name: gha-runner-scale-set, alias: a, version: 0.13.1}, \
        {name: gha-runner-scale-set, alias: b, version: 0.13.1},
        {name: gha-runner-scale-set, alias: off1, version: 0.13.1}]}";
    let values = "shared: &shared {githubConfigUrl: 'https://github.com/acme', githubConfigSecret: app}\n\
        a: {<<: *shared, runnerScaleSetName: a}\nb: {<<: *shared, runnerScaleSetName: b_2, maxRunners: 2}\noff1: \
        {enabled: no}";
    assert_eq!(summary(&[("Chart.yaml", chart), ("values.yaml", values)]), ["arc-runners/a null", "arc-runners/b-2 2"]);
}

#[test]
fn values_are_read_as_helm_reads_them() {
    let folder = Folder::with(&[
        (
            "base.yaml",
            "minRunners: 1\ntemplate: {spec: {hostNetwork: on, nodeSelector: {a: b, c: d}, containers: \
                [{name: runner, image: base, args: [x]}]}}",
        ),
        (
            "web.yaml",
            &format!(
                "USER-SUPPLIED VALUES:\n{VALUES}minRunners: null\ntemplate: {{spec: {{nodeSelector: {{a: null}}, \
                    containers: [{{name: runner, image: mine}}]}}}}"
            ),
        ),
    ]);
    let expected = "{name: '{runner}', githubConfigSecret: app, unset: [containers.runner.command], containers: \
        {runner: {image: mine}}, pod: {hostNetwork: true, nodeSelector: {c: d}}}";
    assert_eq!(
        runner(folder.run(&["import", "--base", "base.yaml", "web.yaml"]).says(&["called `web`, after its file"])),
        yaml(expected)
    );
}

#[test]
fn a_hand_copied_mode_becomes_that_mode_and_its_differences() {
    for (mode, account) in [("dind", ""), ("dind-rootless", ""), ("kubernetes", "mine")] {
        let mut copy = pod(&format!(
            "{{defaults: {{containerMode: {mode}, initContainers: {{first: {{image: i, before: \
                [init-dind-externals]}}}}}}}}"
        ));
        copy["serviceAccountName"] = json!(account);
        let mut settings = runner(import(&to_yaml(&json!({"template": {"spec": copy}}))));
        settings.as_object_mut().unwrap().retain(|field, _| {
            !["name", "namespace", "githubConfigSecret", "serviceAccountName"].contains(&field.as_str())
        });
        let first = if account.is_empty() {
            json!({"image": "i", "before": ["init-dind-externals"]})
        } else {
            json!({"image": "i"})
        };
        assert_eq!(settings, json!({"containerMode": mode, "initContainers": {"first": first}}));
    }
}

#[test]
fn an_older_chart_keeps_its_own_defaults_beside_a_newer_controller() {
    let release = |name: &str, chart: &str, version: &str, values: &str| {
        format!(
            "---\n{{apiVersion: v2, kind: HelmRelease, metadata: {{name: {name}, namespace: ci}}, spec: \
                {{chart: {{spec: {{chart: {chart}, version: {version}}}}}, values: {values}}}}}\n"
        )
    };
    let releases = release("arc", "gha-runner-scale-set-controller", "0.14.2", "{}")
        + &release(
            "web",
            "gha-runner-scale-set",
            "0.11.0",
            &yaml(&format!("{VALUES}containerMode: {{type: dind}}\nscaleSetLabels: [a]")).to_string(),
        );
    let imported = run(&["import", "-"], releases).says(&["version skew", "chart 0.11.0 ignores `scaleSetLabels`"]);
    assert_eq!(runner(imported)["dind"], json!({"sidecar": false}));
}

#[test]
fn nothing_is_lost_in_silence() {
    for (values, report) in [
        ("maxRuners: 1", "`maxRunners` would have"),
        ("maxRunners: many", "ignores `maxRunners`"),
        ("containerMode: {type: Dind}", "ignores `containerMode.type`"),
        ("template: {spec: {nodeSelecter: {a: b}}}", "unknown field `nodeSelecter`"),
        ("labels: {app.kubernetes.io/version: '1'}", "is reserved"),
        ("resourceMeta: {managerRole: {labels: {a: b}}}", "`resourceMeta.managerRole` is left out"),
        ("minRunners: 1\nminRunners: 2", "is repeated"),
        ("template: {spec: {serviceAccount: old}}", "unknown field `serviceAccount`"),
        (
            "containerMode: {type: dind}\ntemplate: {spec: {containers: [{name: runner, image: i}, {name: dind, \
                image: 'docker:27'}]}}",
            "image: docker:27",
        ),
    ] {
        assert!(import(values).ok().stderr.contains(report), "{values}");
    }
    assert_eq!(runner(import("runnerGroup: ${GROUP}"))["runnerGroup"], "${GROUP}");
    import("template: {spec: {securityContext: {runAsUser: <ID>}}}")
        .refused(&["template.spec.securityContext.runAsUser"]);
}

#[test]
fn what_kubernetes_reads_alike_is_no_obstacle() {
    let containers = json!([{"name": "runner", "image": "i", "env": [{"name": "EMPTY"}], "resources": {"limits": {}}}]);
    let spec = json!({"containers": containers, "tolerations": [{"key": "a"}, {"key": "a"}], "nodeSelector": {}});
    let settings = runner(import(&to_yaml(&json!({"template": {"spec": spec}}))));
    assert_eq!(settings["containers"], json!({"runner": {"image": "i", "env": {"EMPTY": ""}}}));
    assert_eq!(settings["pod"], json!({"tolerations": [{"key": "a"}]}));
}

#[test]
fn an_account_with_a_cloud_identity_keeps_its_name() {
    let fleet = yaml(&import("annotations: {eks.amazonaws.com/role-arn: arn}").ok().stdout);
    assert_eq!(
        fleet["spec"]["serviceAccounts"],
        yaml("{web-gha-rs-no-permission: {annotations: {eks.amazonaws.com/role-arn: arn}}}")
    );
}

#[test]
fn literal_credentials_are_left_out_unless_asked_for() {
    let values = "githubConfigUrl: https://github.com/acme\ngithubConfigSecret: {github_token: hunter2}\nproxy: \
        {http: {url: 'http://me:hunter2@proxy'}}\n\
        template: {spec: {containers: [{name: runner, image: i, env: [{name: T, value: 'ghp_hunter2 $(HOME)'}]}]}}";
    let without = run(&["import", "--release", "web", "-"], values)
        .ok()
        .prints(&["http://proxy"])
        .says(&["web-gha-rs-github-secret", "helm.sh/resource-policy=keep"]);
    assert!(!without.stdout.contains("hunter2") && !without.stderr.contains("hunter2"), "{without:?}");
    let with = run(&["import", "--release", "web", "--with-secrets", "-"], values).ok();
    assert!(with.stdout.matches("hunter2").count() == 3 && !with.stderr.contains("hunter2"), "{with:?}");
}

#[test]
fn the_lines_for_a_dropped_daemon_hold_no_credential() {
    let containers = "[{name: runner, image: i}, {name: dind, env: [{name: REGISTRY_PASSWORD, value: hunter2}]}]";
    let imported = import(&format!("containerMode: {{type: dind}}\ntemplate: {{spec: {{containers: {containers}}}}}"));
    assert!(!imported.ok().says(&["REGISTRY_PASSWORD"]).stderr.contains("hunter2"));
}

#[test]
fn templates_and_wrappers_are_told_how_to_get_plain_values() {
    for input in [
        "releases: [{name: a, chart: x/gha-runner-scale-set}]",
        "githubConfigUrl: {{ .Values.url }}\n{{- if .x }}\n",
        "scaleSets: [{name: a, githubConfigUrl: 'https://github.com/acme'}]",
    ] {
        run(&["import", "-"], input).refused(&["runner-fleet import"]);
    }
}

#[test]
fn ten_sizes_come_out_at_under_a_third_of_their_lines() {
    let folder = Folder::with(&[]);
    let mut lines = 0;
    for size in 1..=10 {
        let resources = json!({"requests": {"cpu": size, "memory": format!("{size}Gi")}, "limits": {"cpu": 2 * size, "memory": format!("{}Gi", 2 * size)}});
        let runner = json!({"name": "runner", "image": "registry.example.com/runner:2", "command": ["/home/runner/run.sh"], "resources": resources});
        let mut values = yaml(VALUES);
        merge(
            &mut values,
            &json!({"runnerScaleSetName": format!("size-{size}"), "maxRunners": 20 - size, "containerMode": {"type": "dind"}, "template": {"spec": {"containers": [runner]}}}),
        );
        lines += to_yaml(&values).lines().count();
        folder.write(format!("{size}.yaml"), to_yaml(&values));
    }
    let fleet = folder.run(&["import", "."]).ok();
    assert!(3 * fleet.stdout.lines().count() < lines, "{lines} lines became:\n{}", fleet.stdout);
    assert_eq!(sets(fleet).len(), 10);
}

pub fn helm_release(name: &str, values: &str) -> String {
    format!(
        "{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{name: {name}, namespace: ci}},
          spec: {{chart: {{spec: {{chart: gha-runner-scale-set, version: 0.14.2}}}}, values: {{githubConfigUrl: 'https://github.com/acme/web',
          githubConfigSecret: app, controllerServiceAccount: {{name: arc, namespace: ci}}, {values}}}}}}}"
    )
}

#[test]
fn a_second_values_file_is_never_passed_over() {
    let first = "{githubConfigUrl: 'https://github.com/acme', githubConfigSecret: app}";
    let folder = Folder::with(&[("values.yaml", first), ("values-eu.yaml", "runnerGroup: eu")]);
    folder.run(&["import", "."]).refused(&["second values file", "--base FIRST SECOND"]);
    folder
        .run(&["import", "--base", "values.yaml", "values-eu.yaml", "--chart", "set"])
        .ok()
        .prints(&["runnerGroup: eu"]);
}

#[test]
fn environments_share_what_is_common() {
    let folder = Folder::with(&[
        ("clusters/staging/web.yaml", &helm_release("web", "minRunners: 1, maxRunners: 2")),
        ("clusters/production/web.yaml", &helm_release("web", "minRunners: 1, maxRunners: 50")),
        ("clusters/production/big.yaml", &helm_release("big", "minRunners: 1")),
    ]);
    let command = "runner-fleet import --env production=clusters/production --env staging=clusters/staging";
    folder.run(&["import", "."]).refused(&[command]);
    let fleet = folder.run(&Vec::from_iter(command.split(' ').skip(1))).ok().stdout;
    assert_eq!(yaml(&fleet)["spec"]["arcVersion"], "0.14.2");
    for name in ["staging", "production"] {
        let own = folder.run(&["import", &format!("clusters/{name}")]).ok().stdout;
        assert_eq!(run(&["render", "-", "--env", name], &fleet).objects(), run(&["render", "-"], own).objects());
    }
}

#[test]
fn text_that_looks_like_an_expression_stays_text() {
    let values = "template: {spec: {containers: [{name: runner, image: i, command: [run, '<< vars.a >>']}]}}";
    let imported = run(&["import", "-"], helm_release("web", values)).ok().stdout;
    let set = find(&run(&["render", "-"], imported).objects(), SET, "web").clone();
    assert_eq!(set["spec"]["template"]["spec"]["containers"][0]["command"][1], "<< vars.a >>");
}
