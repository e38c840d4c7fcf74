//! `import` takes the right one of several candidates or refuses, and its advice leads to a fleet.

use crate::support::*;

const VALUES: &str = "githubConfigUrl: 'https://github.com/acme', githubConfigSecret: app";

fn release(metadata: &str, more: &str) -> String {
    format!(
        "---\n{{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {{{metadata}}},
        spec: {{chart: {{spec: {{chart: gha-runner-scale-set, version: 0.14.2}}}}, {more}}}}}\n"
    )
}

/// Runs the `runner-fleet import` that a refusal names, and gives each set's name and maximum in `environment`.
fn follow(folder: &Folder, refusal: Run, flags: &[&str], environment: &str) -> Value {
    let advice = refusal.stderr.split("`runner-fleet ").nth(1).unwrap().split('`').next().unwrap();
    let fleet = folder.run(&[&Vec::from_iter(advice.split(' ')), flags].concat()).ok().stdout;
    maximums(&run(&["render", "--env", environment, "-"], fleet).objects())
}

fn maximums(objects: &[Value]) -> Value {
    Value::from_iter(
        of_kind(objects, SET).map(|set| (text(&set["metadata"]["name"]).to_owned(), set["spec"]["maxRunners"].clone())),
    )
}

#[test]
fn each_release_gets_the_config_map_of_its_own_namespace() {
    let uses = format!("values: {{{VALUES}}}, valuesFrom: [{{kind: ConfigMap, name: values}}]");
    let stored = |namespace, most| {
        format!(
            "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: values, namespace: {namespace}}}, data: {{values.yaml: 'maxRunners: {most}'}}}}\n"
        )
    };
    let releases = release("name: web, namespace: web", &uses) + &release("name: api, namespace: api", &uses);
    let fleet = run(&["import", "-"], format!("{releases}{}{}", stored("web", 1), stored("api", 2))).ok().stdout;
    assert_eq!(maximums(&run(&["render", "-"], fleet).objects()), json!({"web": 1, "api": 2}));
    let folder = Folder::with(&[("releases.yaml", &releases), ("values.yaml", &stored("api", 2))]);
    folder.run(&["import", "."]).refused(&["the ConfigMap `values` could not be read"]);
}

#[test]
fn clusters_that_build_one_base_become_environments() {
    let cluster = |site, most| {
        format!(
            "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: a}},
            spec: {{path: ./apps/ci, targetNamespace: ci, postBuild: {{substitute: {{SITE: {site}, MOST: '{most}'}}}}}}}}"
        )
    };
    let folder = Folder::with(&[
        ("clusters/east/ci.yaml", &cluster("east", "6")),
        ("clusters/west/ci.yaml", &cluster("west", "")),
        ("apps/ci/kustomization.yaml", "resources: [../../base]"),
        ("base/kustomization.yaml", "resources: [release.yaml]"),
        (
            "base/release.yaml",
            &release("name: 'build-${SITE}'", &format!("values: {{{VALUES}, maxRunners: '${{MOST:=3}}'}}")),
        ),
    ]);
    let refusal = || folder.run(&["import", "."]).refused(&["deployed several times"]);
    assert_eq!(
        [follow(&folder, refusal(), &[], "east"), follow(&folder, refusal(), &[], "west")],
        [json!({"build-east": 6}), json!({"build-west": 3})]
    );
}

fn umbrella() -> Folder {
    Folder::with(&[
        (
            "apps/build/Chart.yaml",
            "{apiVersion: v2, name: build, dependencies: [{name: gha-runner-scale-set, version: 0.14.2}]}",
        ),
        ("apps/build/values.yaml", &format!("gha-runner-scale-set: {{{VALUES}, maxRunners: 1}}")),
    ])
}

#[test]
fn an_umbrellas_further_values_lie_over_its_own() {
    let folder = umbrella();
    folder.write("apps/build/values-prod.yaml", "gha-runner-scale-set: {maxRunners: 50}");
    let refusal = folder.run(&["import", "."]).refused(&["nothing says whether these values are in use"]);
    assert_eq!(follow(&folder, refusal, &["--release", "big"], "prod"), json!({"big": 50}));
}

#[test]
fn no_name_is_guessed_that_an_application_set_gives() {
    let folder = umbrella();
    folder.write(
        "apps.yaml",
        "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: apps}, spec: {}}",
    );
    folder.run(&["import", "."]).refused(&[
        "this ApplicationSet may give",
        "import --live",
        "`--release` and `--namespace`",
    ]);
    folder
        .run(&["import", "apps/build", "--release", "prod-build", "--namespace", "build"])
        .ok()
        .prints(&["prod-build"]);
}

#[test]
fn a_comment_sudoers_and_a_misnamed_account_stop_nothing() {
    let sudoers =
        "template: {spec: {containers: [{name: runner, image: 'a:1', command: [sh, -c, 'echo NOPASSWD:ALL']}]}}";
    let account = "controllerServiceAccount: {namespace: arc-systems, name: arc}";
    let controller = release("name: arc, namespace: arc-systems", "").replace("scale-set", "scale-set-controller");
    let folder = Folder::with(&[
        ("network.tf", "# For gha-runner-scale-set.\n/*\n githubConfigUrl\n*/\nlocals {}\n"),
        (
            "all.yaml",
            &(controller
                + &release("name: web, namespace: ci", &format!("values: {{{VALUES}, {sudoers}, {account}}}"))),
        ),
    ]);
    folder.run(&["import", "."]).ok().prints(&["NOPASSWD:ALL"]).says(&["the chart bound `arc`"]);
    folder.write("network.tf", "chart = \"gha-runner-scale-set\" # ARC\n");
    folder.run(&["import", "."]).refused(&["by Terraform"]);
}

fn runs_on(fleet: &str) -> Vec<String> {
    let objects = run(&["render", "-"], fleet).objects();
    of_kind(&objects, SET).map(|set| text(&set["spec"]["runnerScaleSetName"]).to_owned()).collect()
}

#[test]
fn values_on_standard_input_need_the_name_of_their_release() {
    let values = format!("{{{VALUES}}}");
    run(&["import", "-"], &values).refused(&["nothing states the release's name", "`--release NAME`"]);
    assert_eq!(runs_on(&run(&["import", "--release", "web", "-"], &values).ok().stdout), ["web"]);
    let named = format!("{{{VALUES}, runnerScaleSetName: api}}");
    assert_eq!(runs_on(&run(&["import", "-"], named).ok().stdout), ["api"]);
}

#[test]
fn a_file_names_its_release_only_if_nothing_else_could() {
    let command = "helm upgrade --install build oci://ghcr.io/actions/charts/gha-runner-scale-set -f web.yaml";
    for (installer, text) in [
        ("install.sh", command.to_owned()),
        ("Taskfile.yaml", format!("tasks: {{install: {{cmds: ['{command}']}}}}")),
        (
            "skaffold.yaml",
            "{apiVersion: skaffold/v4, deploy: {helm: {releases: [{remoteChart: a/gha-runner-scale-set}]}}}".into(),
        ),
        ("site.yaml", "[{tasks: [{kubernetes.core.helm: {name: build, chart_ref: a/gha-runner-scale-set}}]}]".into()),
    ] {
        let folder = Folder::with(&[("web.yaml", &format!("{{{VALUES}}}"))]);
        assert_eq!(runs_on(&folder.run(&["import", "."]).ok().stdout), ["web"]);
        folder.write(installer, text);
        folder.run(&["import", "."]).refused(&[installer, "under any name", "`--release NAME`", "`runnerScaleSetName"]);
        assert_eq!(runs_on(&folder.run(&["import", ".", "--release", "build"]).ok().stdout), ["build"]);
        folder.write("web.yaml", format!("{{{VALUES}, runnerScaleSetName: build}}"));
        assert_eq!(runs_on(&folder.run(&["import", "."]).ok().stdout), ["build"]);
    }
}

#[test]
fn the_controllers_selector_is_never_guessed() {
    let folder =
        Folder::with(&[("controller.yaml", "flags: {logLevel: info}"), ("web.yaml", &format!("{{{VALUES}}}"))]);
    let selector = |flags: &[&str]| {
        let fleet = folder.run(&[&["import", "."], flags].concat()).ok().stdout;
        assert_eq!(runs_on(&fleet), ["web"]);
        let objects = run(&["render", "-"], fleet).objects();
        let labels = &of_kind(&objects, "Deployment").next().unwrap()["spec"]["selector"]["matchLabels"];
        json!([labels["app.kubernetes.io/namespace"], labels["app.kubernetes.io/instance"]])
    };
    folder.run(&["import", "."]).refused(&["the name and namespace of", "`--controller NAMESPACE/RELEASE`"]);
    folder.run(&["import", ".", "--namespace", "ci"]).refused(&["the name of the controller's release"]);
    assert_eq!(selector(&["--controller", "ops/prod"]), json!(["ops", "prod"]));

    // The account that a set names shows both, unless the controller's values chose that name.
    let account = "controllerServiceAccount: {namespace: ops, name: old-gha-rs-controller}";
    folder.write("web.yaml", format!("{{{VALUES}, {account}}}"));
    assert_eq!(selector(&[]), json!(["ops", "old"]));
    folder.write("controller.yaml", "{flags: {logLevel: info}, fullnameOverride: old-gha-rs-controller}");
    folder.run(&["import", "."]).refused(&["the name of the controller's release"]);
}
