//! The controller, the order of applying, and what an upgrade rolls.

use runner_fleet_support::*;

fn arguments(spec: &str) -> Vec<String> {
    let objects = render(spec).objects();
    let manager = &of_kind(&objects, "Deployment").next().unwrap()["spec"]["template"]["spec"]["containers"][0];
    items(&manager["args"]).iter().map(|argument| text(argument).to_owned()).collect()
}

#[test]
fn arc_version_alone_moves_everything_together() {
    let [old, new] = ["0.14.1", "0.14.2"].map(|version| {
        render(&format!("{{arcVersion: {version}, controller: {{install: true, image: mirror/arc}}}}")).ok()
    });
    assert!(!new.stdout.contains("0.14.1"));
    let [old, new] = [old, new].map(Run::objects);
    let (before, after) = (find(&old, SET, "web-small"), find(&new, SET, "web-small"));
    assert_eq!(after["metadata"]["labels"]["app.kubernetes.io/version"], "0.14.2");
    assert_eq!(after["spec"]["listenerTemplate"]["spec"]["containers"][0]["image"], "mirror/arc:0.14.2");
    assert_eq!(
        find(&new, "Deployment", "arc-gha-rs-controller")["spec"]["template"]["spec"]["containers"][0]["image"],
        "mirror/arc:0.14.2"
    );
    assert_ne!(before["spec"]["template"], after["spec"]["template"]);
}

#[test]
fn what_arc_would_miss_rolls_the_runners() {
    let vault =
        "{type: azure_key_vault, azureKeyVault: {url: 'https://v', tenantId: t, clientId: c, certificatePath: /p}}";
    for change in [
        "{controller: {image: mirror/arc}}",
        "{defaults: {resourceMeta: {autoscalingRunnerSet: {labels: {a: b}}}}}",
        "{defaults: {resourceMeta: {ephemeralRunner: {annotations: {a: b}}}}}",
        &format!("{{checks: {{unmounted-file: ignore}}, defaults: {{keyVault: {vault}}}}}"),
    ] {
        assert_ne!(set(change)["spec"]["template"], set("")["spec"]["template"], "{change}");
    }
}

#[test]
fn nothing_else_rolls_them() {
    for change in [
        "{defaults: {maxRunners: 9, minRunners: 1}}",
        "{lifecycle: {syncWave: 5}}",
        "{controller: {install: true}}",
        "{defaults: {listener: {pod: {priorityClassName: high}}}}",
    ] {
        assert_eq!(set(change)["spec"]["template"], set("")["spec"]["template"], "{change}");
    }
    assert_eq!(set("{repositories: {acme/web: {runners: {other: {containerMode: dind, labels: {a: b}}}}}}"), set(""));
    let hash = |spec| set(spec)["metadata"]["annotations"]["actions.github.com/values-hash"].clone();
    assert_eq!(text(&hash("")).len(), 63);
    assert_ne!(hash("{defaults: {maxRunners: 9}}"), hash(""));
}

#[test]
fn waves_count_from_sync_wave() {
    let objects = render("{createNamespaces: true, controller: {install: true}, lifecycle: {syncWave: 10}}").objects();
    let wave =
        |kind, name| text(&find(&objects, kind, name)["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"]);
    assert_eq!(
        [
            wave("Namespace", "arc-systems"),
            wave("Deployment", "arc-gha-rs-controller"),
            wave("Role", "ci-manager"),
            wave(SET, "web-small")
        ],
        ["8", "9", "10", "11"]
    );
}

#[test]
fn no_flag_is_added_that_the_version_may_lack() {
    let has = |version: &str, flag: &str| {
        arguments(&format!("{{arcVersion: {version}, controller: {{install: true}}}}"))
            .iter()
            .any(|argument| argument.starts_with(flag))
    };
    let tracking = "--exclude-label-propagation-prefix=app.kubernetes.io/instance";
    assert!(has("0.9.3", tracking) && !has("0.9.2", tracking));
    assert!(has("0.14.2", "--update-strategy") && !has("0.15.0", "--update-strategy"));
    render("{arcVersion: 0.14.1, controller: {install: true, pprof: {addr: ':6060'}}}").refused(&["needs ARC 0.14.2"]);
}

#[test]
fn one_switch_turns_on_all_metrics() {
    let spec = "{arcVersion: 0.11.0, controller: {install: true, metrics: {enabled: true, podMonitor: true}}}";
    assert!(arguments(spec).contains(&"--listener-metrics-addr=:8080".to_owned()));
    assert!(set(spec)["spec"]["listenerMetrics"]["gauges"]["gha_idle_runners"].is_object());
    assert_eq!(of_kind(&render(spec).objects(), "PodMonitor").count(), 2);
}

#[test]
fn the_guard_is_on_where_kubernetes_has_policies() {
    let policies = |spec| of_kind(&render(spec).objects(), "ValidatingAdmissionPolicy").count();
    assert_eq!(["", "{controller: {install: true}}", "{lifecycle: {guard: false}}"].map(policies), [3, 5, 0]);
    assert_eq!(policies("{kubernetesVersion: '1.29'}"), 0);
    assert_eq!(policies("{kubernetesVersion: '1.29', controller: {install: true}}"), 0);
}

#[test]
fn check_notices_a_crd_pin_of_another_version() {
    let folder = Folder::with(&[("fleet.yaml", &to_yaml(&fleet("")))]);
    let pin = folder.run(&["crds", "fleet.yaml"]).ok().prints(&[
        "gha-runner-scale-set-0.14.2/",
        "ServerSideApply=true,Prune=false",
        "\"-2\"",
    ]);
    folder.write("crds/kustomization.yaml", pin.stdout);
    folder.run(&["check", "."]).ok();
    folder.write("fleet.yaml", to_yaml(&fleet("{arcVersion: 0.13.1}")));
    folder.run(&["check", "."]).refused(&["crd-version", "pinned to 0.14.2"]);
}
