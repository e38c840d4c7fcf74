#!/usr/bin/env bash
# Measures what it costs to refuse input that is over each limit. Needs GNU time.
set -eu
cd "$(dirname "$0")/.."
program=${PROGRAM:-$(scripts/build-release.sh "$(uname -m)-unknown-linux-musl")}
program=$(realpath "$program")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# refuse TITLE, with the input on standard input
refuse() {
  cat >"$work/input.yaml"
  /usr/bin/time -o "$work/time" -f '%e %M' "$program" check "$work/input.yaml" 2>&1 | grep '^error\[limit\]' >/dev/null
  tail -n 1 "$work/time" | awk -v title="$1" '{ printf "| %s | %s s | %d MB |\n", title, $1, $2 * 1024 / 1e6 }'
}
fleet() { printf 'apiVersion: runnerfleet.dev/v1alpha1\nkind: RunnerFleet\nmetadata: {name: ci}\nspec:\n arcVersion: 0.14.2\n'; }

printf '| Input | Time | Peak memory |\n|---|---|---|\n'
head -c 33M /dev/zero | tr '\0' '#' | refuse "33 MiB"
head -c 1M /dev/zero | tr '\0' '[' | refuse "A million open brackets"
seq 2400000 | sed 's/.*/k&: {}/' | refuse "2.4 million keys"
{ echo 'l0: &l0 {}'; seq 40 | awk '{ print "l" $1 ": &l" $1 " {a: *l" $1 - 1 ", b: *l" $1 - 1 "}" }'; } | refuse "Aliases that double 40 times"
{
  fleet; echo ' defaults:'; echo '  runners:'; seq 10000 | sed 's/.*/   r&: {}/'
  echo ' organizations:'; seq 10000 | sed 's/.*/  o&: {}/'
} | refuse "10,000 runners in each of 10,000 scopes"
{
  fleet; echo ' organizations: {acme: {runners: {a: {}}}}'; echo ' defaults:'; echo '  vars:'; echo '   v41: ab'
  seq 40 | awk '{ print "   v" $1 ": <<vars.v" $1 + 1 ">><<vars.v" $1 + 1 ">>" }'
} | refuse "Variables that double 40 times"
{ fleet; echo ' profiles:'; seq 50000 | awk '{ print "  p" $1 ": {extends: [p" $1 + 1 "]}" }'; } | refuse "A chain of 50,000 profiles"
{
  fleet; echo ' profiles:'; seq 5000 | sed 's/.*/  p&: {}/'; echo "  all: {extends: [$(seq -f 'p%g' -s , 5000)]}"
  echo ' organizations:'; echo '  acme:'; echo '   runners:'; seq 19000 | sed 's/.*/    r&: {extends: [all]}/'
} | refuse "19,000 runners that each extend 5,000 profiles"
{
  fleet; echo " serviceAccounts: {a: {clusterRoles: [$(seq -f 'c%g' -s , 1000)]}}"
  echo ' defaults: {githubConfigSecret: s, serviceAccountName: a, runners: {a: {}}}'
  echo ' organizations:'; seq 1000 | sed 's/.*/  o&: {namespace: n&}/'
} | refuse "An account with 1,000 ClusterRoles in 1,000 namespaces"
{
  fleet; echo ' environments:'; seq 1000 | sed 's/.*/  e&: {}/'
  echo ' organizations:'; echo '  acme:'; echo '   githubConfigSecret: s'; echo '   runners:'; seq 1000 | sed 's/.*/    r&: {}/'
} | refuse "1,000 environments of 1,000 runners"
