---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ci-guard-credentials-draining.bcb5c1a57d
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
spec:
  failurePolicy: Ignore
  matchConditions:
  - name: guarded
    expression: "oldObject != null && !(\"actions.github.com/cleanup-protection\" in oldObject.metadata.?finalizers.orValue([]))"
  - name: not-the-controller
    expression: "request.userInfo.username != \"system:serviceaccount:arc-systems:arc-gha-rs-controller\""
  - name: not-allowed
    expression: "oldObject != null && oldObject.?metadata.?annotations[?\"runnerfleet.dev/allow-delete\"].orValue(\"\") != \"true\""
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: In
        values:
        - arc-jobs
        - arc-runners
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - DELETE
      resources:
      - configmaps
      - secrets
      - serviceaccounts
      scope: "*"
    - apiGroups:
      - rbac.authorization.k8s.io
      apiVersions:
      - v1
      operations:
      - DELETE
      resources:
      - rolebindings
      - roles
      scope: "*"
  paramKind:
    apiVersion: actions.github.com/v1alpha1
    kind: EphemeralRunnerSet
  validations:
  - expression: "!(request.kind.kind == \"Secret\" && (!params.?spec.?ephemeralRunnerSpec.?vaultConfig.hasValue() && params.?spec.?ephemeralRunnerSpec.?githubConfigSecret.orValue(\"\") == oldObject.metadata.name || params.?spec.?ephemeralRunnerSpec.?proxy.?http.?credentialSecretRef.orValue(\"\") == oldObject.metadata.name || params.?spec.?ephemeralRunnerSpec.?proxy.?https.?credentialSecretRef.orValue(\"\") == oldObject.metadata.name || params.?spec.?ephemeralRunnerSpec.?vaultConfig.?proxy.?http.?credentialSecretRef.orValue(\"\") == oldObject.metadata.name || params.?spec.?ephemeralRunnerSpec.?vaultConfig.?proxy.?https.?credentialSecretRef.orValue(\"\") == oldObject.metadata.name) || request.kind.kind == \"ConfigMap\" && (params.?spec.?ephemeralRunnerSpec.?githubServerTLS.?certificateFrom.?configMapKeyRef.?name.orValue(\"\") == oldObject.metadata.name) || (has(params.metadata.deletionTimestamp) || params.?status.?currentReplicas.orValue(0) > 0 && (oldObject.?metadata.?annotations[?\"config.k8s.io/owning-inventory\"].hasValue() || oldObject.?metadata.?labels[?\"kustomize.toolkit.fluxcd.io/name\"].hasValue() || oldObject.?metadata.?annotations[?\"argocd.argoproj.io/sync-options\"].orValue(\"\").contains(\"PruneLast=true\") && oldObject.metadata.?managedFields.orValue([]).exists(entry, entry.manager == \"argocd-controller\"))) && (request.kind.kind == \"Secret\" && (params.?spec.?ephemeralRunnerSpec.?spec.?imagePullSecrets.orValue([]).exists(item, item.?name.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?containers.orValue([]).exists(item, item.?env.orValue([]).exists(item, item.?valueFrom.?secretKeyRef.?name.orValue(\"\") == oldObject.metadata.name)) || params.?spec.?ephemeralRunnerSpec.?spec.?containers.orValue([]).exists(item, item.?envFrom.orValue([]).exists(item, item.?secretRef.?name.orValue(\"\") == oldObject.metadata.name)) || params.?spec.?ephemeralRunnerSpec.?spec.?initContainers.orValue([]).exists(item, item.?env.orValue([]).exists(item, item.?valueFrom.?secretKeyRef.?name.orValue(\"\") == oldObject.metadata.name)) || params.?spec.?ephemeralRunnerSpec.?spec.?initContainers.orValue([]).exists(item, item.?envFrom.orValue([]).exists(item, item.?secretRef.?name.orValue(\"\") == oldObject.metadata.name)) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?secret.?secretName.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?projected.?sources.orValue([]).exists(item, item.?secret.?name.orValue(\"\") == oldObject.metadata.name)) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?azureFile.?secretName.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?csi.?nodePublishSecretRef.?name.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?cephfs.?secretRef.?name.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?cinder.?secretRef.?name.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?flexVolume.?secretRef.?name.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?iscsi.?secretRef.?name.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?rbd.?secretRef.?name.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?scaleIO.?secretRef.?name.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?storageos.?secretRef.?name.orValue(\"\") == oldObject.metadata.name)) || request.kind.kind == \"ConfigMap\" && (params.?spec.?ephemeralRunnerSpec.?spec.?containers.orValue([]).exists(item, item.?env.orValue([]).exists(item, item.?valueFrom.?configMapKeyRef.?name.orValue(\"\") == oldObject.metadata.name)) || params.?spec.?ephemeralRunnerSpec.?spec.?containers.orValue([]).exists(item, item.?envFrom.orValue([]).exists(item, item.?configMapRef.?name.orValue(\"\") == oldObject.metadata.name)) || params.?spec.?ephemeralRunnerSpec.?spec.?initContainers.orValue([]).exists(item, item.?env.orValue([]).exists(item, item.?valueFrom.?configMapKeyRef.?name.orValue(\"\") == oldObject.metadata.name)) || params.?spec.?ephemeralRunnerSpec.?spec.?initContainers.orValue([]).exists(item, item.?envFrom.orValue([]).exists(item, item.?configMapRef.?name.orValue(\"\") == oldObject.metadata.name)) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?configMap.?name.orValue(\"\") == oldObject.metadata.name) || params.?spec.?ephemeralRunnerSpec.?spec.?volumes.orValue([]).exists(item, item.?projected.?sources.orValue([]).exists(item, item.?configMap.?name.orValue(\"\") == oldObject.metadata.name))) || request.kind.kind == \"ServiceAccount\" && (params.?spec.?ephemeralRunnerSpec.?spec.?serviceAccountName.orValue(\"\") == oldObject.metadata.name)) || (has(params.metadata.deletionTimestamp) || params.?status.?currentReplicas.orValue(0) > 0) && oldObject.?metadata.?annotations[?\"runnerfleet.dev/hook-accounts\"].orValue(\"\").split(\",\").exists(name, name != \"\" && params.?spec.?ephemeralRunnerSpec.?spec.?serviceAccountName.orValue(\"\").contains(name)) && params.?spec.?ephemeralRunnerSpec.?spec.?containers.orValue([]).exists(container, container.?env.orValue([]).exists(variable, variable.name == \"ACTIONS_RUNNER_CONTAINER_HOOKS\")))"
    message: A runner scale set still needs this. Try again when those runners have gone, or annotate this object runnerfleet.dev/allow-delete=true.
    messageExpression: "\"the EphemeralRunnerSet \" + params.metadata.namespace + \"/\" + params.metadata.name + \" still needs this, and would hang without it. Try again when those runners have gone, or annotate this object runnerfleet.dev/allow-delete=true.\""
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ci-guard-credentials.bcb5c1a57d
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
spec:
  failurePolicy: Ignore
  matchConditions:
  - name: guarded
    expression: "oldObject != null && !(\"actions.github.com/cleanup-protection\" in oldObject.metadata.?finalizers.orValue([]))"
  - name: not-the-controller
    expression: "request.userInfo.username != \"system:serviceaccount:arc-systems:arc-gha-rs-controller\""
  - name: not-allowed
    expression: "oldObject != null && oldObject.?metadata.?annotations[?\"runnerfleet.dev/allow-delete\"].orValue(\"\") != \"true\""
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: In
        values:
        - arc-jobs
        - arc-runners
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - ""
      apiVersions:
      - v1
      operations:
      - DELETE
      resources:
      - configmaps
      - secrets
      scope: "*"
    - apiGroups:
      - rbac.authorization.k8s.io
      apiVersions:
      - v1
      operations:
      - DELETE
      resources:
      - rolebindings
      - roles
      scope: "*"
  paramKind:
    apiVersion: actions.github.com/v1alpha1
    kind: AutoscalingRunnerSet
  validations:
  - expression: "!(request.kind.kind == \"Secret\" && (!params.?spec.?vaultConfig.hasValue() && params.?spec.?githubConfigSecret.orValue(\"\") == oldObject.metadata.name || params.?spec.?proxy.?http.?credentialSecretRef.orValue(\"\") == oldObject.metadata.name || params.?spec.?proxy.?https.?credentialSecretRef.orValue(\"\") == oldObject.metadata.name || params.?spec.?vaultConfig.?proxy.?http.?credentialSecretRef.orValue(\"\") == oldObject.metadata.name || params.?spec.?vaultConfig.?proxy.?https.?credentialSecretRef.orValue(\"\") == oldObject.metadata.name) || request.kind.kind == \"ConfigMap\" && (params.?spec.?githubServerTLS.?certificateFrom.?configMapKeyRef.?name.orValue(\"\") == oldObject.metadata.name) || request.kind.kind == \"Role\" && (params.?metadata.?annotations[?\"runnerfleet.dev/manager-role\"].orValue(\"\") == oldObject.metadata.name || !params.?metadata.?annotations[?\"runnerfleet.dev/manager-role\"].hasValue() && params.?metadata.?annotations[?\"actions.github.com/cleanup-manager-role-name\"].orValue(\"\") == oldObject.metadata.name) || request.kind.kind == \"RoleBinding\" && (params.?metadata.?annotations[?\"runnerfleet.dev/manager-role\"].orValue(\"\") == oldObject.metadata.name || !params.?metadata.?annotations[?\"runnerfleet.dev/manager-role\"].hasValue() && params.?metadata.?annotations[?\"actions.github.com/cleanup-manager-role-binding\"].orValue(\"\") == oldObject.metadata.name))"
    message: "A runner scale set still needs this. Delete the runner scale sets first and wait for them (`runner-fleet teardown` does), or annotate this object runnerfleet.dev/allow-delete=true."
    messageExpression: "\"the AutoscalingRunnerSet \" + params.metadata.namespace + \"/\" + params.metadata.name + \" still needs this, and would hang without it. Delete the runner scale sets first and wait for them (`runner-fleet teardown` does), or annotate this object runnerfleet.dev/allow-delete=true.\""
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ci-guard-scale-sets.bcb5c1a57d
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
spec:
  failurePolicy: Ignore
  matchConditions:
  - name: keeps-its-scale-set
    expression: "oldObject.?metadata.?annotations[?\"runner-scale-set-id\"].orValue(\"\") != \"\" && object.?metadata.?annotations[?\"runner-scale-set-id\"].orValue(\"\") == oldObject.?metadata.?annotations[?\"runner-scale-set-id\"].orValue(\"\") && !has(oldObject.metadata.deletionTimestamp)"
  - name: not-the-controller
    expression: "request.userInfo.username != \"system:serviceaccount:arc-systems:arc-gha-rs-controller\""
  - name: not-a-trial
    expression: "!(request.dryRun && request.options.?fieldManager.orValue(\"\") == \"runner-fleet\")"
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: In
        values:
        - arc-jobs
        - arc-runners
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - actions.github.com
      apiVersions:
      - "*"
      operations:
      - UPDATE
      resources:
      - autoscalingrunnersets
      scope: "*"
  validations:
  - expression: "object.?spec.?githubConfigUrl.orValue(\"\").lowerAscii().split(\"/\").filter(part, part != \"\") == oldObject.?spec.?githubConfigUrl.orValue(\"\").lowerAscii().split(\"/\").filter(part, part != \"\")"
    message: "With a new githubConfigUrl the set would keep the id of its old scale set. Delete the set, wait until it has gone, and make it again; `runner-fleet apply` does that."
    reason: Forbidden
  - expression: "object.?spec.?runnerGroup.orValue(\"\").lowerAscii() != \"\" || oldObject.?spec.?runnerGroup.orValue(\"\").lowerAscii() in [\"\", \"default\"]"
    message: "Without runnerGroup the scale set would stay in its old group. Write `runnerGroup: Default`."
    reason: Forbidden
  - expression: "sets.equivalent(object.?spec.?runnerScaleSetLabels.orValue([]).map(label, label.lowerAscii()), oldObject.?spec.?runnerScaleSetLabels.orValue([]).map(label, label.lowerAscii()))"
    message: "GitHub takes a scale set's labels only when that is first made. Delete the set, wait until it has gone, and make it again; `runner-fleet apply` does that."
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ci-guard-credentials-draining.bcb5c1a57d
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
spec:
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
  policyName: ci-guard-credentials-draining.bcb5c1a57d
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ci-guard-credentials.bcb5c1a57d
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
spec:
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
  policyName: ci-guard-credentials.bcb5c1a57d
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ci-guard-scale-sets.bcb5c1a57d
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
spec:
  policyName: ci-guard-scale-sets.bcb5c1a57d
  validationActions:
  - Deny
---
apiVersion: v1
data:
  template.yaml: |
    metadata:
      annotations:
        owner: platform
      labels:
        team: platform
    spec:
      automountServiceAccountToken: false
      containers:
      - name: $job
        resources:
          limits:
            cpu: "4"
      enableServiceLinks: false
      terminationGracePeriodSeconds: 21600
kind: ConfigMap
metadata:
  name: ci-job-6528f5808d
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-jobs
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ci-kube-mode
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
    runnerfleet.dev/hook-accounts: ci-kube-mode,
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-jobs
rules:
- apiGroups:
  - ""
  resources:
  - pods
  - secrets
  verbs:
  - get
  - list
  - create
  - delete
- apiGroups:
  - ""
  resources:
  - pods/exec
  verbs:
  - get
  - create
- apiGroups:
  - ""
  resources:
  - pods/log
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - get
  - list
  - create
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ci-manager
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/component: shared-manager-role
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-jobs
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
  name: ci-kube-mode
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-jobs
---
apiVersion: v1
data:
  daemon.json: |
    {
      "default-network-opts": {
        "bridge": {
          "com.docker.network.driver.mtu": "1400"
        }
      },
      "mtu": 1400,
      "registry-mirrors": [
        "https://mirror.example.com"
      ]
    }
kind: ConfigMap
metadata:
  name: ci-dind-5c99cb4b87
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-runners
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: ci-manager
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/component: shared-manager-role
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
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: deploy
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-runners
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - get
  - patch
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ci-runner
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-runners
---
apiVersion: v1
imagePullSecrets:
- name: registry
kind: ServiceAccount
metadata:
  name: deployer
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-runners
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ci-kube-mode
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
    runnerfleet.dev/hook-accounts: ci-kube-mode,
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-jobs
roleRef:
  name: ci-kube-mode
  apiGroup: rbac.authorization.k8s.io
  kind: Role
subjects:
- name: ci-kube-mode
  kind: ServiceAccount
  namespace: arc-jobs
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ci-manager
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/component: shared-manager-role
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-jobs
roleRef:
  name: ci-manager
  apiGroup: rbac.authorization.k8s.io
  kind: Role
subjects:
- name: arc-gha-rs-controller
  kind: ServiceAccount
  namespace: arc-systems
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ci-clusterrole-view
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-runners
roleRef:
  name: view
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
subjects:
- name: deployer
  kind: ServiceAccount
  namespace: arc-runners
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ci-manager
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/component: shared-manager-role
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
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
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: ci-role-deploy
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "0"
    owner: platform
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-runners
roleRef:
  name: deploy
  apiGroup: rbac.authorization.k8s.io
  kind: Role
subjects:
- name: deployer
  kind: ServiceAccount
  namespace: arc-runners
---
apiVersion: actions.github.com/v1alpha1
kind: AutoscalingRunnerSet
metadata:
  name: acme-jobs-with-a-name-too-lo-b78c5e
  annotations:
    actions.github.com/values-hash: "2740e96d0986685686a67bc9002c84eb8313168b2933adf1fc90b36fe5ee98e"
    argocd.argoproj.io/sync-wave: "1"
    owner: platform
    runnerfleet.dev/manager-role: ci-manager
  labels:
    actions.github.com/scale-set-name: acme-jobs-with-a-name-too-lo-b78c5e
    actions.github.com/scale-set-namespace: arc-jobs
    app.kubernetes.io/component: autoscaling-runner-set
    app.kubernetes.io/managed-by: runner-fleet
    app.kubernetes.io/name: acme-jobs-with-a-name-too-lo-b78c5e
    app.kubernetes.io/part-of: gha-rs
    app.kubernetes.io/version: 0.14.2
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-jobs
spec:
  autoscalingListener:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
      owner: platform
  ephemeralRunnerConfigSecretMetadata:
    annotations:
      owner: platform
    labels:
      team: platform
  ephemeralRunnerMetadata:
    annotations:
      owner: platform
  ephemeralRunnerSetMetadata:
    annotations:
      owner: platform
  githubConfigSecret: github-app
  githubConfigUrl: https://github.example.com/enterprises/acme
  githubServerTLS:
    certificateFrom:
      configMapKeyRef:
        name: corp-ca
        key: ca.crt
  listenerConfigSecretMetadata:
    annotations:
      owner: platform
    labels:
      team: platform
  listenerMetrics:
    histograms:
      gha_job_startup_duration_seconds:
        buckets:
        - 0.5
        - 1
        - 10
        labels:
        - repository
  listenerRoleBindingMetadata:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
      owner: platform
  listenerRoleMetadata:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
      owner: platform
  listenerServiceAccountMetadata:
    annotations:
      owner: platform
  listenerTemplate:
    metadata:
      annotations:
        owner: platform
      labels:
        team: platform
    spec:
      containers:
      - name: listener
        image: registry.example.com/arc:0.14.2
      terminationGracePeriodSeconds: 60
  proxy:
    https:
      url: http://proxy.example.com:3128
    noProxy:
    - ".svc"
  runnerGroup: shared
  runnerScaleSetLabels:
  - linux
  runnerScaleSetName: jobs-with-a-name-too-long-to-keep
  template:
    metadata:
      annotations:
        owner: platform
        runnerfleet.dev/stamp: e69228eca6eb535e
      labels:
        team: platform
    spec:
      containers:
      - name: runner
        command:
        - env
        - no_proxy=$(NO_PROXY)
        - /home/runner/run.sh
        env:
        - name: ACTIONS_RUNNER_CONTAINER_HOOKS
          value: /home/runner/k8s/index.js
        - name: ACTIONS_RUNNER_POD_NAME
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: ACTIONS_RUNNER_REQUIRE_JOB_CONTAINER
          value: "true"
        - name: ACTIONS_RUNNER_CONTAINER_HOOK_TEMPLATE
          value: /etc/runner-fleet/template.yaml
        - name: NODE_EXTRA_CA_CERTS
          value: /certs/ca.crt
        - name: RUNNER_UPDATE_CA_CERTS
          value: "1"
        - name: ZONE
          value: b
        - name: URL
          value: https://$(ZONE).example.com
        - name: no_proxy
          value: ".svc,$(KUBERNETES_SERVICE_HOST)"
        - name: NO_PROXY
          value: ".svc,$(KUBERNETES_SERVICE_HOST)"
        image: ghcr.io/actions/actions-runner:latest
        lifecycle:
          preStop:
            exec:
              command:
              - sh
              - "-c"
              - |
                busy() { grep -qsx Runner.Worker /proc/[0-9]*/comm; }
                while busy; do sleep 1; done
                for second in $(seq 600); do
                  sleep 1; busy || kill $(grep -lsx Runner.Listener /proc/[0-9]*/comm | cut -d/ -f3)
                done >/dev/null 2>&1 &
        resources:
          limits:
            memory: 1Gi
        volumeMounts:
        - name: work
          mountPath: /home/runner/_work
        - name: job-template
          mountPath: /etc/runner-fleet
          readOnly: true
        - name: github-server-tls-cert
          mountPath: /certs/ca.crt
          subPath: ca.crt
        - name: cache
          mountPath: /cache
      enableServiceLinks: false
      restartPolicy: Never
      securityContext:
        fsGroup: 1001
      serviceAccountName: ci-kube-mode
      terminationGracePeriodSeconds: 21600
      volumes:
      - name: work
        ephemeral:
          volumeClaimTemplate:
            metadata:
              annotations:
                owner: platform
              labels:
                team: platform
            spec:
              accessModes:
              - ReadWriteOnce
              resources:
                requests:
                  storage: 1Gi
              storageClassName: fast
      - name: job-template
        configMap:
          name: ci-job-6528f5808d
      - name: github-server-tls-cert
        configMap:
          name: corp-ca
          items:
          - key: ca.crt
            path: ca.crt
      - name: cache
        emptyDir:
          sizeLimit: 1Gi
  vaultConfig:
    azureKeyVault:
      certificatePath: /akv/cert.pfx
      clientId: c
      tenantId: t
      url: https://vault.example.com
    type: azure_key_vault
---
apiVersion: actions.github.com/v1alpha1
kind: AutoscalingRunnerSet
metadata:
  name: web-build
  annotations:
    actions.github.com/values-hash: "8edc85be93c535b6e459202703cb10a361d92461096fe26f5b57aa567ffe7e5"
    argocd.argoproj.io/sync-wave: "1"
    owner: platform
    runnerfleet.dev/manager-role: ci-manager
  labels:
    actions.github.com/scale-set-name: web-build
    actions.github.com/scale-set-namespace: arc-runners
    app.kubernetes.io/component: autoscaling-runner-set
    app.kubernetes.io/managed-by: runner-fleet
    app.kubernetes.io/name: web-build
    app.kubernetes.io/part-of: gha-rs
    app.kubernetes.io/version: 0.14.2
    runnerfleet.dev/fleet: ci
    team: platform
    tier: build
  namespace: arc-runners
spec:
  autoscalingListener:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
      owner: platform
  ephemeralRunnerConfigSecretMetadata:
    annotations:
      owner: platform
    labels:
      team: platform
      tier: build
  ephemeralRunnerMetadata:
    annotations:
      owner: platform
  ephemeralRunnerSetMetadata:
    annotations:
      owner: platform
  githubConfigSecret: github-app
  githubConfigUrl: https://github.com/acme/web
  listenerConfigSecretMetadata:
    annotations:
      owner: platform
    labels:
      team: platform
      tier: build
  listenerRoleBindingMetadata:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
      owner: platform
  listenerRoleMetadata:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
      owner: platform
  listenerServiceAccountMetadata:
    annotations:
      owner: platform
  listenerTemplate:
    metadata:
      annotations:
        owner: platform
      labels:
        team: platform
        tier: build
    spec:
      containers:
      - name: listener
        image: registry.example.com/arc:0.14.2
      terminationGracePeriodSeconds: 60
  maxRunners: 5
  minRunners: 1
  runnerScaleSetName: build
  template:
    metadata:
      annotations:
        owner: platform
        runnerfleet.dev/stamp: "0fdd0f194fbc4564"
      labels:
        team: platform
        tier: build
    spec:
      automountServiceAccountToken: false
      containers:
      - name: runner
        command:
        - /home/runner/run.sh
        env:
        - name: DOCKER_HOST
          value: unix:///var/run/docker.sock
        - name: RUNNER_WAIT_FOR_DOCKER_IN_SECONDS
          value: "120"
        - name: ZONE
          value: b
        - name: URL
          value: https://$(ZONE).example.com
        image: ghcr.io/actions/actions-runner:latest
        lifecycle:
          preStop:
            exec:
              command:
              - sh
              - "-c"
              - |
                busy() { grep -qsx Runner.Worker /proc/[0-9]*/comm; }
                while busy; do sleep 1; done
                for second in $(seq 600); do
                  sleep 1; busy || kill $(grep -lsx Runner.Listener /proc/[0-9]*/comm | cut -d/ -f3)
                done >/dev/null 2>&1 &
        resources:
          limits:
            memory: 1Gi
        volumeMounts:
        - name: work
          mountPath: /home/runner/_work
        - name: dind-sock
          mountPath: /var/run
        - name: cache
          mountPath: /cache
      enableServiceLinks: false
      initContainers:
      - name: init-dind-externals
        args:
        - "-r"
        - /home/runner/externals/.
        - /home/runner/tmpDir/
        command:
        - cp
        image: ghcr.io/actions/actions-runner:latest
        resources:
          limits:
            memory: 1Gi
        volumeMounts:
        - name: dind-externals
          mountPath: /home/runner/tmpDir
      - name: dind
        args:
        - dockerd
        - --host=unix:///var/run/docker.sock
        - --group=$(DOCKER_GROUP_GID)
        env:
        - name: DOCKER_GROUP_GID
          value: "123"
        image: docker:dind
        lifecycle:
          preStop:
            exec:
              command:
              - sh
              - "-c"
              - |
                while grep -qsxE 'dockerd-entrypo|dind' /proc/1/comm; do sleep 2; done
        resources:
          limits:
            memory: 1Gi
        restartPolicy: Always
        securityContext:
          privileged: true
        startupProbe:
          exec:
            command:
            - docker
            - info
          failureThreshold: 120
          initialDelaySeconds: 0
          periodSeconds: 1
          timeoutSeconds: 10
        volumeMounts:
        - name: work
          mountPath: /home/runner/_work
        - name: dind-externals
          mountPath: /home/runner/externals
        - name: dind-sock
          mountPath: /var/run
        - name: dind-config
          mountPath: /etc/docker/daemon.json
          readOnly: true
          subPath: daemon.json
      - name: warm
        image: busybox:1.37
        resources:
          limits:
            memory: 1Gi
      - name: check
        image: busybox:1.37
        resources:
          limits:
            memory: 1Gi
      restartPolicy: Never
      serviceAccountName: ci-runner
      terminationGracePeriodSeconds: 21600
      volumes:
      - name: dind-externals
        emptyDir: {}
      - name: dind-sock
        emptyDir: {}
      - name: work
        emptyDir: {}
      - name: dind-config
        configMap:
          name: ci-dind-5c99cb4b87
      - name: cache
        emptyDir:
          sizeLimit: 1Gi
---
apiVersion: actions.github.com/v1alpha1
kind: AutoscalingRunnerSet
metadata:
  name: web-rootless
  annotations:
    actions.github.com/values-hash: a477a961bb25eefcf77345511084048371a3d95b7e678d8dcc0567177f5c201
    argocd.argoproj.io/sync-wave: "1"
    owner: platform
    runnerfleet.dev/manager-role: ci-manager
  labels:
    actions.github.com/scale-set-name: web-rootless
    actions.github.com/scale-set-namespace: arc-runners
    app.kubernetes.io/component: autoscaling-runner-set
    app.kubernetes.io/managed-by: runner-fleet
    app.kubernetes.io/name: web-rootless
    app.kubernetes.io/part-of: gha-rs
    app.kubernetes.io/version: 0.14.2
    runnerfleet.dev/fleet: ci
    team: platform
  namespace: arc-runners
spec:
  autoscalingListener:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
      owner: platform
  ephemeralRunnerConfigSecretMetadata:
    annotations:
      owner: platform
    labels:
      team: platform
  ephemeralRunnerMetadata:
    annotations:
      owner: platform
  ephemeralRunnerSetMetadata:
    annotations:
      owner: platform
  githubConfigSecret: github-app
  githubConfigUrl: https://github.com/acme/web
  listenerConfigSecretMetadata:
    annotations:
      owner: platform
    labels:
      team: platform
  listenerRoleBindingMetadata:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
      owner: platform
  listenerRoleMetadata:
    annotations:
      argocd.argoproj.io/compare-options: IgnoreExtraneous
      argocd.argoproj.io/sync-options: Prune=false
      owner: platform
  listenerServiceAccountMetadata:
    annotations:
      owner: platform
  listenerTemplate:
    metadata:
      annotations:
        owner: platform
      labels:
        team: platform
    spec:
      containers:
      - name: listener
        image: registry.example.com/arc:0.14.2
      terminationGracePeriodSeconds: 60
  runnerScaleSetName: rootless
  template:
    metadata:
      annotations:
        owner: platform
        runnerfleet.dev/stamp: de9837d7a18815b1
      labels:
        team: platform
    spec:
      containers:
      - name: runner
        command:
        - /home/runner/run.sh
        env:
        - name: DOCKER_HOST
          value: unix:///run/user/1001/docker.sock
        - name: RUNNER_WAIT_FOR_DOCKER_IN_SECONDS
          value: "120"
        - name: ZONE
          value: b
        - name: URL
          value: https://$(ZONE).example.com
        image: ghcr.io/actions/actions-runner:latest
        lifecycle:
          preStop:
            exec:
              command:
              - sh
              - "-c"
              - |
                busy() { grep -qsx Runner.Worker /proc/[0-9]*/comm; }
                while busy; do sleep 1; done
                for second in $(seq 600); do
                  sleep 1; busy || kill $(grep -lsx Runner.Listener /proc/[0-9]*/comm | cut -d/ -f3)
                done >/dev/null 2>&1 &
        resources:
          limits:
            memory: 1Gi
        securityContext:
          runAsGroup: 1001
          runAsUser: 1001
        volumeMounts:
        - name: work
          mountPath: /home/runner/_work
        - name: dind-sock
          mountPath: /run/user/1001
        - name: cache
          mountPath: /cache
      enableServiceLinks: false
      initContainers:
      - name: init-dind-externals
        args:
        - "-r"
        - /home/runner/externals/.
        - /home/runner/tmpDir/
        command:
        - cp
        image: ghcr.io/actions/actions-runner:latest
        resources:
          limits:
            memory: 1Gi
        volumeMounts:
        - name: dind-externals
          mountPath: /home/runner/tmpDir
      - name: init-dind-rootless
        command:
        - sh
        - "-ec"
        - |
          cp -a /etc/. /dind-etc/
          chmod 755 /dind-etc
          echo runner:x:1001:1001:runner:/home/runner:/bin/sh >>/dind-etc/passwd
          echo runner:x:1001: >>/dind-etc/group
          echo runner:100000:65536 | tee -a /dind-etc/subuid >>/dind-etc/subgid
          mkdir -p /dind-home/.config/docker
          chmod 2755 /dind-home
          chown -R 1001:1001 /dind-home
        image: docker:dind-rootless
        resources:
          limits:
            memory: 1Gi
        securityContext:
          runAsUser: 0
        volumeMounts:
        - name: dind-etc
          mountPath: /dind-etc
        - name: dind-home
          mountPath: /dind-home
      - name: dind
        args:
        - dockerd
        - --host=unix:///run/user/1001/docker.sock
        - --host=unix:///var/run/docker.sock
        env:
        - name: DOCKER_HOST
          value: unix:///run/user/1001/docker.sock
        image: docker:dind-rootless
        lifecycle:
          preStop:
            exec:
              command:
              - sh
              - "-c"
              - |
                while grep -qsxE 'dockerd-entrypo|dind' /proc/1/comm; do sleep 2; done
        resources:
          limits:
            memory: 1Gi
        restartPolicy: Always
        securityContext:
          privileged: true
          runAsGroup: 1001
          runAsUser: 1001
        startupProbe:
          exec:
            command:
            - docker
            - info
          failureThreshold: 120
          initialDelaySeconds: 0
          periodSeconds: 1
          timeoutSeconds: 10
        volumeMounts:
        - name: work
          mountPath: /home/runner/_work
        - name: dind-externals
          mountPath: /home/runner/externals
        - name: dind-sock
          mountPath: /run/user/1001
        - name: dind-etc
          mountPath: /etc
        - name: dind-home
          mountPath: /home/runner
      restartPolicy: Never
      serviceAccountName: deployer
      terminationGracePeriodSeconds: 21600
      volumes:
      - name: dind-externals
        emptyDir: {}
      - name: dind-sock
        emptyDir: {}
      - name: work
        emptyDir: {}
      - name: dind-etc
        emptyDir: {}
      - name: dind-home
        emptyDir: {}
      - name: cache
        emptyDir:
          sizeLimit: 1Gi
