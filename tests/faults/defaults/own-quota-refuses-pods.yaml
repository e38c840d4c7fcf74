apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  defaults:
    githubConfigSecret: github-app
    maxRunners: 10
    containers: {runner: {resources: {limits: {cpu: 2, memory: 4Gi}}}}
  organizations:
    acme:
      runners:
        ranged:
          namespace: one
          objects:
            range: {apiVersion: v1, kind: LimitRange, metadata: {name: ci}, spec: {limits: [{type: Container, max: {cpu: 1500m}}]}}
        counted:
          namespace: two
          containerMode: dind
          objects:
            quota: {apiVersion: v1, kind: ResourceQuota, metadata: {name: ci}, spec: {hard: {limits.cpu: "40", limits.memory: 80Gi}}}
