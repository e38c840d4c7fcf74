apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        named-user: {containerDefaults: {securityContext: {runAsNonRoot: true}}}
        daemon-as-user: {containerMode: dind, pod: {securityContext: {runAsUser: 1001, runAsNonRoot: true}}}
        read-only: {containers: {runner: {securityContext: {readOnlyRootFilesystem: true}}}}
        hidden-home: {volumes: {home: {emptyDir: {}}}, containers: {runner: {volumeMounts: {/home/runner: home}}}}
