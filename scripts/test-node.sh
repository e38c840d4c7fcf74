#!/usr/bin/env bash
# Runs the scenarios on a real node, whose disk is in $NODE_FILES. See docs/development.md.
# Arguments go to the test runner. The agent's image is made around a release's binary, unless PROGRAM names a static one.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${NODE_FILES:?name the folder with the disk of the node: see docs/development.md}"
: "${ARC_CRDS:?name the folder with the CRDs of ARC: see docs/development.md}"
. scripts/tools.sh

need_api_server
need kube-scheduler kubernetes-server=1.34
need kube-controller-manager kubernetes-server=1.34
need helm kubernetes-helm
need_buildah
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

mkdir "$work/context"
cp -r Containerfile container "$work/context"
cp "${PROGRAM:-$(scripts/build-release.sh x86_64-unknown-linux-musl)}" "$work/context/runner-fleet"
buildah build --quiet --isolation chroot --pull-never --build-arg BINARY=prebuilt --tag runner-fleet "$work/context" >/dev/null
buildah push --quiet runner-fleet "docker-archive:$work/agent.tar:localhost/runner-fleet:node"
AGENT_ARCHIVE=$work/agent.tar cargo test --locked --test node -- "$@"
