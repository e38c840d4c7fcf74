apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: scale-set}
spec:
  url: oci://ghcr.io/actions/actions-runner-controller-charts/gha-runner-scale-set
  ref: {tag: 0.14.2}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: "build-${SITE}"}
spec:
  chartRef: {kind: OCIRepository, name: scale-set}
  values:
    githubConfigUrl: https://github.com/acme
    githubConfigSecret: github-app
    controllerServiceAccount: {namespace: arc-systems, name: arc-gha-rs-controller}
    maxRunners: ${MOST}
