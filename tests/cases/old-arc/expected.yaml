---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: ci-guard-credentials-draining.arc-runners
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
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
  name: ci-guard-credentials.arc-runners
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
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
  name: ci-guard-scale-sets.arc-runners
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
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
  name: ci-guard-credentials-draining.arc-runners
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
spec:
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
  policyName: ci-guard-credentials-draining.arc-runners
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ci-guard-credentials.arc-runners
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
spec:
  paramRef:
    parameterNotFoundAction: Allow
    selector: {}
  policyName: ci-guard-credentials.arc-runners
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: ci-guard-scale-sets.arc-runners
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app.kubernetes.io/managed-by: runner-fleet
    runnerfleet.dev/fleet: ci
    team: platform
spec:
  policyName: ci-guard-scale-sets.arc-runners
  validationActions:
  - Deny
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: acme-docker-gha-rs-manager
  annotations:
    argocd.argoproj.io/sync-options: PruneLast=true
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
    argocd.argoproj.io/sync-options: PruneLast=true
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
    argocd.argoproj.io/sync-options: PruneLast=true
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
    actions.github.com/values-hash: f53984d965553a78120bfb657e793351beec10a354b761c6ea1ac4c18137e7a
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
        image: ghcr.io/actions/actions-runner:latest
        lifecycle:
          preStop:
            exec:
              command:
              - sh
              - "-c"
              - |
                command exec 9</home/runner/_work && flock 9
                busy() { grep -qsx Runner.Worker /proc/[0-9]*/comm; }
                while busy; do sleep 1; done
                for second in $(seq 600); do
                  sleep 1; busy || kill $(grep -lsx Runner.Listener /proc/[0-9]*/comm | cut -d/ -f3)
                done >/dev/null 2>&1 &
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
        lifecycle:
          preStop:
            exec:
              command:
              - sh
              - "-c"
              - |
                sleep 5; flock /home/runner/_work true
                while grep -qsxE 'dockerd-entrypo|dind' /proc/1/comm; do sleep 2; done
        securityContext:
          privileged: true
        volumeMounts:
        - name: work
          mountPath: /home/runner/_work
        - name: dind-externals
          mountPath: /home/runner/externals
        - name: dind-sock
          mountPath: /var/run
      enableServiceLinks: false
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
      terminationGracePeriodSeconds: 21600
      volumes:
      - name: dind-externals
        emptyDir: {}
      - name: dind-sock
        emptyDir: {}
      - name: work
        emptyDir: {}
