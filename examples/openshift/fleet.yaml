# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  # This has not been run on OpenShift. Its profile restricted-v2 gives each pod a user and a group, and refuses others.
  checks: {unverified-user: ignore, unwritable-folder: ignore}
  defaults:
    githubConfigSecret: github-app
    containerMode: kubernetes
    podSecurity: restricted
    unset:
      - pod.securityContext.runAsUser
      - pod.securityContext.fsGroup
      - job.pod.securityContext.runAsUser
      - job.pod.securityContext.fsGroup
    # An image whose /home/runner the group 0 may write, since the user is not known beforehand.
    containers: {runner: {image: "registry.example.com/ci/runner:1"}}
  repositories:
    acme/web:
      runners:
        small: {}
