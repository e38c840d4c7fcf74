#!/usr/bin/env bash
# Runs what `init --github` writes under pre-commit and Renovate, with the last commit in the place of the published project.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/tools.sh
need pre-commit pre-commit
need kustomize kustomize
conda_install node nodejs=24
PATH="$tools/node/bin:$tools/renovate/node_modules/.bin:$PATH"
[ -x "$tools/renovate/node_modules/.bin/renovate" ] || npm install --silent --ignore-scripts --prefix "$tools/renovate" renovate@44
cargo build --quiet --locked
PATH="$(realpath "${CARGO_TARGET_DIR:-target}/debug"):$PATH"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

git clone --quiet . "$work/source"
git -C "$work/source" tag --force "v$(runner-fleet --version | cut -d ' ' -f 2)"
export PRE_COMMIT_HOME="$work/hooks"
git init --quiet "$work/fleet"
cd "$work/fleet"
runner-fleet init acme/web --github --env staging 2>/dev/null
# A folder has no releases, so the hook compiles the program and asks no server.
sed -i "s|repo: .*|repo: $work/source|" .pre-commit-config.yaml
git add --all

pre-commit run --all-files --verbose >"$work/build" || { cat "$work/build"; exit 1; }
grep 'Installed package .runner-fleet' "$work/build"
# Cargo says this when it picks versions of its own.
if grep 'Locking [0-9]* packages' "$work/build"; then exit 1; fi

for hook in runner-fleet runner-fleet-installed; do
  sed -i "s/id: runner-fleet$/id: $hook/" .pre-commit-config.yaml
  pre-commit run --all-files
  sed -i 's/maxRunners/maxRuners/' fleet/fleet.yaml
  if pre-commit run --all-files >"$work/refusal"; then exit 1; fi
  grep 'did you mean .maxRunners' "$work/refusal"
  git checkout --quiet fleet/fleet.yaml
done

mkdir fleet/teams
cat >fleet/teams/web.yaml <<'IMAGES'
a: {image: "registry.example.com:5000/runner:1.2.3"}
b: {image: docker:28-dind}
c: {image: registry.example.com:5000/untagged}
d: {image: "python:3.12-<< vars.base >>"}
IMAGES
git add --all
renovate-config-validator --strict >"$work/validation" || { cat "$work/validation"; exit 1; }
# This only reads the files, and asks no registry.
LOG_FORMAT=json renovate --platform=local --dry-run=extract | grep '"packageFiles"' >"$work/found.json"
node -p "require('$work/found.json').packageFiles.regex.flatMap(file => file.deps).map(d => d.depName + ' ' + d.currentValue).join('\n')" |
  diff - <(
    echo "ghcr.io/actions/gha-runner-scale-set-controller $(sed -n 's/^  arcVersion: //p' fleet/fleet.yaml)"
    echo "registry.example.com:5000/runner 1.2.3"
    echo "docker 28-dind"
  )
