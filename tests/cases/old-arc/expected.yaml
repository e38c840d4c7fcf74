---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: acme-docker-gha-rs-manager
  annotations:
    argocd.argoproj.io/sync-wave: "0"
  finalizers:
  - actions.github.com/cleanup-protection
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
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
    team: platform
  namespace: arc-runners
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: acme-docker-gha-rs-manager
  annotations:
    argocd.argoproj.io/sync-wave: "0"
  finalizers:
  - actions.github.com/cleanup-protection
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-runners
roleRef:
  name: acme-docker-gha-rs-manager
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
  name: acme-docker
  annotations:
    actions.github.com/cleanup-manager-role-binding: acme-docker-gha-rs-manager
    actions.github.com/cleanup-manager-role-name: acme-docker-gha-rs-manager
    actions.github.com/values-hash: "607ad5cf9e6ad7a10c7656b607743597dc5496cd518f5710aaeed4a6846749d"
    argocd.argoproj.io/sync-wave: "1"
  labels:
    actions.github.com/scale-set-name: acme-docker
    actions.github.com/scale-set-namespace: arc-runners
    app.kubernetes.io/component: autoscaling-runner-set
    app.kubernetes.io/managed-by: runner-fleet
    app.kubernetes.io/name: acme-docker
    app.kubernetes.io/part-of: gha-rs
    app.kubernetes.io/version: 0.9.3
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-runners
spec:
  githubConfigSecret: github-app
  githubConfigUrl: https://github.com/acme
  listenerTemplate:
    metadata:
      labels:
        team: platform
    spec:
      containers:
      - name: listener
      terminationGracePeriodSeconds: 60
  runnerScaleSetName: docker
  template:
    metadata:
      annotations:
        runnerfleet.dev/stamp: b338c0589460ed1c
      labels:
        team: platform
    spec:
      containers:
      - name: runner
        command:
        - /home/runner/run.sh
        env:
        - name: DOCKER_HOST
          value: unix:///var/run/docker.sock
        - name: RUNNER_WAIT_FOR_DOCKER_IN_SECONDS
          value: "120"
        image: ghcr.io/actions/actions-runner:latest
        volumeMounts:
        - name: work
          mountPath: /home/runner/_work
        - name: dind-sock
          mountPath: /var/run
      - name: dind
        args:
        - dockerd
        - --host=unix:///var/run/docker.sock
        - --group=$(DOCKER_GROUP_GID)
        env:
        - name: DOCKER_GROUP_GID
          value: "123"
        image: docker:dind
        securityContext:
          privileged: true
        volumeMounts:
        - name: work
          mountPath: /home/runner/_work
        - name: dind-externals
          mountPath: /home/runner/externals
        - name: dind-sock
          mountPath: /var/run
      initContainers:
      - name: init-dind-externals
        args:
        - "-r"
        - "-v"
        - /home/runner/externals/.
        - /home/runner/tmpDir/
        command:
        - cp
        image: ghcr.io/actions/actions-runner:latest
        volumeMounts:
        - name: dind-externals
          mountPath: /home/runner/tmpDir
      restartPolicy: Never
      serviceAccountName: ci-runner
      volumes:
      - name: dind-externals
        emptyDir: {}
      - name: dind-sock
        emptyDir: {}
      - name: work
        emptyDir: {}
