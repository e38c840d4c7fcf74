#!/usr/bin/env bash
# Builds the program as a release has it, for the target given, and prints its path. A musl target needs musl-gcc.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${1:?give a target, such as x86_64-unknown-linux-musl}

# Without a fixed address, each start would relocate some 20,000 pointers. That is much of the time for a small fleet.
if [[ $target == *-musl ]]; then export RUSTFLAGS="-C relocation-model=static"; fi
cargo build --quiet --locked --package runner-fleet --profile dist --target "$target"
echo "$(cd "${CARGO_TARGET_DIR:-target}" && pwd)/$target/dist/runner-fleet"
