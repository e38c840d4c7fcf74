#!/usr/bin/env bash
# Prints the tables under "On a cluster" of docs/performance.md. It needs what scripts/test-e2e.sh does, and GNU time.
# With the argument `large`, `guard` or `waiting`, it runs only that part; the last takes ten minutes.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/tools.sh
need_api_server

program=${PROGRAM:-$(scripts/build-release.sh "$(uname -m)-unknown-linux-musl")}
RELEASE_BINARY=$(realpath "$program")
export RELEASE_BINARY ARC_CRDS="${ARC_CRDS:-${E2E_DATA:-$PWD/../shared}/crds}"
cargo test --quiet --locked --test cluster-benchmark -- "$@"
