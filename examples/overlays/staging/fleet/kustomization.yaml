apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
patches:
  - patch: |
      apiVersion: runnerfleet.dev/v1alpha1
      kind: RunnerFleet
      metadata: {name: ci}
      spec:
        defaults:
          namespace: arc-staging
          # Both environments serve one repository, so their runs-on names must differ.
          runsOn: "staging-{runner}"
        repositories:
          acme/web:
            runners:
              build: {enabled: false}
