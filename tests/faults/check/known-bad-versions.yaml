apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.0
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        build: {githubServerUrl: "https://github.example.com"}
