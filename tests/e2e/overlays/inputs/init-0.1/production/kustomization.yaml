apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
components: [../fleet]
configMapGenerator: [{name: runner-fleet, literals: [environment=production]}]
