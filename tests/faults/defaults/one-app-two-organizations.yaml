apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: two, namespace: two}
spec:
  arcVersion: 0.14.2
  defaults: {githubConfigSecret: github-app}
  organizations:
    acme: {runners: {small: {}}}
    globex: {runners: {small: {}}}
