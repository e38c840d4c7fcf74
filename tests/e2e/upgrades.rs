//! A minor upgrade deletes nothing until it knows that it can create.

use crate::apply::whole;
use crate::cluster::Cluster;
use crate::support::*;

const SMALL: &str = "autoscalingrunnerset web-small -n arc-runners";

fn on(version: &str, more: &str) -> Value {
    whole(&format!("{{arcVersion: {version}, controller: {{install: true}}, lifecycle: {{guard: false}}, {more}}}"))
}

#[test]
fn what_can_be_foreseen_is_refused_first() {
    let cluster = Cluster::start();
    let crds = setting("ARC_CRDS");
    cluster.install_crds("0.13.1");
    cluster.tool_apply(&on("0.13.1", ""), "--yes").ok();
    for file in files(&crds.join("0.14.2")).into_iter().chain(files(&crds.join("0.13.1"))) {
        cluster.folder.write(std::path::Path::new("old").join(file.file_name().unwrap()), read(&file));
    }
    let (new_crds, uid) =
        (format!("--yes --crds {}", crds.join("0.14.2").display()), cluster.get(SMALL)["metadata"]["uid"].clone());
    cluster.assert_refuses(|| cluster.tool_apply(&on("0.14.2", ""), "--yes --crds old"), &["is older than ARC 0.14.2"]);
    let misspelt =
        "defaults: {objects: {a: {apiVersion: v1, kind: ResourceQuota, metadata: {name: a}, spec: {hardd: {}}}}}";
    cluster.assert_refuses(
        || cluster.tool_apply(&on("0.14.2", misspelt), &new_crds),
        &["ResourceQuota arc-runners/a", "hardd"],
    );
    assert_eq!(cluster.get(SMALL)["metadata"]["uid"], uid);

    let template = &cluster.get("deployment arc-gha-rs-controller -n arc-systems")["spec"]["template"];
    let mut evicted =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "evicted", "namespace": "arc-systems"}});
    merge(&mut evicted, template);
    cluster.send("create", &[evicted]).ok();
    cluster
        .kubectl(
            r#"patch pod evicted -n arc-systems --subresource=status --type=merge -p {"status":{"phase":"Failed"}}"#,
        )
        .ok();
    let run = cluster.tool_apply(&on("0.14.2", ""), &new_crds).ok();
    assert!(!run.stdout.contains("has changed since"), "{}", run.stdout);
    assert_eq!(cluster.get(SMALL)["metadata"]["labels"]["app.kubernetes.io/version"], "0.14.2");
    cluster.assert_refuses(|| cluster.tool_apply(&on("0.14.2", ""), "--yes --crds old"), &["is older than"]);
}
