# Without --enable-exec kustomize skips the fleet in silence. This patch changes nothing, but then fails the build.
apiVersion: builtin
kind: PatchTransformer
metadata: {name: receipt}
patch: |
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: ci-receipt}
