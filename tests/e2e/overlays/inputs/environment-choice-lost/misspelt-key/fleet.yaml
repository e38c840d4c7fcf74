apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
  namespace: ci
  annotations:
    config.kubernetes.io/local-config: "true"
    config.kubernetes.io/function: "exec: {path: runner-fleet}"
spec:
  arcVersion: 0.14.2
  defaults: {githubConfigSecret: github-app, maxRunners: 5}
  repositories:
    acme/web:
      runners: {small: {}}
  environment: staging
  environments:
    production: {defaults: {maxRunners: 50, runsOn: production}}
    staging: {defaults: {runsOn: staging}}
