apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  defaults: {githubServerUrl: "https://ghes.corp.example", githubConfigSecret: ghes-token}
  teams: {web: {repositories: [acme/web]}}
