apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerTeam
metadata: {name: web}
spec:
  repositories:
    acme/web:
      runners:
        build: {extends: [medium, docker], maxRunners: 20}
        e2e:
          extends: [medium]
          vars: {image: "registry.example.com/web/browsers:1.4"}
          containers: {runner: {env: {CI_BROWSER: chromium}}}
    acme/web-docs:
      runners:
        docs: {extends: [small, arm], maxRunners: 4}
