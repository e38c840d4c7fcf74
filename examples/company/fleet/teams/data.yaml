apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerTeam
metadata: {name: data}
spec:
  repositories:
    acme/data-pipelines:
      runners:
        etl: {extends: [large]}
        train: {extends: [gpu], vars: {gpus: 2}}
