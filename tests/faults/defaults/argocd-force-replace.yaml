apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  repositories:
    acme/web:
      runners: {small: {maxRunners: 5}}
  annotations: {argocd.argoproj.io/sync-options: "Replace=true,Force=true"}
  defaults: {githubConfigSecret: gh}
