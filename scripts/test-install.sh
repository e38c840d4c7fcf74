#!/usr/bin/env bash
# Installs the last commit from its git URL and from its packaged crates, and renders an example outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The debug profile reuses the dependencies that the tests have built.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"

cargo install --quiet --locked --debug --root "$work/git" --git "file://$PWD"
cargo package --quiet --locked --no-verify --allow-dirty --workspace --target-dir "$work/packaged"
# None is published, so the program's crate is given the others by their paths.
patches=()
for crate in "$work"/packaged/package/*.crate; do
  tar -xzf "$crate" -C "$work"
  folder=$(basename "$crate" .crate)
  case ${folder%-*} in
    runner-fleet) program=$work/$folder ;;
    runner-fleet-support) ;;
    *) patches+=(--config "patch.crates-io.${folder%-*}.path='$work/$folder'") ;;
  esac
done
cargo install --quiet --debug --root "$work/crate" --path "$program" "${patches[@]}"

cp examples/minimal/fleet.yaml "$work"
for installed in git crate; do
  (cd "$work" && "$installed/bin/runner-fleet" render fleet.yaml) | diff - tests/cases/minimal/expected.yaml
done
