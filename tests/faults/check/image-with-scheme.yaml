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
    containers: {runner: {image: "https://registry.example.com/runner:v1"}}
