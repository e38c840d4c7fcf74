apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [fleet.yaml]
components: [../../function-config]
namePrefix: blue-
secretGenerator:
  # A new token gives the Secret a new name, which the sets follow.
  - {name: github-app, namespace: arc-runners, literals: [github_token=replace-me]}
transformers: [../../function-config/render]
