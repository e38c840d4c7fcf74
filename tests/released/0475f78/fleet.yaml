apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci, namespace: "n"}
spec:
  arcVersion: 0.14.2
  createNamespaces: true
  environment: production
  environments: {production: {}, staging: {}}
  secrets:
    github-app: {stringData: {github_token: example, note: example}}
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        small: {}
        big: {containerMode: kubernetes}
