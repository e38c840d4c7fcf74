apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerTeam
metadata: {name: web, annotations: {config.kubernetes.io/local-config: "true"}}
spec:
  repositories:
    acme/web:
      runners:
        e2e:
          extends: [medium]
          containers:
            runner: {env: {KEY: {valueFrom: {secretKeyRef: {name: github-app, key: github_app_private_key}}}}}
