#!/bin/sh
# Builds the image's binary, static and without `check --crds`, at the path given.
set -eu
# With an explicit target, the flag spares build scripts and procedural macros, which cannot be static.
target=$(rustc --print host-tuple)
# These keep the image, which is the function and the agent, under 15 MB.
export CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1 CARGO_PROFILE_RELEASE_OPT_LEVEL=s
RUSTFLAGS="-C target-feature=+crt-static" cargo build --locked --release --no-default-features --features cluster --target "$target"
cp "${CARGO_TARGET_DIR:-target}/$target/release/runner-fleet" "$1"
