resources: [../base]
patches:
- patch: |
    apiVersion: runnerfleet.dev/v1alpha1
    kind: RunnerFleet
    metadata: {name: ci}
    spec: {defaults: {containers: [{name: runner, env: {A: b}}]}}
transformers: [../render]
