apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        small: {containers: {runners: {image: "ghcr.io/actions/actions-runner:2.330.0"}}}
        build: {containerMode: dind, containers: {docker: {image: "docker:28-dind"}}}
