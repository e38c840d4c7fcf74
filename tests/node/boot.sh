#!/bin/bash
# The first process of the test's virtual machine. It stops at once anywhere else.
set -eu
[ $$ = 1 ] && grep -q runner-fleet-node /proc/cmdline
export PATH=/usr/sbin:/usr/bin
cd "$(dirname "$0")"

mount --make-rshared /
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir -p /dev/shm
mount -t tmpfs tmpfs /dev/shm
# A rootless daemon cannot load these itself.
modprobe -a virtio_net overlay tun veth br_netfilter nft_compat nft_chain_nat xt_{MASQUERADE,addrtype,conntrack,nat,comment}
chmod 666 /dev/net/tun
hostname localhost
echo "127.0.0.1 localhost" >/etc/hosts
: >/etc/resolv.conf
ip link set lo up
ip link set eth0 up
ip address add 10.96.0.15/24 dev eth0
ip route add default via 10.96.0.2
mkdir -p /disks/{0..39} /etc/cni/net.d

cat >/etc/cni/net.d/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "bridge", "bridge": "pods", "isGateway": true,
  "ipam": {"type": "host-local", "subnet": "10.88.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END
iptables -t nat -A POSTROUTING -s 10.88.0.0/24 -o eth0 -j MASQUERADE
cat >containerd.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.k8s.io/pause:3.10"
cni = {bin_dir = "/usr/lib/cni"}
END
containerd --config containerd.toml --log-level warn &
until ctr version >/dev/null 2>&1; do sleep 1; done
ctr --namespace k8s.io images import agent.tar
kubelet --config kubelet.json --kubeconfig kubeconfig --hostname-override localhost --housekeeping-interval 5m &
wait
