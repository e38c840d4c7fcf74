apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  repositories:
    acme/web:
      runners: {small: {maxRunners: 5}}
  defaults: {githubConfigSecret: gh, githubServerUrl: "https://api.acme.ghe.com"}
