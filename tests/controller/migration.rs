//! From releases that Helm has installed to a fleet, by the steps that `import` prints.

use runner_fleet_support::api::*;
use runner_fleet_support::cluster::secret;
use runner_fleet_support::world::World;
use runner_fleet_support::*;

const STEPS: [&str; 5] =
    ["plan --live", "kubectl delete secret", "apply fleet.yaml --adopt", "doctor --fix", "kubectl get"];

/// Which of the steps each line of `text` is.
fn order(text: &str) -> Vec<usize> {
    let mut found = Vec::from_iter(text.lines().filter_map(|line| STEPS.iter().position(|step| line.contains(step))));
    found.dedup();
    found
}

#[test]
fn the_printed_steps_are_the_manuals_and_lose_nothing() {
    let world = World::start("0.14.2");
    let charts = setting("ARC_BINARIES").join("0.14.2/charts");
    let values = format!(
        "{{githubConfigUrl: '{}/acme/web', githubConfigSecret: app, minRunners: 1, containerMode: {{type: kubernetes,
          kubernetesModeWorkVolumeClaim: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}}}",
        world.github.url
    );
    world.folder.write("values.yaml", values);
    let install = |release: &str, chart: &str, flags: &str| {
        world.shell(&format!("helm install {release} '{}' --skip-crds {flags}", charts.join(chart).display())).ok();
    };
    world.shell("kubectl create namespace ops && kubectl create namespace ci").ok();
    world.apply(&[secret("ci", "app")]);
    install("arc", "gha-runner-scale-set-controller", "-n ops");
    install("web", "gha-runner-scale-set", "-n ci -f values.yaml");
    world.settle();
    let job = world.start_job("web");
    let pods = || {
        let owners = [world.idle_runners("web").remove(0), world.children("autoscalinglisteners", "web").remove(0)];
        owners.map(|owner| world.pod(&owner).unwrap())
    };
    let lasting = || {
        ["autoscalingrunnerset web -n ci", "serviceaccount web-gha-rs-kube-mode -n ci"]
            .map(|own| world.get(own)["metadata"]["uid"].take())
    };
    let (old_pods, before) = (pods(), lasting());

    let imported = world.tool("import --live").ok();
    world.folder.write("fleet.yaml", &imported.stdout);
    let manual = read("docs/migrating.md");
    assert_eq!(
        [
            order(&imported.stderr),
            order(manual.split_once("## 2.").unwrap().1.split("`doctor --fix` removes").next().unwrap())
        ],
        [[0, 1, 2, 3, 4]; 2]
    );
    let commands = Vec::from_iter(imported.stderr.lines().filter_map(|line| line.strip_prefix("       ")));
    let (now, later) = commands.split_at(commands.len() - 2);
    world
        .shell("(helm get manifest arc -n ops; helm get manifest web -n ci) | runner-fleet import -")
        .ok()
        .prints(&["kubernetes"]);
    // A user who overlooks one of Helm's records is safe too.
    for command in now.iter().filter(|command| !command.contains("name=web")) {
        world.shell(command).ok();
    }
    world.shell("helm uninstall web -n ci").exits(1).says(&["not found"]);
    world.until_served("the runners have rolled", || {
        world.idle_runners("web").iter().any(|runner| runner["metadata"]["labels"]["runnerfleet.dev/fleet"] == "fleet")
    });
    world.settle();
    assert_eq!(world.shell("helm list -A -q").ok().stdout, "");
    let may_start_pods = "auth can-i create pods -n ci --as system:serviceaccount:ci:web-gha-rs-kube-mode";
    world.kubectl(may_start_pods).ok();
    world.finish(job);
    world.until("the old runners have gone", || world.api.list(ARC, "ephemeralrunnersets").len() == 1);
    world.shell(later[0]).ok();
    world.shell(&format!("{} -o json | kubectl delete --timeout 30s -f -", later[1])).ok();

    world.kubectl(may_start_pods).ok();
    world.settle();
    assert_eq!((lasting(), world.github.state().scale_sets.len()), (before, 1));
    for (old, new) in old_pods.iter().zip(pods()) {
        assert_ne!(uid(old), uid(&new));
        for label in
            ["app.kubernetes.io/instance", "app.kubernetes.io/name", "app.kubernetes.io/part-of", "helm.sh/chart"]
        {
            assert_eq!(
                old["metadata"]["labels"][label].as_str(),
                Some(text(&new["metadata"]["labels"][label])),
                "{label}"
            );
        }
    }
    world.finish(world.start_job("web"));
    world.tool("doctor fleet.yaml").ok();
}
