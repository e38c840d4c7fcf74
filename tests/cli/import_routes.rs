//! `import`: what kustomize, Flux and Argo CD do to a release on its way to the cluster is followed, or named.

use crate::import::helm_release;
use crate::support::*;

const RUNNER: &str =
    "template: {spec: {containers: [{name: runner, image: 'example.com:5000/runner:1', command: [run]}]}}";
const CHART: &str = "{name: gha-runner-scale-set, releaseName: web, version: 0.14.2,
    valuesInline: {githubConfigUrl: 'https://github.com/acme/web', githubConfigSecret: app}}";

/// `release` in the folder `app`, and an overlay in `prod` with the kustomization's `fields`.
fn import_overlay(release: &str, fields: &str, files: &[(&str, &str)]) -> Run {
    let folder = Folder::with(&[
        ("app/kustomization.yaml", "resources: [release.yaml]"),
        ("app/release.yaml", release),
        ("prod/kustomization.yaml", &format!("{{resources: [../app], {fields}}}")),
    ]);
    files.iter().for_each(|(name, text)| folder.write(name, text));
    folder.run(&["import", "."])
}

fn flux_kustomization(spec: &str) -> String {
    format!(
        "{{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {{name: a}}, spec: {{path: ./app, {spec}}}}}"
    )
}

#[test]
fn what_kustomizations_do_to_a_release_is_followed_or_named() {
    let import = |values: &str, files: &[(&str, &str)]| {
        let folder = Folder::with(&[
            ("app/kustomization.yaml", "resources: [release.yaml]"),
            ("app/release.yaml", &helm_release("web", values)),
        ]);
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder.run(&["import", "."])
    };
    let overlay =
        |fields: &str| import("", &[("prod/kustomization.yaml", &format!("{{resources: [../app], {fields}}}"))]);
    overlay("namespace: production").ok().prints(&["namespace: production"]).says(&["From Flux", "will roll once"]);
    overlay("patches: [{target: {kind: HelmRelease}, patch: '[{op: add, path: /spec/interval, value: 1h}]'}]").ok();
    overlay("patches: [{target: {kind: HelmRelease, name: other}, patch: '[{op: remove, path: /spec/values}]'}]").ok();
    for fields in [
        "namePrefix: blue-",
        "transformers: [own.yaml]",
        "patches: [{target: {name: web}, patch: '[{op: add, path: /spec/chart/spec/version, value: 0.14.1}]'}]",
        "replacements: [{targets: [{select: {kind: HelmRelease}, fieldPaths: [spec.values.maxRunners]}]}]",
    ] {
        overlay(fields).refused(&["kustomize build prod | runner-fleet import -"]);
    }
    let bounds = "minRunners: '${MIN:=1}', maxRunners: '${MAX}'";
    let with = |spec: &str| import(bounds, &[("ks.yaml", &flux_kustomization(spec))]);
    with("targetNamespace: own, postBuild: {substitute: {MAX: '4'}}").ok().prints(&[
        "minRunners: 1",
        "maxRunners: 4",
        "namespace: own",
    ]);
    with("postBuild: {substitute: {MAX: '4'}, substituteFrom: [{kind: Secret, name: s}]}")
        .refused(&["`minRunners` is a placeholder"]);
    import("", &[("app/release.yaml", &helm_release("web", "").replacen(", namespace: ci", "", 1))])
        .refused(&["--namespace"]);
    import(bounds, &[]).refused(&["`maxRunners` is a placeholder"]);
    let root = [
        ("kustomization.yaml", "resources: [other.yaml]"),
        ("other.yaml", &helm_release("other", "")),
        ("ks.yaml", &flux_kustomization("")),
    ];
    assert!(!import("", &root).ok().says(&["no kustomization here reaches this"]).stdout.contains(" web:"));
    import("", &[("app/release.yaml", &helm_release("web", "").replace("0.14.2", "0.14.x"))])
        .refused(&["--arc-version"]);
}

#[test]
fn a_patch_is_judged_by_the_fields_that_it_sets() {
    let release = helm_release("web", "")
        .replace("values:", "valuesFrom: [{kind: ConfigMap, name: more, valuesKey: k}], values:")
        + "\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: more}, data: {k: 'minRunners: 1'}}";
    let merge = |kind: &str, name: &str, rest: &str| {
        format!("{{apiVersion: v1, kind: {kind}, metadata: {{name: {name}, namespace: ci}}, {rest}}}")
    };
    let delivery =
        merge("HelmRelease", "web", "spec: {install: {createNamespace: true}, upgrade: {crds: CreateReplace}}");
    let others = merge("HelmRelease", "web-2", "spec: {values: {maxRunners: 1}}");
    for (patch, target, matters) in [
        (delivery.clone(), "", false),
        (format!("{delivery}\n---\n{others}"), "", false),
        (others.clone(), "target: {kind: HelmRelease}", true),
        (others.clone(), "target: {name: 'api|docs'}", false),
        (others.clone(), "target: {name: 'api|web'}", true),
        (others, "target: {name: 'w.b'}", true),
        (merge("HelmRelease", "web", "spec: {postRenderers: [{kustomize: {}}]}"), "", true),
        (merge("HelmRelease", "web", "$patch: delete"), "", true),
        (merge("HelmRelease", "new", "spec: {}"), "target: {name: web}, options: {allowNameChange: true}", true),
        (merge("ConfigMap", "more", "data: {k: 'minRunners: 2'}"), "", true),
        ("[{op: add, path: /metadata/labels/chart, value: helm}]".to_owned(), "target: {name: web}", false),
        ("[{op: move, from: /spec/values/maxRunners, path: /spec/maxHistory}]".to_owned(), "target: {name: web}", true),
        ("[{op: replace, path: /spec, value: {}}]".to_owned(), "target: {name: web}", true),
        ("[not yaml".to_owned(), "target: {name: web}", true),
    ] {
        for place in ["path: patch.yaml".to_owned(), format!("patch: {}", json!(patch))] {
            let file = Vec::from_iter(place.starts_with("path").then_some(("prod/patch.yaml", patch.as_str())));
            let run = import_overlay(&release, &format!("patches: [{{{place}, {target}}}]"), &file);
            let is_named = run.stderr.contains("this changes the HelmRelease `web`");
            assert_eq!((is_named, run.code), (matters, i32::from(matters)), "{patch} {target}: {}", run.stderr);
        }
    }
}

#[test]
fn a_replaced_image_is_named_wherever_it_is_replaced() {
    let release = helm_release("web", RUNNER);
    let images = |name: &str| format!("images: [{{name: '{name}', newTag: '2'}}]");
    import_overlay(&release, &images("example.com:5000/run"), &[]).ok();
    let images = images("example.com:5000/runner");
    import_overlay(&release, &images, &[]).refused(&["prod/kustomization.yaml", "this changes the HelmRelease"]);
    let inner = format!("{{kind: Component, components: [../outer], {images}}}");
    let components = [
        ("outer/kustomization.yaml", "{kind: Component, components: [../inner]}"),
        ("inner/kustomization.yaml", &inner),
    ];
    import_overlay(&release, "components: [../outer]", &components).refused(&["inner/kustomization.yaml"]);
    for applier in [
        flux_kustomization(&images),
        flux_kustomization("components: [../outer]"),
        "{apiVersion: v1, kind: Application, spec: {source: {path: app, kustomize: {images: ['example.com:5000/runner:2']}}}}".to_owned(),
    ] {
        let folder = Folder::with(&[("app/release.yaml", &release), ("applier.yaml", &applier)]);
        components.iter().for_each(|(name, text)| folder.write(name, text));
        folder.run(&["import", "."]).refused(&["this changes the HelmRelease", "import --live"]);
    }
}

#[test]
fn what_changes_rendered_objects_is_named() {
    let rendered = render("{controller: {install: true, name: arc}}").ok().stdout;
    let overlay = |fields| import_overlay(&rendered, fields, &[]);
    overlay("replicas: [{name: other, count: 2}]").ok();
    overlay("labels: [{pairs: {a: b}}]").ok().says(&["`labels` is not imported"]);
    for fields in [
        "replicas: [{name: arc, count: 2}]",
        "commonLabels: {a: b}",
        "labels: [{pairs: {a: b}, includeSelectors: true}]",
        "images: [{name: ghcr.io/actions/gha-runner-scale-set-controller, newName: mirror/controller}]",
    ] {
        overlay(fields).refused(&["this changes the Deployment `arc`"]);
    }
}

#[test]
fn what_changes_an_inflated_chart_is_named() {
    let import = |own: &str, outer: &str| {
        let charts = format!("{{helmCharts: [{CHART}], {own}}}");
        let component = ("own/kustomization.yaml", "{kind: Component, images: [{name: a, newTag: b}]}");
        import_overlay("", outer, &[("app/kustomization.yaml", &charts), component])
    };
    for fields in ["transformers: [own.yaml]", "components: [../own]", "patches: [{path: p.yaml}]"] {
        import(fields, "").refused(&["kustomize build --enable-helm prod | runner-fleet import -"]);
        import("", fields).refused(&["this changes what the chart renders"]);
    }
    import("", "namespace: outer").ok().prints(&["namespace: outer"]);
    import("namespace: own", "namespace: outer").ok().prints(&["namespace: own"]).says(&["assumed to stay"]);
}

#[test]
fn what_cannot_be_read_on_the_way_is_said() {
    let release = helm_release("web", "");
    import_overlay(&release, "components: [../../elsewhere]", &[]).ok().says(&["not among the files"]);
    import_overlay(&release, "patches: [", &[]).ok().says(&["prod/kustomization.yaml", "cannot be read"]);
}

#[test]
fn a_release_may_opt_out_of_fluxs_variables() {
    let opted_out = "namespace: ci, annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}";
    let release = helm_release("web", "runnerGroup: '${GROUP}'").replacen("namespace: ci", opted_out, 1);
    let applier = flux_kustomization("postBuild: {substitute: {GROUP: eu}}");
    Folder::with(&[("app/release.yaml", &release), ("ks.yaml", &applier)])
        .run(&["import", "."])
        .ok()
        .prints(&["${GROUP}"]);
}

#[test]
fn an_applications_destination_is_the_namespace_of_what_states_none() {
    let application = "{apiVersion: v1, kind: Application, spec: {destination: {namespace: far}, source: {path: app}}}";
    let stated = helm_release("web", "");
    for (release, namespace) in [(stated.replacen(", namespace: ci", "", 1), "far"), (stated, "ci")] {
        let fleet = Folder::with(&[("app/release.yaml", &release), ("a.yaml", application)]).run(&["import", "."]).ok();
        assert_eq!(
            find(&run(&["render", "-"], fleet.stdout).objects(), SET, "web")["metadata"]["namespace"],
            namespace
        );
    }
}

#[test]
fn a_patch_of_what_applies_a_release_is_said() {
    let warnings = |field: &str| {
        let patch = format!("patches: [{{target: {{kind: Kustomization}}, patch: '[{{op: add, path: {field}}}]'}}]");
        let parent = flux_kustomization(&patch).replace("./app", "./appliers");
        let (release, child) = (helm_release("web", ""), flux_kustomization(""));
        let files = [("app/release.yaml", release.as_str()), ("appliers/a.yaml", &child), ("root.yaml", &parent)];
        Folder::with(&files).run(&["import", "."]).ok().stderr
    };
    assert!(warnings("/spec/postBuild").contains("this changes the Kustomization `a`"));
    assert!(!warnings("/spec/decryption").contains("this changes"));
}

#[test]
fn a_chart_that_kustomize_pulled_is_no_release() {
    let import = |chart: &str| {
        let folder = Folder::with(&[("kustomization.yaml", &format!("{{namespace: ci, helmCharts: [{CHART}]}}"))]);
        folder.write(format!("{chart}/Chart.yaml"), "name: gha-runner-scale-set");
        folder.write(format!("{chart}/values.yaml"), "githubConfigUrl: ''");
        folder.write(
            format!("{chart}/templates/set.yaml"),
            "kind: AutoscalingRunnerSet\n{{- if .Values.githubConfigUrl }}",
        );
        folder.run(&["import", "."])
    };
    import("charts/gha-runner-scale-set-0.14.2/gha-runner-scale-set").ok().prints(&["web:"]);
    // A copy of the user's own may have been changed.
    import("charts/gha-runner-scale-set").refused(&["this is a template"]);
}
