apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  organizations:
    acme:
      githubConfigSecret: github-app
      runners: {build: {}}
  defaults:
    containers:
      - {name: my-runner, image: "registry.example.com/ci/runner:7", command: [/home/runner/run.sh]}
