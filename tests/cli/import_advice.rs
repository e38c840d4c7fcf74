//! `import` assumes nothing, and each refusal names its cause and the way on.

use runner_fleet_support::*;

use crate::import::{CONTROLLER, FLAGS, helm_release};

const VALUES: &str = "githubConfigUrl: 'https://github.com/acme', githubConfigSecret: app";

fn import_in(folder: &Folder, arguments: &str) -> Run {
    folder.run(&Vec::from_iter(["import"].into_iter().chain(arguments.split_whitespace())))
}

fn fault(folder: &str, arguments: &str) -> Run {
    let mut import = command(binary());
    Run::of(
        import.current_dir(root().join("tests/faults/import").join(folder)).arg("import").args(arguments.split(' ')),
        "",
    )
}

fn rendered(import: Run) -> Vec<Value> {
    run(&["render", "-"], import.ok().stdout).objects()
}

fn maximums(import: Run) -> Value {
    of_kind(&rendered(import), SET).map(|set| (name(set).to_owned(), set["spec"]["maxRunners"].clone())).collect()
}

fn name(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

#[test]
fn one_message_lists_just_the_flags_that_are_missing() {
    let flags = ["--release web", "--namespace ci", "--arc-version 0.14.2", "--controller ops/arc"];
    for given in 0..1 << flags.len() {
        let is_given = |at: usize| given & 1 << at != 0;
        let arguments = Vec::from_iter((0..flags.len()).filter(|at| is_given(*at)).map(|at| flags[at])).join(" ");
        let imported = fault("", format!("values-prod.yaml {arguments}").trim());
        assert_eq!(imported.code == 0, given == 15, "{imported:?}");
        assert_eq!(imported.stderr.matches("error[").count(), usize::from(given != 15));
        for (at, flag) in flags.iter().enumerate() {
            assert_eq!(
                imported.stderr.contains(flag.split(' ').next().unwrap()),
                !is_given(at),
                "{flag}: {imported:?}"
            );
        }
    }
    fault("", "legacy-override-above-max.yaml").refused(&["`--arc-version X.Y.Z --set githubConfigSecret=<NAME>`"]);
    let range = helm_release("web", "").replace("0.14.2", "0.14.x").replacen(", namespace: ci", "", 1);
    run(&["import", "-"], range).refused(&["`--namespace NAMESPACE --arc-version X.Y.Z`"]);
}

#[test]
fn the_controllers_selector_and_account_come_from_its_flag() {
    let web = format!("{{{VALUES}, runnerScaleSetName: web}}");
    let folder = Folder::with(&[("controller.yaml", "flags: {logLevel: info}"), ("web.yaml", &web)]);
    let flags = "--namespace ci --arc-version 0.14.2";
    import_in(&folder, &format!(". {flags} --release web")).refused(&["`--controller NAMESPACE/RELEASE`"]);
    for paths in [".", "web.yaml controller.yaml", "web.yaml"] {
        let objects = rendered(import_in(&folder, &format!("{paths} {flags} --controller ops/prod")));
        let account = &find(&objects, "RoleBinding", "fleet-manager")["subjects"][0];
        assert_eq!([&account["namespace"], &account["name"]], ["ops", "prod-gha-rs-controller"]);
        let selectors = of_kind(&objects, "Deployment").map(|own| &own["spec"]["selector"]["matchLabels"]);
        assert_eq!(
            selectors.filter(|own| own["app.kubernetes.io/instance"] == "prod").count(),
            usize::from(paths != "web.yaml")
        );
    }
}

#[test]
fn a_values_file_goes_to_the_chart_that_reads_its_keys() {
    let import = |more: &str| {
        import_in(
            &Folder::with(&[("web.yaml", &format!("{{{VALUES}}}")), ("more.yaml", more)]),
            &format!("more.yaml web.yaml {FLAGS}"),
        )
    };
    import("replicaCount: 2").ok().prints(&["install: true", "replicas: 2"]);
    assert!(!import("runnerGroup: eu").ok().prints(&["runnerGroup: eu"]).stdout.contains("install"));
    import("{replicaCount: 2, runnerGroup: eu}").refused(&["--chart set"]);
}

#[test]
fn values_files_layer_in_order_with_set_on_top() {
    let first = format!("{{{VALUES}, maxRunners: 1, runnerScaleSetName: a}}");
    let folder =
        Folder::with(&[("first.yaml", &first), ("second.yaml", "{maxRunners: 2}"), ("third.yaml", "labels: {a: b}")]);
    for (arguments, expected) in [
        ("first.yaml second.yaml third.yaml", json!({"a": 2})),
        ("second.yaml first.yaml", json!({"a": 1})),
        ("--set maxRunners=3,runnerScaleSetName=b first.yaml second.yaml", json!({"b": 3})),
        ("first.yaml --set maxRunners=3 --set maxRunners=null", json!({"a": null})),
    ] {
        assert_eq!(maximums(import_in(&folder, &format!("{arguments} {FLAGS}"))), expected, "{arguments}");
    }
    import_in(&folder, &format!("first.yaml {FLAGS} --set scaleSetLabels={{p,q}},annotations.a\\.b/c=d\\,e"))
        .ok()
        .prints(&["[p, q]", "a.b/c: ", "d,e"]);
    let refused = import_in(&folder, &format!("first.yaml {FLAGS} --set hunter2")).refused(&["--set maxRunners=4"]);
    assert!(!refused.stderr.contains("hunter2"));
    import_in(&folder, &format!(". {FLAGS}")).refused(&["runner-fleet import first.yaml second.yaml third.yaml"]);

    let flags = "--set githubConfigUrl=https://github.com/acme --set githubConfigSecret=app";
    fault("base-advice-loops", &format!("values.yaml --base command-line.txt {FLAGS}"))
        .refused(&["--set githubConfigUrl=URL"]);
    assert_eq!(maximums(fault("base-advice-loops", &format!("values.yaml {FLAGS} {flags}"))), json!({"web": 4}));
}

#[test]
fn a_helm_release_is_imported_only_if_the_input_settles_it() {
    let with = |spec: &str| helm_release("web", "").replace("values:", &format!("{spec}, values:"));
    let stored = |namespace, most| {
        format!(
            "\n---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: more, namespace: {namespace}}}, data: {{values.yaml: 'maxRunners: {most}'}}}}"
        )
    };
    let more = with("valuesFrom: [{kind: ConfigMap, name: more}]");
    assert_eq!(
        maximums(run(&["import", "-"], format!("{more}{}{}", stored("other", 1), stored("ci", 2)))),
        json!({"web": 2})
    );
    for (release, cause) in [
        (format!("{more}{}", stored("other", 1)), "not here"),
        (format!("{more}{}{}", stored("ci", 1), stored("ci", 2)), "not here"),
        (with("valuesFrom: [{kind: Secret, name: all, optional: true}]"), "not here"),
        (with("postRenderers: [{kustomize: {}}]"), "post-renderers"),
        (helm_release("web", "runnerGroup: '${GROUP}'"), "variables"),
        (
            helm_release("web", "").replace("version:", "sourceRef: {kind: GitRepository, name: own}, version:"),
            "another chart",
        ),
        (helm_release("web", "").replace("chart: gha-runner-scale-set", "chart: wrapper"), "another chart"),
    ] {
        run(&["import", "-"], release).refused(&[cause, "`helm get manifest web -n ci | runner-fleet import -`"]);
    }
    let token =
        with("valuesFrom: [{kind: Secret, name: s, valuesKey: t, targetPath: githubConfigSecret.github_token}]");
    run(&["import", "-"], token.replace("githubConfigSecret: app,", "")).ok().prints(&["web-gha-rs-github-secret"]);
    fault("", "experimental-chart.yaml").refused(&[
        "another chart",
        "`helm get manifest build -n arc-runners | runner-fleet import - experimental-chart.yaml`",
    ]);
    let made = "{apiVersion: actions.github.com/v1alpha1, kind: AutoscalingRunnerSet,
      metadata: {name: build, namespace: arc-runners, labels: {helm.toolkit.fluxcd.io/name: build}},
      spec: {githubConfigUrl: 'https://github.com/acme', githubConfigSecret: app, maxRunners: 4,
        template: {spec: {containers: [{name: runner, image: 'a:1', command: [run]}]}}}}";
    let followed = run(&["import", "-", "tests/faults/import/experimental-chart.yaml", "--controller=ops/arc"], made);
    assert_eq!(maximums(followed), json!({"build": 4, "small": null}));
}

#[test]
fn what_flux_or_argo_cd_changes_on_the_way_is_left_to_them() {
    let import = |applier: &str, arguments: &str| {
        let files = [("app/release.yaml", &*helm_release("web", "")), ("clusters/a.yaml", applier)];
        import_in(&Folder::with(&files), arguments)
    };
    let flux = |spec: &str| {
        format!(
            "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: a}}, spec: {{path: ./app, {spec}}}}}"
        )
    };
    let build = "`flux build kustomization a --path app --kustomization-file clusters/a.yaml --dry-run | runner-fleet import -`";
    import(&flux("prune: true"), ".").ok();
    import(&flux("").replace("./app", "./clusters"), ".").refused(&["no Flux Kustomization here deploys this"]);
    import(&flux("prune: true"), "clusters").refused(&["not part of the input", build]);
    for change in
        ["targetNamespace: own", "postBuild: {substitute: {A: b}}", "patches: [{patch: a}]", "images: [{name: a}]"]
    {
        import(&flux(change), ".").refused(&[change.split(':').next().unwrap(), build]);
    }
    let application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {source: {path: app, kustomize: {namePrefix: b-}}}}";
    import(application, ".").refused(&["`argocd app manifests a | runner-fleet import -`"]);
}

#[test]
fn another_tools_release_is_never_passed_over() {
    let command = "helm upgrade --install build oci://ghcr.io/actions/charts/gha-runner-scale-set -f web.yaml";
    for (installer, text) in [
        ("install.sh", command.to_owned()),
        ("main.tf", "chart = \"gha-runner-scale-set\"".into()),
        ("Taskfile.yaml", format!("tasks: {{install: {{cmds: ['{command}']}}}}")),
        ("skaffold.yaml", "{apiVersion: skaffold/v4, deploy: {helm: {releases: [{remoteChart: a/gha-runner-scale-set}]}}}".into()),
        ("site.yaml", "[{tasks: [{kubernetes.core.helm: {name: build, chart_ref: a/gha-runner-scale-set}}]}]".into()),
        ("k3s.yaml", "{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: a}, spec: {chart: 'oci://a/gha-runner-scale-set'}}".into()),
        ("set.yaml", "{apiVersion: v1, kind: ApplicationSet, metadata: {name: a}, spec: {template: {chart: gha-runner-scale-set}}}".into()),
    ] {
        let folder = Folder::with(&[("web.yaml", &helm_release("web", "")), (installer, &text)]);
        import_in(&folder, ".").refused(&[installer, "import --live", "only the rest, run `runner-fleet import web.yaml`"]);
    }
}

#[test]
fn what_is_not_arcs_stops_nothing() {
    let flags = format!(". --namespace ci --arc-version 0.14.2 {CONTROLLER}");
    assert!(!fault("not-pulumi", &flags).ok().says(&["this file mentions ARC"]).stderr.contains("Pulumi"));
    assert_eq!(maximums(fault("unrelated-applicationset", &flags)), json!({"build": null}));
    assert_eq!(maximums(fault("own-chart-taken-for-arc", ".")), json!({"web": null}));
    assert!(!fault("terraform-comment", &format!(". {FLAGS}")).ok().stderr.contains("Terraform"));
    fault("", "misnamed-controller-account.yaml").ok().says(&["the chart bound"]);
    fault("", &format!("sudoers-is-no-credential.yaml {FLAGS}")).ok().prints(&["NOPASSWD"]);
}

#[test]
fn accounts_keep_their_names_and_pods_their_labels() {
    let objects =
        rendered(fault("", "account-renamed-in-silence.yaml --release build --namespace ci --arc-version 0.14.2"));
    find(&objects, "ServiceAccount", "build-gha-rs-no-permission");
    assert_eq!(
        find(&objects, SET, "build")["spec"]["template"]["spec"]["serviceAccountName"],
        "build-gha-rs-no-permission"
    );

    let objects = rendered(fault("", "instance-label-dropped.yaml"));
    let set = find(&objects, SET, "build");
    for label in ["app.kubernetes.io/instance", "helm.toolkit.fluxcd.io/name"] {
        assert_eq!(
            ["template", "listenerTemplate"].map(|pod| &set["spec"][pod]["metadata"]["labels"][label]),
            ["build"; 2]
        );
        assert!(objects.iter().all(|object| object["metadata"]["labels"][label].is_null()), "{label}");
    }
}

#[test]
fn legacy_labels_overrides_and_dates_mean_what_they_did() {
    let flags = "--arc-version 0.14.2 --set githubConfigSecret=app";
    let objects = rendered(fault("legacy-comma-label", &format!("runners.yaml {flags}")));
    assert_eq!(
        find(&objects, SET, "build")["spec"]["runnerScaleSetLabels"],
        json!(["self-hosted", "linux", "x64", "gpu", "large"])
    );
    let raised = fault("", &format!("legacy-override-above-max.yaml {flags}")).says(&["now the maximum"]);
    assert_eq!(maximums(raised), json!({"build": 8}));
    let once =
        read("tests/faults/import/legacy-override-above-max.yaml").replace("recurrenceRule: {frequency: Daily},", "");
    let over = import_in(&Folder::with(&[("a.yaml", &once)]), &format!("a.yaml {flags}")).ok().says(&["are over"]);
    assert!(
        !over.stdout.contains("schedule") && !over.stdout.contains("agent") && over.stdout.contains("maxRunners: 5")
    );
}

#[test]
fn each_known_repository_gets_its_cause() {
    for (folder, words) in [
        ("base-supplies-valuesfrom", "these values are not here"),
        ("binding-to-chart-account", "`kustomize build --enable-helm . | runner-fleet import -`"),
        ("chart-templates-fatal", "helm template RELEASE . -n NAMESPACE"),
        ("flux-clusters-one-base", "--kustomization-file clusters/west/runners.yaml"),
        ("flux-number-placeholder", "by `postBuild`"),
        ("form-not-named/terraform", "by Terraform"),
        ("form-not-named/ansible", "by Ansible"),
        ("form-not-named/tpl", "import --live"),
        ("switched-off-release", "leaves this out"),
        ("umbrella-guessed-controller", "apps/ci-controller is a chart of its own"),
        ("umbrella-under-applicationset", "apps/operator is a chart of its own"),
    ] {
        fault(folder, ".").refused(&[words]);
    }
    fault("legacy", ". --arc-version 0.14.2 --set githubConfigSecret=app").ok().prints(&["days: [sat-sun]"]);
}

#[test]
fn encrypted_values_two_clusters_and_a_patch_of_patches_are_refused() {
    run(&["import", "-"], helm_release("web", "runnerGroup: 'ENC[AES256_GCM,data:a]'")).refused(&["encrypted"]);
    let application = |name: &str| {
        format!(
            "---\n{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: {name}}}, spec: {{destination: {{name: {name}}},
              source: {{chart: gha-runner-scale-set, helm: {{valuesObject: {{{VALUES}}}}}}}}}}}\n"
        )
    };
    run(&["import", "-"], application("east") + &application("west")).refused(&["another cluster"]);
    let applier = |spec: &str| {
        format!(
            "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: a}}, spec: {{{spec}}}}}"
        )
    };
    for (patch, code) in [("{spec: {patches: [{patch: /spec/values}]}}", 1), ("{spec: {interval: 1h}}", 0)] {
        let root =
            applier(&format!("path: ./appliers, patches: [{{target: {{kind: Kustomization}}, patch: '{patch}'}}]"));
        let files = [
            ("root.yaml", &*root),
            ("appliers/a.yaml", &applier("path: ./app")),
            ("app/web.yaml", &helm_release("web", "")),
        ];
        import_in(&Folder::with(&files), ".").exits(code);
    }
}
