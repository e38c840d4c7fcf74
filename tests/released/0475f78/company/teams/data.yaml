apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerTeam
metadata: {name: data, annotations: {config.kubernetes.io/local-config: "true"}}
spec:
  repositories:
    acme/data-pipelines:
      runners:
        etl: {extends: [large]}
        train: {extends: [gpu], vars: {gpus: 2}}
