apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  repositories: {acme/web: {githubConfigSecret: app, runners: {a: {maxRunners: 2}}}}
  defaults:
    objects:
      k8s: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: runners}, spec: {podSelector: {}, policyTypes: [Ingress]}}
      calico: {apiVersion: projectcalico.org/v3, kind: NetworkPolicy, metadata: {name: runners}, spec: {selector: all(), types: [Egress]}}
