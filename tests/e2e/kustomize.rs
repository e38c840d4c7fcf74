//! kustomize, kubectl, in-place rendering, and the commands that Argo CD's pod would run.

use runner_fleet_support::*;

use crate::examples::{example, examples, kustomize};

const FUNCTION: &str = "{metadata: {annotations: {config.kubernetes.io/function: 'exec: {path: runner-fleet}'}}}";

pub fn as_function(mut config: Value) -> String {
    merge(&mut config, &yaml(FUNCTION));
    to_yaml(&config)
}

fn rendered(path: &str) -> Vec<Value> {
    in_order(run(&["render", path], "").objects())
}

#[test]
fn kustomize_old_and_new_give_what_render_does() {
    for example in examples() {
        let built = in_order(kustomize("kustomize", &example).objects());
        assert_eq!(in_order(kustomize(setting("KUSTOMIZE_5_4"), &example).objects()), built, "{}", example.display());
        assert_eq!(built, rendered(example.to_str().unwrap()), "{}", example.display());
    }
}

#[test]
fn a_forgotten_flag_fails_the_build() {
    let folder = Folder::with(&[]);
    folder.run(&["init", "acme/web"]).ok();
    assert_eq!(of_kind(&kustomize("kustomize", folder.path()).objects(), SET).count(), 1);
    for example in examples().iter().map(AsRef::as_ref).chain([folder.path()]) {
        Run::of(command("kustomize").args(["build", "--enable-alpha-plugins"]).arg(example), "").exits(1);
    }
}

#[test]
fn the_readmes_fleet_works_when_pasted() {
    let (readme, folder) = (read("README.md"), Folder::with(&[]));
    let blocks = code_blocks(readme.split_once("## A fleet").unwrap().1);
    assert_eq!(of_kind(&folder.exec("bash", &["-ec", blocks[2].1]).objects(), SET).count(), 1);
    for (_, file) in &blocks[..2] {
        folder.write(file.lines().next().unwrap().trim_start_matches("# "), file);
    }
    folder
        .exec("bash", &["-c", blocks[2].1.lines().last().unwrap()])
        .ok()
        .prints(&["mirror.example.com/docker:dind", "maxRunners: 50"]);
}

#[test]
fn a_team_file_that_is_not_listed_fails_the_build() {
    let folder = Folder::with(&[]);
    folder.copy_example("examples/company");
    let base = "examples/company/fleet/kustomization.yaml";
    folder.write(base, folder.read(base).replace("teams/data.yaml, ", ""));
    kustomize("kustomize", &folder.path().join("examples/company/staging")).refused(&["the team `data` has no file"]);
}

#[test]
fn a_package_with_environments_and_teams_renders_in_place() {
    let own = |file: &str| read(format!("examples/company/fleet/{file}"));
    let (fleet, web, data) = (own("fleet.yaml"), own("teams/web.yaml"), own("teams/data.yaml"));
    let folder = Folder::with(&[("fleet.yaml", &fleet), ("web.yaml", &web), ("data.yaml", &data)]);
    let render = || {
        folder.exec(
            "kustomize",
            &["fn", "run", ".", "--enable-exec", "--exec-path", binary(), "--", "environment=staging"],
        )
    };
    render().ok();
    let files = folder.files();
    assert!(folder.read("generated/team-web/autoscalingrunnerset_web-build.yaml").contains("staging-build"));
    render().ok();
    assert_eq!(folder.files(), files);
    assert!(folder.read("web.yaml").contains("config.kubernetes.io/local-config"));
    folder.write("web.yaml", format!("{web}---\napiVersion: v1\nkind: Pod\nmetadata: {{name: stowaway}}\n"));
    render().exits(1).says(&["another document in a team's file"]);
}

#[test]
fn overlays_and_prefixes_do_what_they_say() {
    let (staging, production, prefixed) =
        (example("overlays/staging"), example("overlays/production"), example("name-prefix"));
    assert_eq!(
        of_kind(&staging, SET).map(|set| text(&set["spec"]["runnerScaleSetName"])).collect::<Vec<_>>(),
        ["staging-small"]
    );
    assert_eq!(find(&production, SET, "web-build")["spec"]["maxRunners"], 50);
    let set = find(&prefixed, SET, "blue-web-build");
    let pod = &set["spec"]["template"]["spec"];
    assert!(!json!(staging).to_string().contains("depends-on"), "an overlay is not a kpt package");
    find(&prefixed, "Secret", text(&set["spec"]["githubConfigSecret"]));
    find(&prefixed, "ServiceAccount", text(&pod["serviceAccountName"]));
    find(&prefixed, "ConfigMap", text(&named(&pod["volumes"], "dind-config")["configMap"]["name"]));
    find(&prefixed, "Role", text(&set["metadata"]["annotations"]["runnerfleet.dev/manager-role"]));
}

#[test]
fn one_base_moves_the_platform_and_its_tenants() {
    let folder = Folder::with(&[]);
    folder.copy_example("examples/platform-and-tenant");
    let base = "examples/platform-and-tenant/base/kustomization.yaml";
    folder.write(base, folder.read(base).replace("0.14.2", "0.13.1"));
    for fleet in ["platform", "tenant"] {
        let built = kustomize("kustomize", &folder.path().join("examples/platform-and-tenant").join(fleet)).ok().stdout;
        assert!(built.contains("gha-runner-scale-set-controller:0.13.1") && !built.contains("0.14.2"));
    }
}

#[test]
fn a_transformer_renders_its_config_and_the_fleets_among_the_resources() {
    let other = yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: other}, data: {a: '0644'}}");
    let folder = Folder::with(&[
        ("other.yaml", &to_yaml(&other)),
        ("fleet.yaml", &as_function(fleet(""))),
        ("config.yaml", &as_function(yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"))),
    ]);
    for kustomization in [
        "{resources: [other.yaml], transformers: [fleet.yaml]}",
        "{resources: [other.yaml, fleet.yaml], transformers: [fleet.yaml]}",
        "{resources: [other.yaml, fleet.yaml], transformers: [config.yaml]}",
    ] {
        folder.write("kustomization.yaml", kustomization);
        assert_eq!(
            in_order(kustomize("kustomize", folder.path()).objects()),
            in_order([render("").objects(), vec![other.clone()]].concat()),
            "{kustomization}"
        );
    }
}

#[test]
fn a_fleet_that_is_both_config_and_resource_is_rendered_once_as_kustomize_left_it() {
    let kustomization = "{namespace: moved, namePrefix: blue-, resources: [fleet.yaml], transformers: [fleet.yaml]}";
    let folder = Folder::with(&[("kustomization.yaml", kustomization), ("fleet.yaml", &as_function(fleet("")))]);
    let objects = kustomize("kustomize", folder.path()).objects();
    assert_eq!(
        (objects.len(), &find(&objects, "Role", "blue-ci-manager")["metadata"]["namespace"]),
        (render("").objects().len(), &json!("moved"))
    );
}

#[test]
fn a_file_means_the_same_through_kustomize_and_its_faults_are_shown() {
    let head = as_function(fleet(""));
    let settings = "  overrides:\n    <<: {maxRunners: 0x10, enabled: yes}\n    containers: {runner: {env: {A: on, B: \
        '0x10', C: '1_000', D: 12:30, E: \"a\\nb\"}, resources: {limits: {cpu: 1.0, memory: 1e9}}}}\n";
    let folder = Folder::with(&[
        ("kustomization.yaml", "generators: [fleet.yaml]"),
        ("fleet.yaml", &format!("{head}{settings}")),
    ]);
    assert_eq!(
        in_order(kustomize("kustomize", folder.path()).objects()),
        in_order(folder.run(&["render", "."]).objects())
    );
    folder.write("fleet.yaml", format!("{head}  overrides: {{maxRuners: 1}}\n"));
    kustomize("kustomize", folder.path()).refused(&["spec.overrides.maxRuners"]);
}

/// `kustomize fn run` is built on the library that kpt's runner is.
#[test]
fn rendering_in_place_is_idempotent_and_keeps_comments() {
    let mine =
        "# Mine.\napiVersion: v1\nkind: Secret\nmetadata:\n  name: github-app # beside\n  namespace: arc-runners\n";
    let folder = Folder::with(&[("Kptfile", &read("examples/kpt/exec/Kptfile")), ("secret.yaml", mine)]);
    let function = "    config.kubernetes.io/function: |\n      exec:\n        path: runner-fleet\n";
    let fleet = read("examples/kpt/exec/fleet.yaml").replace("spec:\n", &format!("{function}spec: # the fleet\n"));
    folder.write("fleet.yaml", &fleet);
    let render = || {
        folder.exec("kustomize", &["fn", "run", ".", "--enable-exec"]).ok();
        folder.files().into_iter().map(|file| (folder.read(&file), file)).collect::<Vec<_>>()
    };
    let first = render();
    assert_eq!(render(), first);
    assert_eq!((folder.read("secret.yaml").as_str(), folder.read("fleet.yaml").contains("# the fleet")), (mine, true));

    let set = "generated/arc-runners/autoscalingrunnerset_web-small.yaml";
    folder.write(set, format!("# Noted.\n{}", folder.read(set)));
    folder.write("fleet.yaml", fleet.replace("        build: {containerMode: dind}\n", ""));
    assert_eq!(render().len(), first.len() - 1);
    assert!(
        folder.read(set).starts_with("# Noted.\n")
            && folder.read(set).contains("/namespaces/arc-runners/Secret/github-app")
    );
}

/// `path` in a container whose root is `folder`.
fn inside(folder: &Folder, path: &Value) -> std::path::PathBuf {
    folder.path().join(text(path).trim_start_matches('/'))
}

fn run_in(folder: &Folder, line: &Value) -> assert_cmd::Command {
    if !inside(folder, &line[0]).exists() {
        std::fs::hard_link(binary(), inside(folder, &line[0]))
            .or_else(|_| std::os::unix::fs::symlink(binary(), inside(folder, &line[0])))
            .unwrap();
    }
    let mut command = command(inside(folder, &line[0]));
    command.args(
        items(line)[1..]
            .iter()
            .map(|word| if text(word).starts_with('/') { inside(folder, word) } else { text(word).into() }),
    );
    command
}

#[test]
fn the_legacy_plugin_works_as_the_repo_server_would_run_it() {
    let (setup, pod_root) =
        (run(&["argocd", "plugin", "--legacy-plugin", "--build-options="], "").objects(), Folder::with(&[]));
    let pod = &find(&setup, "Deployment", "argocd-repo-server")["spec"]["template"]["spec"];
    let (init, server) = (&pod["initContainers"][0], &pod["containers"][0]);
    let home = &named(&server["env"], "KUSTOMIZE_PLUGIN_HOME")["value"];
    assert_eq!([&init["volumeMounts"][0]["mountPath"], &server["volumeMounts"][0]["mountPath"]], [home; 2]);
    let options = text(&find(&setup, "ConfigMap", "argocd-cm")["data"]["kustomize.buildOptions"]);
    let build = |program: &str, verb| {
        Run::of(
            command(program)
                .args([verb, "examples/argocd/app", options])
                .env("KUSTOMIZE_PLUGIN_HOME", inside(&pod_root, home)),
            "",
        )
    };
    build("kustomize", "build").exits(1);

    Run::of(&mut run_in(&pod_root, &init["command"]), "").ok();
    for (program, verb) in
        [("kustomize", "build"), (setting("KUSTOMIZE_5_4").to_str().unwrap(), "build"), ("kubectl", "kustomize")]
    {
        assert_eq!(in_order(build(program, verb).objects()), rendered("examples/argocd/app"), "{program}");
    }
}

#[test]
fn the_sidecars_command_renders_the_apps_folder() {
    let setup = run(&["argocd", "plugin"], "").objects();
    let plugin = yaml(text(&find(&setup, "ConfigMap", "runner-fleet-plugin")["data"]["plugin.yaml"]));
    let pod_root = Folder::with(&[]);
    let generated = Run::of(
        run_in(&pod_root, &plugin["spec"]["generate"]["command"]).current_dir(root().join("examples/argocd/app")),
        "",
    );
    assert_eq!(in_order(generated.objects()), rendered("examples/argocd/app"));
    let application = yaml(&read("examples/argocd/setup/application-sidecar.yaml"));
    assert_eq!(application["spec"]["source"]["plugin"]["name"], plugin["metadata"]["name"]);
}

#[test]
fn a_terminal_gets_help_and_colour_unless_told_not_to() {
    let on_terminal = |line: &str| {
        Run::of(
            command("script").args(["--quiet", "--return", "--command", line, "/dev/null"]).env("TERM", "xterm"),
            "",
        )
    };
    on_terminal("runner-fleet").ok().prints(&["Usage:"]);
    let check = "runner-fleet check tests/cases/many-mistakes";
    assert!(on_terminal(check).exits(1).stdout.contains('\u{1b}'));
    assert!(!on_terminal(&format!("NO_COLOR=1 {check}")).exits(1).stdout.contains('\u{1b}'));
}
