apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  secrets: {github-app: {stringData: {github_token: ghp_FAKEFAKEFAKEFAKE}}}
  defaults: {githubConfigSecret: github-app}
  repositories: {acme/web: {runners: {small: {}}}}
