apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  defaults:
    githubConfigSecret: github-app
    nodeSelector: {pool: ci}
    containers:
      runner: {resources: {limits: {memory: 4GB}}}
  repositories:
    acme/web:
      runners:
        small: {minRunners: 5, maxRunners: 2}
