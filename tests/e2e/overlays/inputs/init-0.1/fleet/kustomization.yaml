apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# List each team's file here.
resources: []
transformers: [fleet.yaml, receipt.yaml]
