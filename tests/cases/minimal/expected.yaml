---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ci-manager
  annotations:
    argocd.argoproj.io/sync-wave: "0"
  labels:
    app.kubernetes.io/component: shared-manager-role
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
  namespace: arc-runners
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - delete
  - get
- apiGroups:
  - ""
  resources:
  - pods/status
  verbs:
  - get
- apiGroups:
  - ""
  resources:
  - secrets
  - serviceaccounts
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  - roles
  verbs:
  - create
  - delete
  - get
  - patch
  - update
- apiGroups:
  - ""
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ci-runner
  annotations:
    argocd.argoproj.io/sync-wave: "0"
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
  namespace: arc-runners
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ci-manager
  annotations:
    argocd.argoproj.io/sync-wave: "0"
  labels:
    app.kubernetes.io/component: shared-manager-role
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
  namespace: arc-runners
roleRef:
  name: ci-manager
  apiGroup: rbac.authorization.k8s.io
  kind: Role
subjects:
- name: arc-gha-rs-controller
  kind: ServiceAccount
  namespace: arc-systems
---
apiVersion: actions.github.com/v1alpha1
kind: AutoscalingRunnerSet
metadata:
  name: web-small
  annotations:
    actions.github.com/values-hash: "1fc017bfd31419a44608a040ba556f8e5027dc7c2cdccdc2305c0501aeff7ef"
    argocd.argoproj.io/sync-wave: "1"
    runnerfleet.dev/manager-role: ci-manager
  labels:
    actions.github.com/scale-set-name: web-small
    actions.github.com/scale-set-namespace: arc-runners
    app.kubernetes.io/component: autoscaling-runner-set
    app.kubernetes.io/managed-by: runner-fleet
    app.kubernetes.io/name: web-small
    app.kubernetes.io/part-of: gha-rs
    app.kubernetes.io/version: 0.14.2
    runnerfleet.dev/fleet: ci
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
  maxRunners: 5
  runnerScaleSetName: small
  template:
    metadata:
      annotations:
        runnerfleet.dev/stamp: a4f7fa02f9c6958e
    spec:
      containers:
      - name: runner
        command:
        - /home/runner/run.sh
        image: ghcr.io/actions/actions-runner:latest
      restartPolicy: Never
      serviceAccountName: ci-runner
