#!/usr/bin/env bash
# Lints and compiles the workspace's targets, for .ci/run. They are static, so that one can go in the image.
# Bash, since dash drops the variables of cargo that have a dash in their name.
if [ -z "${CARGO_CRATE_NAME:-}" ]; then
  # Cargo is only asking what the compiler can do.
  exec "$@"
fi
exec clippy-driver "$@" -D warnings -C target-feature=+crt-static
