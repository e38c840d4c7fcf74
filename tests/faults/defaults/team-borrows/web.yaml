apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerTeam
metadata: {name: web}
spec:
  repositories:
    acme/web-infra:
      runners:
        mine:
          runsOn: prod
          minRunners: 1
          containers: {runner: {image: "registry.example.com/web/own:1"}}
