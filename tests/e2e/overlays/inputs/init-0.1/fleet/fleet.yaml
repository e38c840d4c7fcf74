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
  # Must be the controller's version: it deletes any set that states another.
  arcVersion: 0.15.1
  createNamespaces: false
  controller:
    # True if this fleet installs ARC's controller, false if the cluster has one already.
    install: false
    namespace: arc-systems
    containerDefaults:
      resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: 1, memory: 512Mi}}
  lifecycle:
    # Admission policies that refuse to delete what a set still needs. They take Kubernetes 1.30 and cluster rights.
    guard: true
  checks:
    missing-resources: error
    credentials-in-jobs: warn
    floating-image: warn
    job-pod-identity: warn
    listener-placement: warn
    node-access: warn
  defaults:
    namespace: arc-runners
    githubConfigSecret: github-app
    maxRunners: 5
    containerDefaults:
      resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 2, memory: 4Gi}}
    listener:
      containerDefaults:
        resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {cpu: 250m, memory: 256Mi}}
    job:
      containerDefaults:
        resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {cpu: 2, memory: 4Gi}}
  repositories:
    acme/web:
      runners:
        small: {} # runs-on: small
  # Each is merged into the above. Two that serve one scope need different `runsOn` names.
  environments:
    staging:
      defaults: {runsOn: staging-<< runner.key >>}
    production:
      defaults: {runsOn: production-<< runner.key >>}
