apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.9.3
  labels: {team: platform}
  lifecycle: {managerRole: perScaleSet}
  organizations:
    acme: {githubConfigSecret: github-app, runners: {docker: {containerMode: dind}}}
