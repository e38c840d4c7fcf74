//! `import` has kustomize build a folder, and the commands that its refusals print are run with the real programs.

use runner_fleet_support::sameness::lost_by_import;
use runner_fleet_support::*;

const RELEASE: &str = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web},
  spec: {chart: {spec: {chart: gha-runner-scale-set, version: 0.14.2}}, valuesFrom: [{kind: ConfigMap, name: values}]}}";
const VALUES: &str = "{githubConfigUrl: 'https://github.com/acme', githubConfigSecret: app, maxRunners: 1,
  controllerServiceAccount: {name: arc, namespace: ops}}";

fn shell(folder: &Folder, script: &str) -> Run {
    let mut shell = command("bash");
    // No program may find a cluster.
    shell.args(["-o", "pipefail", "-c", script]).env("KUBECONFIG", folder.path().join("no-kubeconfig"));
    Run::of(shell.current_dir(folder.path()), "")
}

/// The command that a refusal of `import` with `arguments` prints.
fn recipe(folder: &Folder, arguments: &str) -> String {
    let refusal = shell(folder, &format!("runner-fleet import {arguments}")).exits(1).stderr;
    refusal.split("run `").nth(1).unwrap_or_else(|| panic!("{refusal}")).split('`').next().unwrap().to_owned()
}

fn objects(import: Run) -> Vec<Value> {
    run(&["render", "-"], import.ok().stdout).objects()
}

fn sets(objects: &[Value]) -> Vec<String> {
    of_kind(objects, SET).map(place_and_limit).collect()
}

fn with_base() -> Folder {
    let generator = "[{name: values, files: [values.yaml], options: {disableNameSuffixHash: true}}]";
    Folder::with(&[
        ("base/kustomization.yaml", &format!("{{resources: [release.yaml], configMapGenerator: {generator}}}")),
        ("base/release.yaml", RELEASE),
        ("base/values.yaml", VALUES),
    ])
}

fn overlay(namespace: &str, most: u8) -> String {
    let patch = format!("- {{op: add, path: /spec/values, value: {{maxRunners: {most}}}}}");
    format!(
        "{{namespace: {namespace}, resources: [../base], patches: [{{target: {{kind: HelmRelease}}, patch: '{patch}'}}]}}"
    )
}

#[test]
fn a_kustomization_is_what_kustomize_builds() {
    let folder = with_base();
    folder.write("base/parked.yaml", RELEASE.replace("name: web", "name: parked"));
    folder.write("prod/kustomization.yaml", overlay("ci", 7));
    assert_eq!(sets(&objects(folder.run(&["import", "."]).says(&["parked.yaml", "leaves it out"]))), ["ci/web 7"]);

    folder.write("test/kustomization.yaml", overlay("ci", 2));
    let both = "import --env prod=prod --env test=test";
    folder.run(&["import", "."]).refused(&[both]);
    let fleet = shell(&folder, &format!("runner-fleet {both}")).ok().stdout;
    assert_eq!(sets(&run(&["render", "-", "--env", "test"], fleet).objects()), ["ci/web 2"]);

    folder.write("test/kustomization.yaml", "resources: [../base, absent.yaml]");
    folder.run(&["import", "."]).refused(&["absent.yaml"]);
}

#[test]
fn without_kustomize_or_with_a_part_that_may_be_off_the_command_has_the_rest() {
    let folder = with_base();
    folder.write("prod/kustomization.yaml", overlay("ci", 7));
    let alone = Run::of(command(binary()).args(["import", "."]).env("PATH", "").current_dir(folder.path()), "");
    alone.refused(&["`kustomize build prod | runner-fleet import -`"]);

    let other =
        RELEASE.replace("name: web", "name: api, namespace: ci").replace("valuesFrom", &format!("values: {VALUES}, a"));
    folder.write("prod/off/release.yaml", &other);
    folder.write("it's here/release.yaml", other.replace("name: api", "name: docs"));
    assert_eq!(sets(&objects(shell(&folder, &recipe(&folder, ".")))), ["ci/docs 1", "ci/web 7"]);
}

#[test]
fn what_flux_changes_is_what_flux_builds() {
    let applier = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: runners}, spec: {path: ./base,
      targetNamespace: ci, postBuild: {substitute: {MOST: '6'}}, sourceRef: {kind: GitRepository, name: own}}}";
    let folder = with_base();
    folder.write("base/values.yaml", to_yaml(&yaml(VALUES)).replace("maxRunners: 1", "maxRunners: ${MOST}"));
    folder.write("base/release.yaml", RELEASE.replace("valuesFrom", "releaseName: web, valuesFrom"));
    folder.write("clusters/ci.yaml", to_yaml(&yaml(applier)));
    assert_eq!(sets(&objects(shell(&folder, &recipe(&folder, ".")))), ["ci/web 6"]);

    let patch = "- {op: replace, path: /spec/targetNamespace, value: moved}";
    folder.write(
        "clusters/kustomization.yaml",
        format!("{{resources: [ci.yaml], patches: [{{target: {{name: runners}}, patch: '{patch}'}}]}}"),
    );
    assert_eq!(sets(&objects(shell(&folder, &recipe(&folder, ".")))), ["moved/web 6"]);
}

#[test]
fn a_patch_and_files_of_other_uses_are_no_releases() {
    for case in ["kustomize-patch-on-release", "patch-file-as-release", "unrelated-file-warnings"] {
        let imported = run(&["import", &format!("tests/faults/import/{case}")], "").ok().says(&["imported 1 release"]);
        assert!(!imported.stderr.contains("warning"), "{case}: {imported:?}");
    }
}

mod helm {
    use super::*;

    /// ARC's charts, as a chart's or a kustomization's `charts` folder has them.
    fn add_charts(folder: &Folder, place: &str) {
        let charts = setting("ARC_CHARTS").join("0.14.2");
        shell(
            folder,
            &format!("mkdir -p {place} && cp -RL '{}'/gha-runner-scale-set{{,-controller}} {place}", charts.display()),
        )
        .ok();
    }

    #[test]
    fn an_umbrella_of_both_charts_gets_the_names_that_helm_gives() {
        for case in ["plain", "aliased"] {
            let folder = Folder::with(&[]);
            for file in ["Chart.yaml", "values.yaml"] {
                folder.write(
                    format!("own/{file}"),
                    read(format!("tests/faults/import/umbrella-both-charts/{case}/{file}")),
                );
            }
            assert!(recipe(&folder, "own").starts_with("helm dependency update own >&2 && helm template RELEASE own"));
            add_charts(&folder, "own/charts");
            let truth = shell(&folder, "helm template arc own -n ci").objects();
            for path in [".", "own", "own/values.yaml"] {
                let command = recipe(&folder, &format!("{path} --release arc --namespace ci --with-secrets"));
                assert_eq!(lost_by_import(&truth, &objects(shell(&folder, &command))), [""; 0], "{case}: {command}");
            }
        }
    }

    #[test]
    fn one_command_has_each_application_of_a_chart_and_all_that_is_settled() {
        let application = |name: &str| {
            format!(
                "---\n{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: {name}}}, spec: \
                {{destination: {{namespace: {name}}}, source: {{path: own, helm: {{valueFiles: [{name}.yaml]}}}}}}}}\n"
            )
        };
        let folder = with_base();
        for (file, text) in [
            ("prod/kustomization.yaml", overlay("ci", 7)),
            ("apps.yaml", application("a") + &application("b")),
            ("own/Chart.yaml", "{apiVersion: v2, name: own, version: 1.0.0, dependencies: [{name: gha-runner-scale-set, version: 0.14.2}]}".into()),
            ("own/values.yaml", format!("gha-runner-scale-set: {VALUES}")),
            ("own/a.yaml", "gha-runner-scale-set: {maxRunners: 2}".into()),
            ("own/b.yaml", "gha-runner-scale-set: {maxRunners: 3}".into()),
        ] {
            folder.write(file, text);
        }
        add_charts(&folder, "own/charts");
        shell(&folder, "rm -r own/charts/*-controller").ok();
        let command = recipe(&folder, ".");
        assert_eq!(sets(&objects(shell(&folder, &command))), ["a/a 2", "b/b 3", "ci/web 7"]);
        folder.write("own/b.yaml", "[");
        assert_eq!(shell(&folder, &command).exits(1).stdout, "");
    }

    /// No registry is at hand, so a copy of the chart takes the place of its address.
    #[test]
    fn several_values_files_go_through_helm() {
        let values = |most: u8| {
            format!("{{githubConfigUrl: 'https://github.com/acme', githubConfigSecret: app, maxRunners: {most}}}")
        };
        let folder = Folder::with(&[("sets/a.yaml", &values(1)), ("sets/b.yaml", &values(2))]);
        add_charts(&folder, "charts");
        let command = recipe(&folder, "sets --namespace ci --arc-version 0.14.2 --controller ops/arc")
            .replace("oci://ghcr.io/actions/actions-runner-controller-charts", "./charts");
        assert_eq!(shell(&folder, &command).exits(1).stdout, "");
        let named = command.replacen("RELEASE", "a", 1).replacen("RELEASE", "b", 1);
        assert_eq!(sets(&objects(shell(&folder, &named))), ["ci/a 1", "ci/b 2"]);
    }

    #[test]
    fn a_chart_that_kustomize_renders_is_left_to_it() {
        let chart = "{name: gha-runner-scale-set, releaseName: web, namespace: ci, valuesFile: values.yaml, valuesInline: {maxRunners: 4}}";
        let folder =
            Folder::with(&[("app/kustomization.yaml", &format!("helmCharts: [{chart}]")), ("app/values.yaml", VALUES)]);
        add_charts(&folder, "app/charts");
        let command = recipe(&folder, ".");
        assert_eq!(command, "kustomize build --enable-helm app | runner-fleet import -");
        assert_eq!(sets(&objects(shell(&folder, &command))), ["ci/web 4"]);
    }
}
