apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
namespace: ci-production
patches:
  - patch: |
      apiVersion: runnerfleet.dev/v1alpha1
      kind: RunnerFleet
      metadata: {name: ci}
      spec:
        defaults: {minRunners: 1, maxRunners: 50}
transformers: [../../../function-config/render]
