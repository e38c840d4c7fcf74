# The last pass. It replaces each fleet and team with their objects.
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: render
step: render
