---
apiVersion: v1
kind: Namespace
metadata:
  name: arc-runners
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: api
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: builder
  annotations:
    argocd.argoproj.io/sync-wave: "0"
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: api
  namespace: arc-runners
---
apiVersion: actions.github.com/v1alpha1
kind: AutoscalingRunnerSet
metadata:
  name: api-small
  annotations:
    actions.github.com/values-hash: "52280b1c71a998067b5e9e683da0e212a63e0a151db5b7a6a09d01b2392bb87"
    argocd.argoproj.io/sync-wave: "1"
  labels:
    actions.github.com/scale-set-name: api-small
    actions.github.com/scale-set-namespace: arc-runners
    app.kubernetes.io/component: autoscaling-runner-set
    app.kubernetes.io/managed-by: runner-fleet
    app.kubernetes.io/name: api-small
    app.kubernetes.io/part-of: gha-rs
    app.kubernetes.io/version: 0.14.2
    runnerfleet.dev/fleet: api
  namespace: arc-runners
spec:
  autoscalingListener:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
  githubConfigSecret: github-app
  githubConfigUrl: https://github.com/acme/api
  listenerRoleBindingMetadata:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
  listenerRoleMetadata:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
  runnerScaleSetName: small
  template:
    metadata:
      annotations:
        runnerfleet.dev/stamp: e337a9fbb7b617e1
    spec:
      containers:
      - name: runner
        command:
        - /home/runner/run.sh
        image: ghcr.io/actions/actions-runner:latest
      restartPolicy: Never
      serviceAccountName: builder
---
apiVersion: actions.github.com/v1alpha1
kind: AutoscalingRunnerSet
metadata:
  name: web-small
  annotations:
    actions.github.com/values-hash: "13e47ded567e90f916b2a6f4aaed1c66b909a7f252000135b74fb14f4d88de9"
    argocd.argoproj.io/sync-wave: "1"
  labels:
    actions.github.com/scale-set-name: web-small
    actions.github.com/scale-set-namespace: arc-runners
    app.kubernetes.io/component: autoscaling-runner-set
    app.kubernetes.io/managed-by: runner-fleet
    app.kubernetes.io/name: web-small
    app.kubernetes.io/part-of: gha-rs
    app.kubernetes.io/version: 0.14.2
    runnerfleet.dev/fleet: web
  namespace: arc-runners
spec:
  autoscalingListener:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
  githubConfigSecret: github-app
  githubConfigUrl: https://github.com/acme/web
  listenerRoleBindingMetadata:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
  listenerRoleMetadata:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
  runnerScaleSetName: small
  template:
    metadata:
      annotations:
        runnerfleet.dev/stamp: "55881be127175662"
    spec:
      containers:
      - name: runner
        command:
        - /home/runner/run.sh
        image: ghcr.io/actions/actions-runner:latest
      restartPolicy: Never
      serviceAccountName: builder
