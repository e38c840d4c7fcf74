//! `import`: each kind of input, and what it reports. The end-to-end tests compare its results with Helm's.

use runner_fleet_support::*;

const VALUES: &str = "githubConfigUrl: https://github.com/acme/web\ngithubConfigSecret: app\n";

pub const CONTROLLER: &str = "--controller arc-systems/arc";
/// All that a values file does not say.
pub const FLAGS: &str = "--release web --namespace ci --arc-version 0.14.2 --controller arc-systems/arc";

/// The arguments that import `more` with those flags.
pub fn arguments<'a>(more: &[&'a str]) -> Vec<&'a str> {
    ["import"].into_iter().chain(FLAGS.split(' ')).chain(more.iter().copied()).collect()
}

fn import(values: &str) -> Run {
    run(&arguments(&["-"]), format!("{VALUES}{values}"))
}

fn sets(import: Run) -> Vec<Value> {
    of_kind(&run(&["render", "-"], import.ok().stdout).objects(), SET).cloned().collect()
}

fn summary(files: &[(&str, &str)], named: &[&str]) -> Vec<String> {
    sets(Folder::with(files).run(&[&["import", ".", "--controller", "ops/arc"], named].concat()))
        .iter()
        .map(place_and_limit)
        .collect()
}

/// Less what every imported runner has.
fn runner(import: Run) -> Value {
    let mut runner = yaml(&import.ok().stdout)["spec"]["repositories"]["acme/web"]["runners"]["web"].take();
    let settings = runner.as_object_mut().unwrap();
    settings["pod"].as_object_mut().unwrap().remove("labels");
    settings
        .retain(|field, own| !["namespace", "serviceAccountName", "listener"].contains(&&**field) && *own != json!({}));
    runner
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
        let files = [("apps/web.yaml", &*application(helm)), ("values/web.yaml", &values)];
        assert_eq!(summary(&files, &["values/web.yaml"]), [expected]);
        Folder::with(&files).run(&["import", "."]).refused(&["run `runner-fleet import . values/web.yaml`"]);
    }
    Folder::with(&[("web.yaml", &application(""))])
        .run(&["import", "web.yaml"])
        .refused(&["`$git/values/web.yaml` is not here", "argocd app manifests web"]);
}

#[test]
fn flux_takes_its_version_and_values_from_the_objects_beside_it() {
    let object = |kind: &str, name: &str, rest: &str| {
        format!(
            "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: {kind}, metadata: {{name: {name}, namespace: ci}}, {rest}}}"
        )
    };
    let release = "spec: {chartRef: {kind: OCIRepository, name: chart}, values: {maxRunners: 1},
        valuesFrom: [{kind: ConfigMap, name: common}, {kind: Secret, name: size, valuesKey: max, targetPath: maxRunners}]}";
    let files = [
        ("release.yaml", &*object("HelmRelease", "web", release)),
        (
            "chart.yaml",
            &object("OCIRepository", "chart", "spec: {url: 'oci://x/gha-runner-scale-set', ref: {tag: 0.12.1}}"),
        ),
        ("secret.yaml", &object("Secret", "size", "data: {max: Nw==}")),
        ("common.yaml", &object("ConfigMap", "common", &format!("data: {{values.yaml: {}}}", json!(VALUES)))),
    ];
    assert_eq!(summary(&files, &[]), ["ci/web 7"]);
    Folder::with(&files).run(&["import", ".", "--controller", "ops/arc"]).ok().prints(&["arcVersion: 0.12.1"]);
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
    let expected = "{name: '<< runner.key >>', githubConfigSecret: app, unset: [containers.runner.command, pod.enableServiceLinks], containers: \
        {runner: {image: mine}}, pod: {hostNetwork: true, nodeSelector: {c: d}}}";
    assert_eq!(runner(folder.run(&arguments(&["base.yaml", "web.yaml"]))), yaml(expected));
}

#[test]
fn a_hand_copied_mode_becomes_that_mode_and_its_differences() {
    for (mode, account) in [("dind", ""), ("dind-rootless", ""), ("kubernetes", "mine")] {
        let mut copy = pod(&format!(
            "{{defaults: {{containerMode: {mode}, initContainers: {{first: {{image: i, before: \
                [init-dind-externals]}}}}}}}}"
        ));
        copy["serviceAccountName"] = json!(account);
        // The chart's account is not the built-in one, and a pod gains its grace period.
        let of_preset = ["automountServiceAccountToken", "terminationGracePeriodSeconds"];
        copy.as_object_mut().unwrap().retain(|field, _| !of_preset.contains(&field.as_str()));
        if mode == "kubernetes" {
            // No release has our job template.
            for list in ["/volumes", "/containers/0/env", "/containers/0/volumeMounts"] {
                copy.pointer_mut(list).unwrap().as_array_mut().unwrap().pop();
            }
        }
        let mut settings = runner(import(&to_yaml(&json!({"template": {"spec": copy}}))));
        let kept = json!(["job.pod.automountServiceAccountToken", "job.pod.enableServiceLinks"]);
        assert_eq!(settings["unset"], if mode == "kubernetes" { kept } else { Value::Null });
        settings.as_object_mut().unwrap().retain(|field, _| {
            !["name", "namespace", "githubConfigSecret", "serviceAccountName", "unset"].contains(&field.as_str())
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
    let without = run(&arguments(&["-"]), values)
        .ok()
        .prints(&["http://proxy"])
        .says(&["web-gha-rs-github-secret", "helm.sh/resource-policy=keep"]);
    assert!(!without.stdout.contains("hunter2") && !without.stderr.contains("hunter2"), "{without:?}");
    let with = run(&arguments(&["--with-secrets", "-"]), values).ok();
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
fn what_ten_sizes_share_is_written_once() {
    let folder = Folder::with(&[]);

    for size in 1..=10 {
        let resources = json!({"requests": {"cpu": size, "memory": format!("{size}Gi")}, "limits": {"cpu": 2 * size, "memory": format!("{}Gi", 2 * size)}});
        let runner = json!({"name": "runner", "image": "registry.example.com/runner:2", "command": ["/home/runner/run.sh"], "resources": resources});
        let mut values = yaml(VALUES);
        merge(
            &mut values,
            &json!({"runnerScaleSetName": format!("size-{size}"), "maxRunners": 20 - size, "containerMode": {"type": "dind"}, "template": {"spec": {"containers": [runner]}}}),
        );

        folder.write(format!("{size}.yaml"), to_yaml(&values));
    }
    let fleet = folder.run(&arguments(&["."])).ok();
    for shared in ["registry.example.com/runner:2", "containerMode: dind", "githubConfigSecret"] {
        assert_eq!(fleet.stdout.matches(shared).count(), 1, "{}", fleet.stdout);
    }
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
        let chosen = run(&["render", "-", "--env", name], &fleet).ok().stdout;
        assert_eq!(crate::environments::unrecorded(&chosen, name), run(&["render", "-"], own).ok().stdout);
    }
}

#[test]
fn text_that_looks_like_an_expression_stays_text() {
    let values = "template: {spec: {containers: [{name: runner, image: i, command: [run, '<< vars.a >>']}]}}";
    let imported = run(&["import", "-"], helm_release("web", values)).ok().stdout;
    let set = find(&run(&["render", "-"], imported).objects(), SET, "web").clone();
    assert_eq!(set["spec"]["template"]["spec"]["containers"][0]["command"][1], "<< vars.a >>");
}
