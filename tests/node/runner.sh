# shellcheck shell=bash
# Stands in for Runner.Listener, which gets it as its configuration. The lines before it set RUNNER, GITHUB and STEPS.

# A drain finds it by this name, however the image has started bash.
printf Runner.Listener >/proc/$$/comm
# The real one does this too, and the hooks inherit it.
export NO_PROXY=${no_proxy:-${NO_PROXY:-}}
export no_proxy=$NO_PROXY
if [ -n "${EXITS_WITH:-}" ]; then
  sleep 5
  exit "$EXITS_WITH"
fi

# A signal cancels the job. Bash heeds one only while it waits.
trap 'exit 0' INT TERM
until [ -s /dev/shm/job ]; do
  curl --silent --show-error --fail --output /dev/shm/job "$GITHUB/runners/$RUNNER/job" &
  wait $! || exit 1
done
ln -s /bin/bash /dev/shm/Runner.Worker
# Without `exit`, bash would become curl, and lose its name.
# shellcheck disable=SC2016
STEPS=$STEPS /dev/shm/Runner.Worker -c '
  bash -ec "$STEPS; . /dev/shm/job" >/dev/shm/log 2>&1
  curl --silent --data-binary @/dev/shm/log "$0/end/$?"
  exit' "$GITHUB/runners/$RUNNER" &
wait $!
