#!/usr/bin/env bash
# Runs the end-to-end tests, after installing the programs that they need where those are missing.
# Arguments go to the test runner. docs/testing.md describes the variables.
set -euo pipefail
cd "$(dirname "$0")/.."
. tests/tools.sh

need kustomize kustomize
need kubectl kubernetes-client=1.34
need kube-apiserver kubernetes-server=1.34
need etcd etcd
need openssl openssl
need actionlint actionlint
# The oldest that a supported Argo CD bundles.
conda_install kustomize-5.4 kustomize=5.4.3
export KUSTOMIZE_5_4="$tools/kustomize-5.4/bin/kustomize"

export E2E_DATA="${E2E_DATA:-$PWD/../shared}"
export ARC_CRDS="${ARC_CRDS:-$E2E_DATA/crds}"
cargo test --locked --test e2e -- "$@"
