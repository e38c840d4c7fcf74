---
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: api}
spec:
  arcVersion: 0.14.2
  createNamespaces: true
  lifecycle: {managerRole: none}
  serviceAccounts: {builder: {}}
  repositories:
    acme/api: {githubConfigSecret: github-app, serviceAccountName: builder, runners: {small: {}}}
---
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: web}
spec:
  arcVersion: 0.14.2
  createNamespaces: true
  lifecycle: {managerRole: none}
  serviceAccounts: {builder: {}}
  repositories:
    acme/web: {githubConfigSecret: github-app, serviceAccountName: builder, runners: {small: {}}}
