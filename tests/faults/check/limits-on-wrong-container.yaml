apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        docker: {containerMode: dind, containers: {runner: {resources: {limits: {cpu: 4, memory: 8Gi}}}}}
        gpu: {containerMode: kubernetes, containers: {runner: {resources: {limits: {nvidia.com/gpu: 1}}}}}
