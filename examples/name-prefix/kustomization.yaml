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
namePrefix: blue-
# Tells kustomize where a set names its Secret, account, ConfigMaps and Role.
components:
  - ../../function-config
secretGenerator:
  - name: github-app
    namespace: arc-runners
    literals: [github_token=replace-me]
    # Old runners deregister with the Secret that they started with, so its name must not follow its content.
    options: {disableNameSuffixHash: true}
