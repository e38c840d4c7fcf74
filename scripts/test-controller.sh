#!/usr/bin/env bash
# Runs the scenarios against ARC's own controller, whose binaries are in $ARC_BINARIES. See docs/development.md.
# Arguments go to the test runner.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${ARC_BINARIES:?name the folder with the controller binaries: see docs/development.md}"
. scripts/tools.sh

need_api_server
need kube-controller-manager kubernetes-server=1.34
need helm kubernetes-helm
cargo test --locked --test controller -- "$@"
