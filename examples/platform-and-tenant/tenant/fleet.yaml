# yaml-language-server: $schema=../../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: payments
spec:
  arcVersion: 0.14.2 # The base's wins; this one lets `check` read the file alone.
  repositories:
    acme/payments:
      namespace: payments-ci
      githubConfigSecret: github-app
      runners:
        build: {containerMode: dind, maxRunners: 5}
