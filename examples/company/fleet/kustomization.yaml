apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [fleet.yaml, teams/data.yaml, teams/web.yaml]
components: [../../../function-config]
