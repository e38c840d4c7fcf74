# yaml-language-server: $schema=../../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: platform
spec:
  arcVersion: 0.14.2 # The base's wins; this one lets `check` read the file alone.
  createNamespaces: true
  controller: {install: true, replicas: 2}
  organizations:
    acme:
      githubConfigSecret: github-app
      runners:
        shared: {maxRunners: 20}
