//! The commands around `render`.

use runner_fleet_support::*;

const EXAMPLE: &str = "examples/many-repositories/fleet.yaml";

fn cells(line: &str) -> Vec<&str> {
    line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect()
}

#[test]
fn every_command_has_an_example_and_bad_usage_exits_with_2() {
    let help = run(&["--help"], "").ok().stdout;
    let commands = help.split_once("Commands:\n").unwrap().1.lines().map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|command| *command != "help") {
        run(&[command, "--help"], "").ok().prints(&["Example", &format!("runner-fleet {command}")]);
        run(&[command, "--no-such-flag"], "").exits(2);
    }
    run(&["completions", "zsh"], "").ok().prints(&["#compdef runner-fleet"]);
}

#[test]
fn json_holds_the_same_objects() {
    let list: Value = serde_json::from_str(&run(&["render", "-o", "json", EXAMPLE], "").ok().stdout).unwrap();
    assert_eq!(items(&list["items"]), run(&["render", EXAMPLE], "").objects());
}

#[test]
fn init_writes_a_clean_fleet_and_overwrites_nothing() {
    for (url, expected) in [
        ("git@github.com:acme/web.git", "https://github.com/acme/web"),
        ("123", "https://github.com/123"),
        ("https://ghe.example.com/enterprises/e/", "https://ghe.example.com/enterprises/e"),
    ] {
        let folder = Folder::with(&[]);
        folder.run(&["init", url, "--dir", "new"]).ok().says(&["kubectl create secret", "--enable-exec"]);
        folder.run(&["check", "--strict", "new"]).ok();
        assert_eq!(
            of_kind(&folder.run(&["render", "new"]).objects(), SET).next().unwrap()["spec"]["githubConfigUrl"],
            expected
        );
        folder.write("new/fleet.yaml", folder.read("new/fleet.yaml").replace("install: false", "install: true"));
        folder.run(&["check", "--strict", "new"]).ok();
    }
    let folder = Folder::with(&[("kustomization.yaml", "mine")]);
    folder.run(&["init", "acme/web"]).refused(&["exists already"]);
    folder.run(&["init", "https://github.com/acme/web/tree/main", "--dir", "new"]).refused(&["is not a repository"]);
    assert_eq!(folder.files(), ["kustomization.yaml"]);
}

#[test]
fn list_adds_up_pods_as_the_scheduler_does() {
    let table = run(&["list", EXAMPLE], "").ok().stdout;
    let row = |object| cells(table.lines().find(|line| line.contains(object)).unwrap());
    // Runner and sidecar, ten times: the init container has finished by then.
    assert_eq!(
        row("web-build")[..10],
        ["build", "arc-runners/web-build", "acme/web", "dind", "0", "10", "2", "90", "2.5Gi", "200Gi"]
    );
    assert_eq!(row("acme-jobs")[6..10], ["1", "unlimited", "1.25Gi", "unlimited"]);
    assert_eq!(row("TOTAL")[..3], ["TOTAL", "0", "82"]);
}

#[test]
fn explain_names_the_layer_of_each_value() {
    let table = run(&["explain", EXAMPLE, "acme/api/build"], "").ok().stdout;
    let row = |field: &str| cells(table.lines().find(|line| line.starts_with(&format!("{field} "))).unwrap());
    for (field, value, layer) in [
        ("maxRunners", "30", "repositories.acme/api.runners.build ("),
        ("containers.runner.resources.limits.memory", "16Gi", "profiles.large ("),
        ("containers.dind.resources.requests.cpu", "100m", "defaults.containerDefaults ("),
        ("containers.dind.image", "docker:dind", "preset"),
        ("labels.team", "platform", "spec ("),
        ("name", "api-build", "default"),
    ] {
        assert!(row(field)[1] == value && row(field)[2].starts_with(layer), "{:?}", row(field));
    }
    assert_eq!(
        run(&["explain", EXAMPLE, "web-build", "containers.runner.resources.limits"], "").ok().stdout.lines().count(),
        3
    );
    run(&["explain", EXAMPLE, "build"], "").refused(&["arc-runners/api-build", "arc-runners/web-build"]);
    run(&["explain", EXAMPLE, "web-biuld"], "").refused(&["did you mean `web-build`?"]);
    run(&["explain", EXAMPLE, "web-build", "maxRuners"], "").refused(&["did you mean `maxRunners`?"]);
}

#[test]
fn the_installed_plugin_follows_the_legacy_convention() {
    let folder = Folder::with(&[("config", &to_yaml(&fleet("")))]);
    for _ in 0..2 {
        folder.run(&["install-plugin", "home"]).ok();
    }
    let mut plugin = command(folder.path().join("home/runnerfleet.dev/v1alpha1/runnerfleet/RunnerFleet"));
    plugin.arg(folder.path().join("config")).env("KUSTOMIZE_PLUGIN_CONFIG_ROOT", folder.path());
    assert_eq!(Run::of(&mut plugin, "").objects(), render("").objects());
    assert_eq!(Run::of(&mut plugin, "kind: Mine").objects()[0], json!({"kind": "Mine"}));
}

#[cfg(feature = "cluster")]
#[test]
fn cluster_commands_need_a_kubeconfig_and_say_so() {
    // A port that was just ours, and is now closed.
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let in_pod = Run::of(
        command(binary())
            .arg("doctor")
            .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
            .env("KUBERNETES_SERVICE_PORT", port.to_string()),
        "",
    );
    in_pod.refused(&["cannot use the kubeconfig"]);
    let kubeconfig = json!({"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": format!("http://127.0.0.1:{port}")}}], "users": [{"name": "u", "user": {"token": "hunter2"}}]});
    let folder = Folder::with(&[
        ("closed", &kubeconfig.to_string()),
        ("broken", "users: hunter2: x"),
        ("fleet.yaml", &to_yaml(&fleet(""))),
    ]);
    for (file, cause) in [("closed", "cannot reach the cluster"), ("broken", "malformed")] {
        assert!(!folder.run(&["doctor", "--kubeconfig", file]).refused(&[cause]).stderr.contains("hunter2"));
    }
    folder.run(&["doctor", "--kubeconfig", "closed", "--context", "other"]).refused(&["other"]);
    folder.run(&["teardown", "fleet.yaml"]).ok().prints(&[
        "1. Delete the sets",
        "AutoscalingRunnerSet arc-runners/web-small",
        "--yes",
    ]);
}

#[test]
fn missing_crds_get_the_advice_that_suits_what_came_instead() {
    let folder = Folder::with(&[("fleet.yaml", &to_yaml(&fleet("")))]);
    let kustomization = folder.run(&["crds", "fleet.yaml"]).ok().stdout;
    let fleet = folder.path().join("fleet.yaml");
    for command in ["apply", "check"] {
        let given = |crds: &str| run(&[command, fleet.to_str().unwrap(), "--crds", "-"], crds);
        given("").refused(&["the command before the pipe has probably failed"]);
        given(&kustomization).refused(&["not their kustomization"]);
        given("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}").refused(&["give all four"]);
    }
}

#[test]
fn list_answers_an_audit() {
    let fleet = to_yaml(&fleet(
        "{serviceAccounts: {builder: {}}, organizations: {acme: {runnerGroup: trusted, githubConfigSecret: org, runners: {
            docker: {containerMode: dind, pod: {hostPID: true}, containers: {runner: {image: 'example.com/ci:1'}}},
            jobs: {containerMode: kubernetes, job: {serviceAccountName: builder}}}}}}",
    ));
    let table = run(&["list", "-"], &fleet).ok().stdout;
    let audit = |row: &str| Vec::from_iter(row.split_whitespace().skip(10)).join(" ");
    assert_eq!(
        Vec::from_iter(table.lines().take(4).map(audit)),
        [
            "GROUP URL IMAGE ACCOUNT SECRET PRIVILEGE",
            "- https://github.com/acme/web ghcr.io/actions/actions-runner:latest ci-runner github-app none",
            "trusted https://github.com/acme example.com/ci:1 ci-runner org dind:privileged,hostPID",
            "trusted https://github.com/acme ghcr.io/actions/actions-runner:latest ci-kube-mode,builder org none",
        ]
    );
    let docker = &yaml(&run(&["list", "-", "--format", "json"], &fleet).ok().stdout)[1];
    let fields = ["runnerGroup", "githubConfigUrl", "images", "serviceAccountName", "githubConfigSecret", "privileges"];
    assert_eq!(
        json!(fields.map(|field| &docker[field])),
        json!([
            "trusted",
            "https://github.com/acme",
            ["docker:dind", "example.com/ci:1"],
            "ci-runner",
            "org",
            ["dind:privileged", "hostPID"]
        ])
    );
}

#[test]
fn a_flag_may_stand_between_the_arguments_of_explain() {
    run(&["explain", "examples/company/fleet", "--env", "production-eu", "eu-train"], "").ok().prints(&["maxRunners"]);
    run(&["explain", "examples/minimal"], "").exits(2);
}
