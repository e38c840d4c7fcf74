apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
  annotations:
    config.kubernetes.io/local-config: "true"
    config.kubernetes.io/function: |
      exec:
        path: runner-fleet
spec:
  arcVersion: 0.14.2
  defaults: {githubConfigSecret: github-app}
  repositories: {acme/web: {runners: {small: {}, build: {containerMode: dind}}}}
