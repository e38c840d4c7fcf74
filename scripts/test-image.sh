#!/usr/bin/env bash
# Builds the Containerfile's final stage, and runs it as kustomize, kpt and Argo CD would.
# Usage: scripts/test-image.sh [STATIC-BINARY]. Without one it builds the image's own, and holds the image to 15 MB.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
buildah() { command buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs "$@"; }

mkdir "$work/context"
cp -r Containerfile container "$work/context"
if [ $# -gt 0 ]; then
  cp "$1" "$work/context/runner-fleet"
else
  scripts/build-image-binary.sh "$work/context/runner-fleet"
fi
buildah build --quiet --isolation chroot --pull-never --build-arg BINARY=prebuilt --tag runner-fleet "$work/context" >/dev/null
container=$(buildah from --pull-never runner-fleet)

if [ $# -eq 0 ]; then
  size=$(du -sb "$(buildah mount "$container")" | cut -f1)
  echo "the image holds $size bytes"
  [ "$size" -lt 15000000 ]
fi
config=$(buildah inspect --type image --format '{{.OCIv1.Config.User}} {{.OCIv1.Config.Entrypoint}} {{.OCIv1.Config.Labels}}' runner-fleet)
[[ $config == "nobody [/runner-fleet] "*org.opencontainers.image.title:runner-fleet* ]]

run() { buildah run --isolation chroot "$@"; }
{
  printf 'apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems: []\nfunctionConfig:\n'
  sed 's/^/  /' examples/minimal/fleet.yaml
} | run --user nobody "$container" /runner-fleet >"$work/output.yaml"
grep -q '^  kind: AutoscalingRunnerSet$' "$work/output.yaml"
run --user nobody "$container" /runner-fleet --help | grep 'KRM function' >/dev/null
# As the agent's CronJob would, but with no server to reach.
! run --user 65534 "$container" /runner-fleet agent --in-cluster 2>"$work/agent.log" || exit 1
grep -q 'KUBERNETES_SERVICE_HOST is not set' "$work/agent.log"
run --user 65534 "$container" /runner-fleet list - --at 2027-01-04T06:00:00Z --format json <examples/schedules/fleet.yaml |
  grep '"minRunners": 10' >/dev/null

mkdir -m 777 "$work/plugins"
run --user 999 --volume "$work/plugins:/plugins" "$container" /runner-fleet install-plugin /plugins
cmp "$work/context/runner-fleet" "$work/plugins/runnerfleet.dev/v1alpha1/runnerfleet/RunnerFleet"
