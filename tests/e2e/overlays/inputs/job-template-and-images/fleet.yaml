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
  controller: {install: true}
  defaults:
    githubConfigSecret: github-app
    containerMode: kubernetes-novolume
    job: {volumes: {hooks: {configMap: {name: hooks}}}, containers: {cache: {image: "redis:7"}}}
  repositories: {acme/web: {runners: {k8s: {}}}}
