#!/usr/bin/env bash
# Runs the scenarios under Argo CD, kpt and Flux, whose binaries are in $HOST_BINARIES. See docs/development.md.
# Arguments go to the test runner.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${ARC_BINARIES:?name the folder with the controller binaries: see docs/development.md}"
: "${HOST_BINARIES:?name the folder with Argo CD, kpt and Flux: see docs/development.md}"
. scripts/tools.sh

need_api_server
need kube-controller-manager kubernetes-server=1.34
need kustomize kustomize
need redis-server redis-server
cargo test --locked --test hosts -- "$@"
