# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  defaults:
    githubConfigSecret: github-app
    containerMode: kubernetes
    job:
      containers:
        job:
          # Buildah mounts folders in a user namespace of its own, which the default profiles forbid.
          securityContext: {seccompProfile: {type: Unconfined}, appArmorProfile: {type: Unconfined}}
  repositories:
    acme/web:
      runners:
        images: {}
