apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  defaults:
    githubConfigSecret: github-app
    containers: {runner: {env: {UMASK: 0022, AWS_ACCOUNT: 012345670123}}}
  repositories: {acme/web: {runners: {small: {}}}}
