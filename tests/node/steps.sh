# shellcheck shell=bash
# What a job's script can call. The line before it sets JOB, the address of the job at the stand-in for GitHub.

export RUNNER_WORKSPACE=/home/runner/_work/web RUNNER_TEMP=/home/runner/_work/_temp
export GITHUB_WORKSPACE=$RUNNER_WORKSPACE/web
mkdir -p "$GITHUB_WORKSPACE" "$RUNNER_TEMP"/_{github_home,github_workflow,runner_file_commands}
cd "$GITHUB_WORKSPACE" || exit

# Tells the test that the job has got this far, and returns when the test says so.
checkpoint() { until curl --silent --fail --noproxy '*' "$JOB/checkpoint"; do :; done; }

load_busybox() { curl --silent --fail --noproxy '*' "${JOB%/runners/*}/busybox.tar" | docker import - busybox; }

# hook COMMAND ARGUMENTS, as the runner calls the container hooks.
hook() {
  touch "$RUNNER_TEMP/response"
  echo "{\"command\": \"$1\", \"args\": $2, \"responseFile\": \"$RUNNER_TEMP/response\"," \
    "\"state\": {\"jobPod\": \"$ACTIONS_RUNNER_POD_NAME-workflow\"}}" |
    /home/runner/externals/node20/bin/node "$ACTIONS_RUNNER_CONTAINER_HOOKS"
}

# start_container IMAGE
start_container() {
  hook prepare_job "{\"container\": {\"image\": \"$1\", \"environmentVariables\": {}}}"
  trap 'hook cleanup_job {}' EXIT
}

# in_container SCRIPT
in_container() {
  { declare -p JOB; declare -f checkpoint; echo "$1"; } >"$RUNNER_TEMP/step.sh"
  hook run_script_step '{"entryPoint": "bash", "entryPointArgs": ["-e", "/__w/_temp/step.sh"], "workingDirectory": "/__w/web/web"}'
}

# A step such as `uses: docker://debian:13`.
container_step() {
  hook run_container_step '{"image": "debian:13", "entryPoint": "echo", "entryPointArgs": ["stepped"], "workingDirectory": "/__w"}'
}
