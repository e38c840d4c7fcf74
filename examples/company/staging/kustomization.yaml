apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../fleet]
namePrefix: staging-
patches:
  - patch: |
      apiVersion: runnerfleet.dev/v1alpha1
      kind: RunnerFleet
      metadata: {name: ci}
      spec:
        environment: staging
# Production gets its Secrets from a vault. Each namespace needs one.
secretGenerator:
  - {name: github-app, namespace: ci-acme, envs: [github.env]}
  - {name: github-app, namespace: ci-acme-infra, envs: [github.env]}
  - {name: github-app, namespace: ci-acme-mobile, envs: [github.env]}
  - {name: github-app, namespace: ci-acme-research, envs: [github.env]}
  - {name: github-app, namespace: team-data, envs: [github.env]}
  - {name: github-app, namespace: team-web, envs: [github.env]}
images: [{name: registry.example.com/ci/runner, newTag: "8"}]
transformers: [../../../function-config/render]
