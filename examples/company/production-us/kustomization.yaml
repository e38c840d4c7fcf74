apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../fleet]
labels: [{pairs: {example.com/region: us}}]
commonAnnotations: {example.com/on-call: platform-us}
patches:
  - patch: |
      apiVersion: runnerfleet.dev/v1alpha1
      kind: RunnerFleet
      metadata: {name: ci}
      spec:
        environment: production-us
        profiles: {docker: {containers: {dind: {resources: {limits: {memory: 6Gi}}}}}}
transformers: [../../../function-config/render]
