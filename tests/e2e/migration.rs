//! A live installation moves from the charts to an imported fleet.

use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::*;

use crate::arc;
use crate::chart_cases::{self, helm};

#[test]
fn the_fleet_takes_helms_objects_over_in_place() {
    let cluster = Cluster::start();
    let charts = &*chart_cases::FOLDER;
    let (mut deployed, mut releases) = (Vec::new(), String::new());
    for (case, chart) in [("controller/everything", "-controller"), ("set/kubernetes", ""), ("set/organization", "")] {
        let (facts, values) =
            (yaml(&read(charts.join(case).join("case.yaml"))), yaml(&read(charts.join(case).join("values.yaml"))));
        let chart = json!({"spec": {"chart": format!("gha-runner-scale-set{chart}"), "version": facts["arcVersion"]}});
        let metadata = json!({"name": facts["release"], "namespace": facts["namespace"]});
        releases += &format!(
            "---\n{}\n",
            json!({"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": metadata, "spec": {"chart": chart, "values": values}})
        );
        deployed.extend(helm(&charts.join(case)));
    }
    cluster.prepare(&deployed);
    cluster.send("create --field-manager=helm", &deployed).ok();
    cluster.apply(&[arc::secret("arc-runners", "github-app"), arc::secret("elsewhere", "github-app")]);
    let workloads: Vec<_> = of_kind(&deployed, SET).chain(of_kind(&deployed, "Deployment")).map(arc::address).collect();
    let uids = || workloads.iter().map(|workload| cluster.get(workload)["metadata"]["uid"].clone()).collect::<Vec<_>>();
    let before = uids();

    let imported = run(&["import", "-"], releases).ok().stdout;
    cluster.folder.write("fleet.yaml", &imported);
    cluster
        .folder
        .write("helm.yaml", deployed.iter().map(|object| format!("---\n{}", to_yaml(object))).collect::<String>());
    let plan = cluster.folder.run(&["plan", "helm.yaml", "fleet.yaml"]).ok().prints(&["Sets: 2 roll runners."]);
    assert!(!plan.stdout.contains(": delete"), "{}", plan.stdout);
    let ours = cluster.apply_fleet("fleet.yaml", &yaml(&imported));
    assert_eq!((uids(), before.len()), (before, 3));

    cluster.tool("doctor").exits(1).prints(&["chart-leftover"]);
    // No pod runs here, which is all that is left to find.
    cluster.tool("doctor --fix").prints(&["controller-not-ready", "\n1 finding"]);
    assert!(!cluster.get(&workloads[0]).to_string().contains("/cleanup-manager-role-name\":\""));
    let unused: Vec<_> = deployed
        .iter()
        .filter(|object| ours.iter().all(|own| arc::address(own) != arc::address(object)))
        .cloned()
        .collect();
    assert_eq!(unused.len(), 6);
    cluster.send("delete --timeout=20s", &unused).ok();
    cluster.tool("doctor").prints(&["controller-not-ready", "\n1 finding"]);
    assert_eq!(cluster.send("diff --server-side", &ours).ok().stdout, "");

    // A field that Helm once set goes when the fleet drops it.
    let bounded = "autoscalingrunnerset linux-x64 -n elsewhere";
    assert_eq!(cluster.get(bounded)["spec"]["maxRunners"], 20);
    cluster.apply_fleet("fleet.yaml", &yaml(&imported.replace("maxRunners: 20", "maxRunners: null")));
    assert_eq!(cluster.get(bounded)["spec"]["maxRunners"], Value::Null);
}
