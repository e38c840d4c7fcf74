#!/usr/bin/env bash
# Builds the program once, in pre-commit's clone of this project, and runs it. pre-commit's own `language: rust` ignores
# Cargo.lock, so any release of a dependency could break the hook.
set -euo pipefail
project=$(dirname "$0")
program="$project/target/hook/bin/runner-fleet"

if [ ! -x "$program" ]; then
  if ! command -v cargo >/dev/null; then
    echo "error: this hook builds runner-fleet with cargo, which is not on the PATH: install Rust, or use the id runner-fleet-installed" >&2
    exit 2
  fi
  # From here, so that the toolchain and the Cargo settings of the user's repository do not apply.
  (cd "$project" && cargo install --locked --path . --root target/hook)
fi
exec "$program" "$@"
