#!/bin/sh
# Builds the image's binary, static and without `check --crds`, at the path given.
set -eu
# With an explicit target, the flag spares build scripts and procedural macros, which cannot be static.
target=$(rustc --print host-tuple)
# Optimizing our own code for size too keeps the image, which is the function and the agent, under 15 MB.
RUSTFLAGS="-C target-feature=+crt-static" cargo build --locked --package runner-fleet --profile dist --no-default-features --features cluster \
  --config 'profile.dist.package.runner-fleet-core.opt-level="s"' --target "$target"
cp "${CARGO_TARGET_DIR:-target}/$target/dist/runner-fleet" "$1"
