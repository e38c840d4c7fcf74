name: runner-fleet
description: Check a RunnerFleet, and show in the job's summary what a change to it will do
inputs:
  path:
    description: The folder with the fleet, its team files and its overlays
    default: .
  base:
    description: The same folder as it is on the base branch. Without it there is no plan
    default: ""
  fail-on:
    description: Changes that fail the job, from delete, recreate and rights, with commas between them
    default: ""
runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      env:
        SOURCE: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
        FLEET: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
      run: |
        # An action that is used by its path has no source, and is compiled.
        "$GITHUB_ACTION_PATH/scripts/get-program.sh" "$RUNNER_TEMP/runner-fleet" "${SOURCE:+$GITHUB_SERVER_URL/$SOURCE}" "$REF" --no-default-features
        for folder in "$FLEET" ${BASE:+"$BASE"}; do
          "$GITHUB_ACTION_PATH/scripts/get-kustomize.sh" "$RUNNER_TEMP/runner-fleet" check -- "$folder"
        done
        echo "$RUNNER_TEMP/runner-fleet/bin" >>"$GITHUB_PATH"
    - name: Check and plan
      shell: bash
      # Inputs reach the shell as variables, never as part of its script.
      env:
        FLEET: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        # This does for each output folder in the repository what `render --output-dir --check` does for one.
        root=$(git -C "$FLEET" rev-parse --show-toplevel 2>/dev/null) || root=$FLEET
        runner-fleet check --strict --format github --output-dirs="$root" -- "$FLEET"
        if [ -n "$BASE" ]; then
          # The pull request that adds a fleet has none on its base.
          grep -rqs RunnerFleet -- "$BASE" || BASE=/dev/null
          runner-fleet plan --format markdown ${FAIL_ON:+--fail-on "$FAIL_ON"} -- "$BASE" "$FLEET" >>"$GITHUB_STEP_SUMMARY"
        fi
