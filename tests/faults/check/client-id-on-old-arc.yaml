apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.9.3
  organizations:
    acme:
      githubConfigSecret: github-app
      runners: {build: {}}
  checks: {inline-secret: ignore}
  secrets:
    github-app: {stringData: {github_app_id: Iv1.example, github_app_installation_id: "1", github_app_private_key: "${KEY}"}}
