# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  serviceAccounts:
    builder:
      annotations: {iam.gke.io/gcp-service-account: builder@acme-ci.iam.gserviceaccount.com}
  defaults:
    namespace: arc-jobs
    githubConfigSecret: github-app
    job:
      serviceAccountName: builder
      containerDefaults:
        resources: {requests: {cpu: 1, memory: 2Gi}, limits: {cpu: 4, memory: 8Gi}}
      containers:
        # A service container, by its image's base name.
        $postgres: {resources: {limits: {memory: 1Gi}}}
  organizations:
    acme:
      runners:
        jobs:
          containerMode: kubernetes
          workVolumeClaim: {storageClassName: fast, resources: {requests: {storage: 20Gi}}}
        # Without a shared volume, job pods may run on other nodes than their runners.
        jobs-anywhere:
          containerMode: kubernetes-novolume
          containers:
            runner: {securityContext: {runAsUser: 0}}
          job:
            pod: {nodeSelector: {pool: jobs}}
