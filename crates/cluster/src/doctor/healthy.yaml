# A working installation, with just the fields that doctor reads.
apiVersion: apps/v1
kind: Deployment
metadata: {name: arc, namespace: system}
spec:
  template:
    spec:
      serviceAccountName: arc
      containers: [{name: manager, image: "arc:0.14.2", args: [--auto-scaling-runner-set-only]}]
status: {readyReplicas: 1}
---
apiVersion: actions.github.com/v1alpha1
kind: AutoscalingRunnerSet
metadata:
  name: web
  namespace: ci
  labels: {app.kubernetes.io/version: 0.14.2, app.kubernetes.io/managed-by: runner-fleet}
  annotations: {runnerfleet.dev/manager-role: manager}
  finalizers: [autoscalingrunnerset.actions.github.com/finalizer]
spec: {githubConfigSecret: app}
---
apiVersion: actions.github.com/v1alpha1
kind: AutoscalingListener
metadata: {name: web-listener, namespace: system, creationTimestamp: "2026-01-02T00:00:00Z"}
spec: {autoscalingRunnerSetName: web, autoscalingRunnerSetNamespace: ci, image: "arc:0.14.2"}
---
apiVersion: actions.github.com/v1alpha1
kind: EphemeralRunnerSet
metadata:
  name: web-abcde
  namespace: ci
  labels: {app.kubernetes.io/version: 0.14.2, app.kubernetes.io/managed-by: runner-fleet}
  ownerReferences: [{kind: AutoscalingRunnerSet, name: web}]
  finalizers: [ephemeralrunner.actions.github.com/finalizer]
---
apiVersion: v1
kind: Pod
metadata: {name: web-listener, namespace: system}
status: {phase: Running}
---
apiVersion: v1
kind: Secret
metadata: {name: app, namespace: ci}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: manager, namespace: ci}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: manager, namespace: ci}
subjects: [{kind: ServiceAccount, name: arc, namespace: system}]
---
apiVersion: v1
kind: Namespace
metadata: {name: ci}
