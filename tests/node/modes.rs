//! A job in each mode. Its pods are evicted under it, and it goes on to its end.

use std::time::Duration;

use runner_fleet_support::api::CORE;

use crate::scenario::*;

const SECLUDED: &str = "test ! -e /var/run/secrets/kubernetes.io";
/// Its container lives through the eviction, and the daemon still starts another.
const WITH_DOCKER: &str = "load_busybox
    docker run --detach --name service busybox sleep 9999
    checkpoint
    docker exec service true
    echo shared >/tmp/file
    docker run --rm -v /tmp/file:/file -v /var/run/docker.sock:/socket busybox sh -ec 'grep shared /file; test -S /socket'";

#[track_caller]
fn survives_a_drain(scenario: &Scenario, script: &str, pods: usize) -> String {
    let job = scenario.queue(script);
    scenario.checkpoint(job);
    let evicted = scenario.evict();
    assert_eq!(evicted.len(), pods);
    // Longer than the usual grace period.
    std::thread::sleep(Duration::from_secs(35));
    let log = scenario.finish(job);
    scenario.until_gone(&evicted);
    log
}

fn in_a_job_pod() -> String {
    format!("start_container debian:13; in_container '{SECLUDED}; checkpoint; echo made >file'")
}

#[test]
fn without_a_mode_and_restricted() {
    let scenario = Scenario::with_defaults("plain", "{podSecurity: restricted}");
    let script = format!("{SECLUDED}; checkpoint; grep CapBnd /proc/self/status");
    assert!(survives_a_drain(&scenario, &script, 1).contains("0000000000000000"));
}

#[test]
fn an_idle_runner_leaves_at_once_even_if_its_command_ignores_signals() {
    let defaults = "{minRunners: 1, containers: {runner: {command: [sh, -c, 'sleep 20; /home/runner/run.sh; true']}}}";
    let scenario = Scenario::with_defaults("idle", defaults);
    scenario.until_gone(&scenario.evict());
    scenario.run("true");
}

#[test]
fn so_does_one_whose_daemon_is_just_starting() {
    // The start script calls `iptables`, and this one keeps it there for a while.
    let defaults = r##"{containerMode: dind, volumes: {slow: {configMap: {name: slow, defaultMode: 493}}},
        objects: {slow: {apiVersion: v1, kind: ConfigMap, metadata: {name: slow},
          data: {iptables: "#!/bin/sh\n[ $1 = --version ] && sleep 15\nexec /usr/sbin/iptables \"$@\""}}},
        containers: {dind: {volumeMounts: {/usr/local/sbin: slow}}}}"##;
    let scenario = Scenario::with_defaults("starting", defaults);
    scenario.queue("true");
    let has_daemon =
        |pod: &serde_json::Value| pod["status"]["initContainerStatuses"][1]["state"]["running"].is_object();
    scenario.until("the daemon's container runs", || scenario.list(CORE, "pods").iter().any(has_daemon));
    scenario.until_gone(&scenario.evict());
}

#[test]
fn dind_behind_a_proxy() {
    let scenario = Scenario::start("dind", &behind_the_proxy("{containerMode: dind, dind: {sharedPaths: [/tmp]}}"));
    survives_a_drain(&scenario, &format!("{SECLUDED}; docker pull github.test/busybox:1; {WITH_DOCKER}"), 1);
}

#[test]
fn dind_in_a_plain_container() {
    let scenario =
        Scenario::with_defaults("plain-dind", "{containerMode: dind, dind: {sidecar: false, sharedPaths: [/tmp]}}");
    survives_a_drain(&scenario, WITH_DOCKER, 1);
}

#[test]
fn rootless_behind_a_proxy() {
    let spec = behind_the_proxy("{containerMode: dind-rootless, dind: {sharedPaths: [/tmp]}}");
    let script = format!("test ! -e /dev/vda; docker pull github.test/busybox:1; {WITH_DOCKER}");
    survives_a_drain(&Scenario::start("rootless", &spec), &script, 1);
}

#[test]
fn kubernetes_behind_a_proxy() {
    let scenario = Scenario::start("hooks", &behind_the_proxy("{containerMode: kubernetes}"));
    survives_a_drain(&scenario, &format!("{}; grep made file", in_a_job_pod()), 2);
}

#[test]
fn kubernetes_and_restricted() {
    let scenario = Scenario::with_defaults("hooks-restricted", "{containerMode: kubernetes, podSecurity: restricted}");
    assert!(scenario.run("start_container debian:13; in_container 'id -u'; container_step").contains("1001"));
}

/// The runner is not root, and the job makes files as root.
#[test]
fn novolume_behind_a_proxy() {
    let scenario = Scenario::start("novolume", &behind_the_proxy("{containerMode: kubernetes-novolume}"));
    let log = survives_a_drain(&scenario, &format!("id -u; {}; container_step", in_a_job_pod()), 2);
    assert!(log.starts_with("1001") && log.contains("stepped"), "{log}");
    assert_eq!(scenario.list(CORE, "persistentvolumeclaims").len(), 0);
}
