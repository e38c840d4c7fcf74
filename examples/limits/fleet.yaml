# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  labels: {team: platform}
  checks: {missing-resources: error}
  controller:
    install: true
    containerDefaults: &small
      resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {cpu: 500m, memory: 256Mi}}
  defaults:
    githubConfigSecret: github-app
    containerDefaults: &large
      resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 2, memory: 4Gi}}
    listener: {containerDefaults: *small}
    job: {containerDefaults: *large}
  organizations:
    acme:
      runners:
        plain: {}
        docker: {containerMode: dind}
        rootless: {containerMode: dind-rootless}
        jobs: {containerMode: kubernetes, namespace: arc-jobs}
