# The first pass. It lets patches merge into keyed lists, and lets `images` find the fleet's images.
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: prepare
step: prepare
