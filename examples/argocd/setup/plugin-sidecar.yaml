# runner-fleet argocd plugin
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
kind: Deployment
metadata:
  name: argocd-repo-server
  namespace: argocd
spec:
  template:
    spec:
      initContainers:
      - name: runner-fleet-kustomize
        image: quay.io/argoproj/argocd:v3.5.1
        command:
        - cp
        - /usr/local/bin/kustomize
        - /runner-fleet-tools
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
        - name: runner-fleet-tools
          mountPath: /runner-fleet-tools
      containers:
      - name: runner-fleet
        image: registry.example.com/runner-fleet:latest
        command:
        - /var/run/argocd/argocd-cmp-server
        env:
        - name: PATH
          value: /runner-fleet-tools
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
        - name: runner-fleet-tools
          mountPath: /runner-fleet-tools
          readOnly: true
      volumes:
      - name: runner-fleet-plugin
        configMap:
          name: runner-fleet-plugin
      - name: runner-fleet-tmp
        emptyDir: {}
      - name: runner-fleet-tools
        emptyDir: {}
