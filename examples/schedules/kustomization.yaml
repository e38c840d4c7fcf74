apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
generators:
  - fleet.yaml
patches:
  # Without its flags kustomize skips the fleet in silence. This patch changes nothing, but then fails the build.
  - patch: |
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: ci-manager, namespace: arc-runners}
