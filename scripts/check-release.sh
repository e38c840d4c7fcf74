#!/usr/bin/env bash
# What to check before a release, besides .ci/run: the builds that users get. Each compiles the dependencies anew.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/tools.sh

need_buildah
cargo clippy --locked --no-default-features -- -D warnings
scripts/test-image.sh
scripts/test-install.sh
scripts/test-repository.sh
