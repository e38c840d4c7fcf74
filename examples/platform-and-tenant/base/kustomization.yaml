# What every fleet of the cluster must agree on. Changing arcVersion here upgrades them all.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: RunnerFleet}
    patch: |
      apiVersion: runnerfleet.dev/v1alpha1
      kind: RunnerFleet
      metadata: {name: any}
      spec:
        arcVersion: 0.14.2
        controller:
          namespace: arc-systems
          image: ghcr.io/actions/gha-runner-scale-set-controller
          metrics: {enabled: true}
