apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [teams/data.yaml, teams/web.yaml]
transformers: [fleet.yaml, receipt.yaml]
