#!/usr/bin/env bash
# Runs the end-to-end tests, after installing the programs that they need where those are missing.
# Arguments go to the test runner. docs/development.md describes the variables.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/tools.sh

need_e2e_tools
export KUSTOMIZE_5_4="$tools/kustomize-5.4/bin/kustomize"

# A folder that a variable names must exist, or its tests fail. Only a default one may be missing.
if [ -z "${E2E_DATA:-}" ] && [ -d ../shared ]; then export E2E_DATA="$PWD/../shared"; fi
if [ -z "${ARC_CRDS:-}" ] && [ -n "${E2E_DATA:-}" ]; then export ARC_CRDS="$E2E_DATA/crds"; fi
need flux flux=2
if [ -n "${ARC_CHARTS:-}" ]; then need helm kubernetes-helm; fi

skipped=() left_out=""
# leave_out WHAT_IS_MISSING FILTER...
leave_out() {
  local test
  left_out+="Not run, for lack of $1:"$'\n'
  shift
  for test in $(cargo test --quiet --locked --test e2e -- --list "$@" | sed -n 's/: test$//p'); do
    skipped+=(--skip "$test")
    left_out+="  $test"$'\n'
  done
}
[ -n "${E2E_DATA:-}" ] || leave_out "the public configurations (E2E_DATA)" public::
[ -n "${E2E_DATA:-}${ARC_CHARTS:-}" ] || leave_out "ARC's charts (ARC_CHARTS)" charts:: migration::
[ -n "${ARC_CHARTS:-}" ] || leave_out "ARC's charts themselves (ARC_CHARTS)" recipes::helm::
[ -n "${ARC_CRDS:-}" ] || leave_out "ARC's CRDs (ARC_CRDS)" --skip kustomize:: --skip repository:: --skip release_download::

SIMULATION_SAMPLE=$(mktemp)
export SIMULATION_SAMPLE
trap 'rm -f "$SIMULATION_SAMPLE"' EXIT
cargo test --quiet --locked --test simulation a_sample
# The tests spend part of their time waiting for a server.
export RUST_TEST_THREADS="${RUST_TEST_THREADS:-$(($(nproc) + 1))}"
cargo test --locked --test e2e -- "${skipped[@]}" "$@"
printf %s "$left_out"
