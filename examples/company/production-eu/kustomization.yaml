apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../fleet]
nameSuffix: -eu
labels: [{pairs: {example.com/region: eu}}]
images: [{name: docker, newName: mirror.eu.example.com/docker}]
configMapGenerator:
  - {name: mirrors, namespace: ci-acme, literals: [GOPROXY=https://go.eu.example.com]}
patches:
  - patch: |
      apiVersion: runnerfleet.dev/v1alpha1
      kind: RunnerFleet
      metadata: {name: ci}
      spec:
        environment: production-eu
        organizations: {acme: {containers: {runner: {envFrom: [{configMapRef: {name: mirrors}}]}}}}
transformers: [../../../function-config/render]
