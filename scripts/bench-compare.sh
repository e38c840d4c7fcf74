#!/usr/bin/env bash
# Measures runner-fleet against Helm in one run, and prints the tables of docs/performance.md.
# Usage: scripts/bench-compare.sh PATH/TO/charts/gha-runner-scale-set
# Needs helm, kustomize, hyperfine and GNU time. It builds a release's binary, unless PROGRAM is the path of another.
set -euo pipefail
chart=$(realpath "${1:?give the folder of the chart gha-runner-scale-set}")
version=$(sed -n 's/^version: *//p' "$chart/Chart.yaml")
cd "$(dirname "$0")/.."
program=${PROGRAM:-$(scripts/build-release.sh "$(uname -m)-unknown-linux-musl")}
PATH="$(dirname "$(realpath "$program")"):$PATH"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r function-config "$work"
cd "$work"

# Both sides describe the same dind sets, each with a maximum and a memory limit of its own.
values() {
  echo "{githubConfigUrl: 'https://github.com/acme/r$1', githubConfigSecret: app, runnerScaleSetName: r$1-build, maxRunners: $1," \
    "containerMode: {type: dind}, controllerServiceAccount: {name: arc-gha-rs-controller, namespace: arc-systems}," \
    "template: {spec: {containers: [{name: runner, image: 'ghcr.io/actions/actions-runner:latest', command: [/home/runner/run.sh]," \
    "resources: {limits: {memory: $1Mi}}}]}}}"
}
fleet() {
  mkdir "fleet-$1"
  echo "generators: [fleet.yaml]" >"fleet-$1/kustomization.yaml"
  {
    echo "{apiVersion: runnerfleet.dev/v1alpha1, kind: RunnerFleet,"
    echo " metadata: {name: ci, annotations: {config.kubernetes.io/function: 'exec: {path: runner-fleet}'}},"
    echo " spec: {arcVersion: $version, defaults: {githubConfigSecret: app, containerMode: dind}, repositories: {"
    seq "$1" | sed 's|.*|  acme/r&: {runners: {build: {maxRunners: &, containers: {runner: {resources: {limits: {memory: &Mi}}}}}}},|'
    echo " }}}"
  } >"fleet-$1/fleet.yaml"
}
overlay() {
  mkdir "overlay-$1"
  cp "fleet-$1/fleet.yaml" "overlay-$1"
  echo "{resources: [fleet.yaml], components: [../function-config], transformers: [../function-config/render]}" >"overlay-$1/kustomization.yaml"
}
# What the first pass is sent, for a fleet whose images all differ.
pass() {
  echo "{kind: ResourceList, functionConfig: {apiVersion: runnerfleet.dev/v1alpha1, kind: RunnerFleet, metadata: {name: a}, step: prepare}, items: ["
  sed 's|^\(  acme/\(r[0-9]*\).*runner: {\)|\1image: example.com/\2:1, |' "fleet-$1/fleet.yaml"
  echo "]}"
}
head_of_fleet() {
  printf 'apiVersion: runnerfleet.dev/v1alpha1\nkind: RunnerFleet\nmetadata: {name: ci}\nspec:\n arcVersion: %s\n' "$version"
  echo ' defaults: {githubConfigSecret: app, maxRunners: << vars.most >>, vars: {most: 2}}'
}
teams() {
  mkdir "teams-$1"
  { head_of_fleet; echo ' teams:'; seq "$1" | sed 's|.*|  t&: {repositories: [acme/r&], limits: {maxRunners: 5}}|'; } >"teams-$1/fleet.yaml"
  for n in $(seq "$1"); do
    echo "{apiVersion: runnerfleet.dev/v1alpha1, kind: RunnerTeam, metadata: {name: t$n}, spec: {repositories: {acme/r$n: {runners: {a: {}}}}}}" >"teams-$1/t$n.yaml"
  done
}
one_team() {
  mkdir "team-$1"
  { head_of_fleet; echo ' teams: {t: {repositories: ['; seq "$1" | sed 's|.*|  acme/r&,|'; echo ' ]}}'; } >"team-$1/fleet.yaml"
  {
    echo "{apiVersion: runnerfleet.dev/v1alpha1, kind: RunnerTeam, metadata: {name: t}, spec: {repositories: {"
    seq "$1" | sed 's|.*|  acme/r&: {runners: {a: {}}},|'
    echo "}}}"
  } >"team-$1/t.yaml"
}
kustomizations() {
  cp -r fleet-1 "kustomizations-$1"
  rm "kustomizations-$1/kustomization.yaml"
  for n in $(seq "$1"); do
    mkdir "kustomizations-$1/"{prefix,component}"-$n"
    echo "{namePrefix: a-, resources: [../base]}" >"kustomizations-$1/prefix-$n/kustomization.yaml"
    echo "{components: [../part]}" >"kustomizations-$1/component-$n/kustomization.yaml"
  done
}
environments() {
  head_of_fleet
  printf ' organizations: {acme: {runners: {a: {}}}}\n environments:\n'
  seq "$1" | sed 's|.*|  e&: {defaults: {vars: {most: &}}}|'
}
windows() {
  head_of_fleet
  printf ' agent: {image: runner-fleet:1}\n organizations: {acme: {runners: {a: {maxRunners: 9, schedule: {timeZone: UTC, windows: {\n'
  seq "$1" | awk '{ printf "  w%d: {from: \"%02d:%02d\", minRunners: %d},\n", $1, $1 / 60 % 24, $1 % 60, $1 % 9 }'
  echo "  }}}}}}"
}
# Five environments, and each set changes in each of them.
change() {
  mkdir "change-$1"
  for side in 1 2; do
    {
      head_of_fleet
      echo ' repositories:'
      seq "$1" | sed 's|.*|  acme/r&: {runners: {a: {}}}|'
      echo ' environments:'
      seq 5 | sed "s|.*|  e&: {defaults: {vars: {most: $side&}}}|"
    } >"change-$1/$side.yaml"
  done
}
# Each set has a namespace of its own, and so a Secret of its own that the manifests lack.
manifests() {
  { head_of_fleet; echo ' repositories:'; seq "$1" | sed 's|.*|  acme/r&: {namespace: n&, runners: {a: {}}}|'; } | runner-fleet render -
}
resource_list() {
  printf 'kind: ResourceList\nfunctionConfig:\n'
  sed 's/^/  /' fleet-1/fleet.yaml
  echo "items:"
  seq "$1" | sed 's|.*|- apiVersion: v1\n  kind: ConfigMap\n  metadata:\n    name: item-&\n  data:\n    key: value|'
}

for count in 1 100 1000 10000; do fleet $count; done
overlay 100
for count in 1000 10000; do
  pass $count >"first-$count.yaml"
  { runner-fleet <"first-$count.yaml"; echo functionConfig:; sed 's/^/  /' function-config/render/render.yaml; } >"last-$count.yaml"
done
for count in 10000 100000; do resource_list $count >"items-$count.yaml"; done
for count in 200 2000; do manifests $count >"manifests-$count.yaml"; done
for count in 200 2000; do teams $count && environments $count >"environments-$count.yaml"; done
for count in 1000 10000; do one_team $count && kustomizations $((count / 10)); done
for count in 300 3000; do windows $count >"windows-$count.yaml" && change $count; done
values 1 >values.yaml
mkdir -p umbrella/charts inflated/charts
cp -r "$chart" umbrella/charts/gha-runner-scale-set
cp -r "$chart" inflated/charts/gha-runner-scale-set
printf 'apiVersion: v2\nname: umbrella\nversion: 1.0.0\ndependencies:\n' >umbrella/Chart.yaml
echo "helmCharts:" >inflated/kustomization.yaml
for n in $(seq 100); do
  echo "- {name: gha-runner-scale-set, version: $version, alias: r$n}" >>umbrella/Chart.yaml
  echo "r$n: $(values "$n")" >>umbrella/values.yaml
  echo "- {name: gha-runner-scale-set, releaseName: r$n, namespace: arc-runners, valuesMerge: replace, valuesInline: $(values "$n")}" >>inflated/kustomization.yaml
done

# does_the_job SETS COMMAND
does_the_job() {
  local made
  made=$(sh -c "$2" | awk '/^(  )?kind: AutoscalingRunnerSet$/ { count++ } END { print count + 0 }')
  [ "$made" = "$1" ] || { echo "$2 made $made sets, not $1" >&2; exit 1; }
}
# sample COMMAND: the median of one round, in milliseconds.
sample() {
  local shell=none
  [[ $1 == *"<"* ]] && shell=default
  hyperfine --shell "$shell" --min-runs 1 --max-runs 20 --style none --export-csv times.csv "$1" >/dev/null 2>&1
  awk -F, 'NR == 2 { printf "%.1f\n", $4 * 1000 }' times.csv
}
# row TITLE SETS COMMAND SETS COMMAND. The two take turns, so that a busy minute slows both.
row() {
  local first second
  does_the_job "$2" "$3"
  does_the_job "$4" "$5"
  rm -f first second
  for _ in 1 2 3 4 5; do
    sample "$3" >>first
    sample "$5" >>second
  done
  first=$(sort -n first | sed -n 3p)
  second=$(sort -n second | sed -n 3p)
  echo "| $1 | $first ms | $second ms | $(awk "BEGIN { printf \"%.1f\", $second / $first }") |"
}
shopt -s inherit_errexit
build="kustomize build --enable-alpha-plugins --enable-exec"

printf '| Job | runner-fleet | Helm | Ratio |\n|---|---|---|---|\n'
row "Render 1 set" 1 "runner-fleet render fleet-1/fleet.yaml" 1 "helm template r1 $chart -f values.yaml"
row "Render 100 sets" 100 "runner-fleet render fleet-100/fleet.yaml" 100 "helm template all umbrella"
row "\`kustomize build\` of 100 sets, rendered last" 100 "$build overlay-100" 100 "kustomize build --enable-helm inflated"
row "The same under \`generators\`" 100 "$build fleet-100" 100 "kustomize build --enable-helm inflated"

printf '\n| Ten times the work | Before | After | Ratio |\n|---|---|---|---|\n'
row "Render 1,000 sets, then 10,000" 1000 "runner-fleet render fleet-1000/fleet.yaml" 10000 "runner-fleet render fleet-10000/fleet.yaml"
row "The function's first pass for 1,000 sets, then 10,000" 0 "runner-fleet <first-1000.yaml" 0 "runner-fleet <first-10000.yaml"
row "Its last pass" 1000 "runner-fleet <last-1000.yaml" 10000 "runner-fleet <last-10000.yaml"
row "Pass on 10,000 items, then 100,000" 1 "runner-fleet <items-10000.yaml" 1 "runner-fleet <items-100000.yaml"
row "Render 200 teams, then 2,000" 200 "runner-fleet render teams-200" 2000 "runner-fleet render teams-2000"
row "Render a team with 1,000 repositories, then 10,000" 1000 "runner-fleet render team-1000" 10000 "runner-fleet render team-10000"
row "Check beside 200 kustomizations, then 2,000" 0 "runner-fleet check kustomizations-100" 0 "runner-fleet check kustomizations-1000"
row "Check 200 environments, then 2,000" 0 "runner-fleet check environments-200.yaml" 0 "runner-fleet check environments-2000.yaml"
row "Check the manifests of 200 namespaces, then 2,000" 0 "runner-fleet check manifests-200.yaml" 0 "runner-fleet check manifests-2000.yaml"
row "List 1,000 sets, then 10,000" 0 "runner-fleet list fleet-1000/fleet.yaml" 0 "runner-fleet list fleet-10000/fleet.yaml"
row "List a schedule of 300 windows, then 3,000" 0 "runner-fleet list windows-300.yaml" 0 "runner-fleet list windows-3000.yaml"
row "Plan 300 changed sets in five environments, then 3,000" \
  0 "runner-fleet plan change-300/1.yaml change-300/2.yaml" 0 "runner-fleet plan change-3000/1.yaml change-3000/2.yaml"

megabytes() { echo $(($(/usr/bin/time -f %M runner-fleet "$@" 2>&1 >/dev/null) * 1024 / 1000000)); }
printf '\nPeak memory for 10,000 sets: %s MB, and %s MB in the last pass.\n' \
  "$(megabytes render fleet-10000/fleet.yaml)" "$(megabytes <last-10000.yaml)"
