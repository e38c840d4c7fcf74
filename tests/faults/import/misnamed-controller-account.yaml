apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: arc, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: arc-systems}
  source:
    repoURL: ghcr.io/actions/actions-runner-controller-charts
    chart: gha-runner-scale-set-controller
    targetRevision: 0.14.2
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: build, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: ci}
  source:
    repoURL: ghcr.io/actions/actions-runner-controller-charts
    chart: gha-runner-scale-set
    targetRevision: 0.14.2
    helm:
      valuesObject:
        githubConfigUrl: https://github.com/acme
        githubConfigSecret: github-app
        controllerServiceAccount: {namespace: arc-systems, name: arc}
