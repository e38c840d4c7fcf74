apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: apps, namespace: argocd}
spec:
  generators:
    - git: {repoURL: "https://github.com/acme/gitops", revision: main, directories: [{path: apps/*}]}
  template:
    metadata: {name: "prod-{{path.basename}}"}
    spec:
      project: default
      source: {repoURL: "https://github.com/acme/gitops", targetRevision: main, path: "{{path}}"}
      destination: {server: "https://kubernetes.default.svc", namespace: "{{path.basename}}"}
