apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
namespace: ci-staging
patches:
  - patch: |
      apiVersion: runnerfleet.dev/v1alpha1
      kind: RunnerFleet
      metadata: {name: ci}
      spec:
        # Both overlays serve one repository, so their runs-on names must differ.
        defaults: {runsOn: staging-<< runner.key >>}
        repositories: {acme/web: {runners: {build: {enabled: false}}}}
transformers: [../../../function-config/render]
