# runner-fleet argocd plugin --sidecar
apiVersion: v1
kind: ConfigMap
metadata:
  name: runner-fleet-plugin
  namespace: argocd
data:
  plugin.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ConfigManagementPlugin
    metadata:
      name: runner-fleet
    spec:
      generate:
        command:
        - /runner-fleet
        - render
        - "."
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
  namespace: argocd
spec:
  template:
    spec:
      containers:
      - name: runner-fleet
        image: registry.example.com/runner-fleet:latest
        command:
        - /var/run/argocd/argocd-cmp-server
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
        - name: var-files
          mountPath: /var/run/argocd
        - name: plugins
          mountPath: /home/argocd/cmp-server/plugins
        - name: runner-fleet-plugin
          mountPath: /home/argocd/cmp-server/config/plugin.yaml
          subPath: plugin.yaml
        - name: runner-fleet-tmp
          mountPath: /tmp
      volumes:
      - name: runner-fleet-plugin
        configMap:
          name: runner-fleet-plugin
      - name: runner-fleet-tmp
        emptyDir: {}
