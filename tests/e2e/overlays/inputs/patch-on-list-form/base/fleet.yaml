apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  defaults:
    githubConfigSecret: github-app
    volumes: {cache: {emptyDir: {}}}
    containers:
    - name: runner
      image: registry.example.com/runner:2.337.0
      volumeMounts: {/cache: cache}
      resources: {limits: {memory: 4Gi}}
    pod: {tolerations: [{key: ci, operator: Exists}]}
  repositories:
    acme/web:
      runners: {small: {}, big: {maxRunners: 3}}
