# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  repositories:
    acme/web:
      githubConfigSecret: github-app
      runners:
        small: {maxRunners: 5} # runs-on: small
