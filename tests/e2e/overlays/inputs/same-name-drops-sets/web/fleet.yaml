apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
  namespace: ci-web
  annotations:
    config.kubernetes.io/local-config: "true"
spec:
  arcVersion: 0.14.2
  defaults: {githubConfigSecret: github-app, maxRunners: 5}
  repositories:
    acme/web:
      runners: {small: {}}
