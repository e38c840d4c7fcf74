//! One cluster with one node and ARC's controller, which all scenarios share. The control plane runs on the host.

use std::net::TcpListener;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use runner_fleet_support::api::kubeconfig;
use runner_fleet_support::cluster::Cluster;
use runner_fleet_support::*;

use crate::actions::Actions;
use crate::gateway;

/// These three are all that the machine can reach. `boot.sh` has its own address.
pub const API_SERVER: &str = "10.96.0.1";
pub const GITHUB: &str = "http://10.96.0.100";
pub const PROXY: &str = "http://10.96.0.101:3128";
/// Only the proxy knows this name.
pub const PRIVATE_HOST: &str = "github.test";
pub const AGENT_IMAGE: &str = "localhost/runner-fleet:node";
/// As many as `boot.sh` makes. Each serves one claim.
const DISKS: usize = 40;

pub static MACHINE: LazyLock<Machine> = LazyLock::new(Machine::start);

pub struct Machine {
    pub cluster: Cluster,
    pub actions: Arc<Actions>,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// An emulated node takes its time.
pub fn comes_true(mut is_so: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < Duration::from_mins(6) {
        if is_so() {
            return true;
        }
        std::thread::sleep(Duration::from_secs(1));
    }
    false
}

impl Machine {
    fn start() -> Self {
        let (mut cluster, actions) = (Cluster::with_services("10.96.0.0/24"), Actions::start());
        cluster.install_crds_from(&setting("ARC_CRDS").join("0.14.2"));
        let proxy_port = gateway::start(&mut cluster, actions.port);
        boot(&mut cluster, actions.port, proxy_port);
        cluster.folder.write("system", kubeconfig(&cluster.url, "system").to_string());
        cluster.folder.write("ca.crt", cluster.certificate());
        cluster.spawn("kube-scheduler --kubeconfig=system --leader-elect=false --secure-port=0");
        cluster.spawn(
            "kube-controller-manager --kubeconfig=system --leader-elect=false --secure-port=0 --root-ca-file=ca.crt \
             --controllers=deployment,replicaset,job,garbagecollector,namespace,serviceaccount,root-ca-cert-publisher,\
             persistentvolume-binder,ephemeral-volume,pvc-protection",
        );
        cluster.send("create", &Vec::from_iter((0..DISKS).map(disk))).ok();
        let is_ready = || cluster.kubectl("wait node/localhost --for=condition=Ready --timeout=5s").code == 0;
        assert!(comes_true(is_ready), "the node did not start:\n{}", cluster.folder.read("console.log"));
        cluster.kubectl("taint node localhost node.kubernetes.io/not-ready-").ok();
        let controller =
            yaml("{arcVersion: 0.14.2, createNamespaces: true, controller: {install: true, metrics: {enabled: true}}}");
        cluster.tool_apply(&fleet_of(&controller), "--yes").ok();
        cluster.kubectl("rollout status deployment/arc-gha-rs-controller -n arc-systems --timeout=5m").ok();
        Self { cluster, actions }
    }
}

/// The machine's own files reach it as a tar on a second disk. What it writes to the first is thrown away.
fn boot(cluster: &mut Cluster, github_port: u16, proxy_port: u16) {
    let (folder, files, kubelet_port) = (&cluster.folder, setting("NODE_FILES"), free_port());
    let kubelet = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration", "port": kubelet_port,
        "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
        "authorization": {"mode": "AlwaysAllow"}, "makeIPTablesUtilChains": false,
        "localStorageCapacityIsolation": false, "imageGCHighThresholdPercent": 100, "evictionHard": {"memory.available": "1Mi"},
    });
    folder.write("guest/kubelet.json", kubelet.to_string());
    folder.write("guest/kubeconfig", kubeconfig(&format!("https://{API_SERVER}"), "system").to_string());
    folder.write("guest/boot.sh", include_str!("boot.sh"));
    folder.write("guest/agent.tar", std::fs::read(setting("AGENT_ARCHIVE")).unwrap());
    folder.exec("tar", &["-cf", "guest.tar", "guest"]).ok();
    let api_port: u16 = cluster.url.rsplit(':').next().unwrap().parse().unwrap();
    let address = |url: &'static str| url.trim_start_matches("http://");
    let ways = [
        (format!("{API_SERVER}:443"), api_port),
        (format!("{}:80", address(GITHUB)), github_port),
        (address(PROXY).to_owned(), proxy_port),
    ];
    let ways = ways.map(|(inside, port)| format!("guestfwd=tcp:{inside}-cmd:socat - TCP:127.0.0.1:{port}")).join(",");
    let files = files.display();
    folder.write(
        "qemu.sh",
        format!(
            "exec qemu-system-x86_64 -accel tcg,thread=multi,tb-size=1024 -cpu Nehalem -smp 2 -m 8G -display none -no-reboot \
             -serial file:console.log -kernel '{files}/vmlinuz' -initrd '{files}/initrd.img' \
             -drive 'file={files}/disk.img,format=raw,if=virtio,snapshot=on' -drive file=guest.tar,format=raw,if=virtio \
             -nic 'user,model=virtio-net-pci,restrict=on,ipv6=off,net=10.96.0.0/24,{ways},hostfwd=tcp:127.0.0.1:{kubelet_port}-:{kubelet_port}' \
             -append 'runner-fleet-node root=/dev/vda rw console=ttyS0 quiet panic=-1 net.ifnames=0 mitigations=off \
             init=/bin/bash -- -c \"tar -xf /dev/vdb && exec bash guest/boot.sh\"'"
        ),
    );
    cluster.spawn("sh qemu.sh");
}

/// A folder that is root's, as a new disk is.
fn disk(number: usize) -> Value {
    let anywhere = json!([{"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}]);
    json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": format!("disk-{number}")}, "spec": {
        "capacity": {"storage": "100Gi"}, "accessModes": ["ReadWriteOnce", "ReadWriteMany"],
        "local": {"path": format!("/disks/{number}")}, "nodeAffinity": {"required": {"nodeSelectorTerms": anywhere}},
    }})
}
