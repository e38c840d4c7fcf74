# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  # Every pod here passes the Pod Security level `restricted`. dind cannot: it is privileged.
  controller:
    install: true
    containerDefaults: &confined
      securityContext:
        runAsNonRoot: true
        # The images name their users, and Kubernetes can only check a number.
        runAsUser: 1001
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
  defaults:
    githubConfigSecret: github-app
    containerDefaults: *confined
    listener: {containerDefaults: *confined}
    job: {containerDefaults: *confined}
  organizations:
    acme:
      runners:
        plain: {}
        jobs: {containerMode: kubernetes, namespace: arc-jobs}
