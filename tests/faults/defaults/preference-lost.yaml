apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
  annotations:
    config.kubernetes.io/local-config: "true"
    config.kubernetes.io/function: |
      exec:
        path: runner-fleet
spec:
  arcVersion: 0.14.2
  defaults:
    githubConfigSecret: github-app
    maxRunners: 5
    containerDefaults: {resources: {limits: {cpu: 1, memory: 2Gi}}}
  profiles:
    spot: {pod: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]}}]}}}}
    nvme: {pod: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, preference: {matchExpressions: [{key: nvme, operator: Exists}]}}]}}}}
  repositories:
    acme/web:
      runners:
        cheap: {extends: [spot, nvme]}
        gpu: {containerMode: dind, containers: {runner: {resources: {limits: {nvidia.com/gpu: 1, cpu: 16, memory: 64Gi}}}}}
