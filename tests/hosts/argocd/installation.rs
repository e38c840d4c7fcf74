//! Argo CD's repo-server, application controller and Redis, set up by the commands in the manual.
//!
//! The manual patches the repo-server's Deployment. Its containers then run as processes, with folders for volumes.

use std::net::TcpListener;

use runner_fleet_support::cluster::{Daemon, eventually};
use runner_fleet_support::world::World;
use runner_fleet_support::*;

use crate::programs::{await_port, errors_of, free_port, provided, start};

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Plugin,
    Sidecar,
}

/// What Argo CD's own manifests would bring.
const STOCK: &str = "
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, namespace: argocd}, stringData: {server.secretkey: test}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}},
  data: {application.resourceTrackingMethod: TRACKING, application.instanceLabelKey: app.kubernetes.io/instance}}
---
{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default, namespace: argocd}, spec: {sourceRepos: ['*'],
  destinations: [{server: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server, namespace: argocd}, spec: {replicas: 0,
  selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {
    containers: [{name: argocd-repo-server, image: argocd}], volumes: [{name: var-files}, {name: plugins}]}}}}";

pub struct Installation {
    _daemons: Vec<Daemon>,
    /// Argo CD's own build of the controller serves metrics on every address. While this is held, it fails instead.
    _other_address: TcpListener,
    redis: u16,
}

impl Installation {
    /// `tracking` is `annotation` or `label`.
    pub fn start(world: &World, route: Route, tracking: &str) -> Self {
        // The repo-server runs it from its PATH, and would say only "permission denied".
        provided("git-verify-wrapper.sh");
        world.install_crds_from(&provided("argocd-crds"));
        world.kubectl("create namespace argocd").ok();
        world.send("apply", &documents(&STOCK.replace("TRACKING", tracking))).ok();
        let page = read("docs/gitops.md");
        let scripts = code_blocks(&page);
        let script = |words: &str| scripts.iter().find(|(_, script)| script.contains(words)).unwrap().1;
        world.shell(script(if route == Route::Plugin { "--build-options" } else { "--argocd-image" })).ok();
        world.shell(script("argocd config")).ok();

        let [redis, repo_server, metrics] = [(); 3].map(|()| free_port());
        let other_address = TcpListener::bind(("127.0.0.2", metrics)).unwrap();
        let mut daemons =
            vec![start(&world.folder, "redis", &format!("redis-server --bind 127.0.0.1 --port {redis} --save ''"))];
        let pod = world.get("deployment argocd-repo-server -n argocd")["spec"]["template"]["spec"].take();
        let in_pod = |path: &Value| match text(path) {
            "/runner-fleet" => binary().to_owned(),
            "/usr/local/bin/kustomize" => which::which("kustomize").unwrap().display().to_string(),
            path if path.starts_with('/') => format!("{}{path}", world.folder.path().display()),
            word => word.to_owned(),
        };
        for container in items(&pod["initContainers"]) {
            std::fs::create_dir_all(in_pod(&container["volumeMounts"][0]["mountPath"])).unwrap();
            world.shell(&Vec::from_iter(items(&container["command"]).iter().map(in_pod)).join(" ")).ok();
        }
        let variables_of = |container| {
            let variables = items(&named(&pod["containers"], container)["env"]).iter();
            String::from_iter(variables.map(|own| format!("{}={} ", text(&own["name"]), in_pod(&own["value"]))))
        };
        if route == Route::Sidecar {
            daemons.push(start_sidecar(world, &pod, &variables_of("runner-fleet")));
        }
        let cache = format!("--redis 127.0.0.1:{redis} --redis-compress none");
        await_port("Redis", redis);
        daemons.push(start_component(
            world,
            "argocd-repo-server",
            &variables_of("argocd-repo-server"),
            &format!("{cache} --address 127.0.0.1 --port {repo_server} --metrics-address 127.0.0.1 --metrics-port 0 --disable-tls --client-ca-path="),
        ));
        await_port("the repo-server", repo_server);
        daemons.push(start_component(
            world,
            "argocd-application-controller",
            "ARGOCD_FAKE_IN_CLUSTER=true",
            // It looks at an Application every three minutes by default.
            &format!(
                "{cache} --kubeconfig kubeconfig --namespace argocd --repo-server 127.0.0.1:{repo_server} --repo-server-plaintext \
                 --metrics-port {metrics} --app-resync 15 --app-resync-jitter 0"
            ),
        ));
        await_port("the application controller, built to use loopback,", metrics);
        Self { _daemons: daemons, _other_address: other_address, redis }
    }

    /// The objects that the UI shows for an Application, each with its health.
    pub fn tree(&self, application: &str) -> Vec<Value> {
        let redis = |words: &[&str]| {
            Run::of(command("redis-cli").args(["-p", &self.redis.to_string()]).args(words), "").ok().stdout
        };
        let key = redis(&["keys", &format!("app|resources-tree|{application}|*")]);
        items(&yaml(&redis(&["get", key.trim()]))["nodes"]).to_vec()
    }

    pub fn errors(world: &World) -> String {
        ["argocd-cmp-server", "argocd-repo-server", "argocd-application-controller"]
            .map(|name| errors_of(&world.folder, name))
            .join("\n")
    }
}

fn start_component(world: &World, name: &str, variables: &str, flags: &str) -> Daemon {
    let common =
        r#"ARGOCD_GPG_ENABLED=false ARGOCD_PLUGINSOCKFILEPATH="$PWD/plugins" ARGOCD_ASK_PASS_SOCK="$PWD/askpass""#;
    let program = provided("argocd");
    let line =
        format!("{common} {variables} ARGOCD_BINARY_NAME={name} '{}' --loglevel warn {flags}", program.display());
    start(&world.folder, name, &line)
}

fn start_sidecar(world: &World, pod: &Value, variables: &str) -> Daemon {
    let mounts = items(&named(&pod["containers"], "runner-fleet")["volumeMounts"]);
    let mount = mounts.iter().find(|mount| mount["mountPath"] == "/home/argocd/cmp-server/config/plugin.yaml").unwrap();
    let volume = named(&pod["volumes"], text(&mount["name"]));
    let config_map = world.get(&format!("configmap {} -n argocd", text(&volume["configMap"]["name"])));
    world.folder.write(
        "config/plugin.yaml",
        text(&config_map["data"][text(&mount["subPath"])]).replace("/runner-fleet", binary()),
    );
    let sockets = world.folder.path().join("plugins");
    std::fs::create_dir(&sockets).unwrap();
    let daemon = start_component(world, "argocd-cmp-server", variables, "--config-dir-path config");
    eventually("the sidecar listens", || sockets.read_dir().unwrap().next().is_some());
    daemon
}
