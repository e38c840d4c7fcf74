#!/usr/bin/env bash
# Gets the program once, and kustomize if it needs one, into pre-commit's clone of this project, and runs it. pre-commit's own `language: rust` would
# always compile, and ignores Cargo.lock.
set -euo pipefail
project=$(dirname "$0")/..
program="$project/target/hook/bin/runner-fleet"

if [ ! -x "$program" ]; then
  # During a commit, git's variables point to the user's repository.
  clone=(git --git-dir "$project/.git")
  "$project/scripts/get-program.sh" "$project/target/hook" "$("${clone[@]}" config remote.origin.url)" "$("${clone[@]}" rev-parse HEAD)"
fi
"$project/scripts/get-kustomize.sh" "$project/target/hook" "$@"
PATH="$PATH:$(cd "$project/target/hook/bin" && pwd)" exec "$program" "$@"
