#!/usr/bin/env bash
# Installs the last commit from its git URL and from its packaged crate, and renders an example outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The debug profile reuses the dependencies that the tests have built.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"

cargo install --quiet --locked --debug --root "$work/git" --git "file://$PWD"
cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$work/packaged"
tar -xzf "$work"/packaged/package/runner-fleet-*.crate -C "$work"
cargo install --quiet --locked --debug --root "$work/crate" --path "$work"/runner-fleet-*/

cp examples/minimal/fleet.yaml "$work"
for installed in git crate; do
  (cd "$work" && "$installed/bin/runner-fleet" render fleet.yaml) | diff - tests/cases/minimal/expected.yaml
done
