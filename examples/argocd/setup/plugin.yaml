# runner-fleet argocd plugin --legacy-plugin --build-options=
kind: ConfigMap
metadata:
  name: argocd-cm
  namespace: argocd
  labels:
    app.kubernetes.io/part-of: argocd
data:
  kustomize.buildOptions: --enable-alpha-plugins
---
kind: Deployment
metadata:
  name: argocd-repo-server
  namespace: argocd
spec:
  template:
    spec:
      initContainers:
      - name: runner-fleet
        image: registry.example.com/runner-fleet:latest
        command:
        - /runner-fleet
        - install-plugin
        - /kustomize-plugins
        securityContext:
          runAsNonRoot: true
          runAsUser: 999
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          seccompProfile:
            type: RuntimeDefault
        volumeMounts:
        - name: runner-fleet
          mountPath: /kustomize-plugins
      containers:
      - name: argocd-repo-server
        env:
        - name: KUSTOMIZE_PLUGIN_HOME
          value: /kustomize-plugins
        volumeMounts:
        - name: runner-fleet
          mountPath: /kustomize-plugins
          readOnly: true
      volumes:
      - name: runner-fleet
        emptyDir: {}
