generators: [fleet.yaml]
patches:
- patch: |
    apiVersion: actions.github.com/v1alpha1
    kind: AutoscalingRunnerSet
    metadata: {name: web-build, namespace: arc-runners}
    spec: {minRunners: 9, maxRunners: 2, template: {spec: {initContainers: [{name: dind, resources: {limits: {memory: 16Gi}}}]}}}
