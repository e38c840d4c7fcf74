apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        small: {containers: {runner: {resources: {limits: {memory: 512m}}}}}
