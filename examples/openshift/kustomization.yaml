apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [fleet.yaml]
components: [../../function-config]
transformers: [../../function-config/render]
