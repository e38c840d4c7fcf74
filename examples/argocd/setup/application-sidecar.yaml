# runner-fleet argocd application --repo https://github.com/acme/gitops --path runners --sidecar
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: runner-fleet
  namespace: argocd
  finalizers:
  - resources-finalizer.argocd.argoproj.io/background
spec:
  project: default
  source:
    repoURL: https://github.com/acme/gitops
    targetRevision: HEAD
    path: runners
    plugin:
      name: runner-fleet
  destination:
    server: https://kubernetes.default.svc
  ignoreDifferences:
  - group: actions.github.com
    kind: AutoscalingRunnerSet
    jsonPointers:
    - /metadata/annotations/runner-scale-set-id
    - "/metadata/annotations/actions.github.com~1change-hash"
    - "/metadata/annotations/actions.github.com~1integrity-hash"
    - "/metadata/annotations/actions.github.com~1runner-group-name"
    - "/metadata/annotations/actions.github.com~1runner-scale-set-name"
    - "/metadata/labels/actions.github.com~1enterprise"
    - "/metadata/labels/actions.github.com~1organization"
    - "/metadata/labels/actions.github.com~1repository"
  syncPolicy:
    automated:
      prune: true
      selfHeal: true
    syncOptions:
    - ServerSideApply=true
    - PrunePropagationPolicy=background
    retry:
      refresh: true
      limit: 200
      backoff:
        duration: "10s"
        factor: 2
        maxDuration: 2m
