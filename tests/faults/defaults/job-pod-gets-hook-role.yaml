apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  serviceAccounts: {builder: {annotations: {iam.gke.io/gcp-service-account: builder}}}
  defaults:
    githubConfigSecret: github-app
    containerMode: kubernetes
    serviceAccountName: builder
    job: {serviceAccountName: builder}
  repositories: {acme/web: {runners: {jobs: {}}}}
