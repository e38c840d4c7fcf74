#!/usr/bin/env bash
# Runs the end-to-end tests, after installing the programs that they need where those are missing.
# Arguments go to the test runner. docs/testing.md describes the variables.
set -euo pipefail
cd "$(dirname "$0")/.."
. tests/tools.sh

need_e2e_tools
export KUSTOMIZE_5_4="$tools/kustomize-5.4/bin/kustomize"

export E2E_DATA="${E2E_DATA:-$PWD/../shared}"
export ARC_CRDS="${ARC_CRDS:-$E2E_DATA/crds}"
SIMULATION_SAMPLE=$(mktemp)
export SIMULATION_SAMPLE
trap 'rm -f "$SIMULATION_SAMPLE"' EXIT
cargo test --quiet --locked --lib simulation::a_sample
# The tests spend part of their time waiting for a server.
export RUST_TEST_THREADS="${RUST_TEST_THREADS:-$(($(nproc) + 1))}"
cargo test --locked --test e2e -- "$@"
