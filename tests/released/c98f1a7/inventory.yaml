# As that release wrote it for ../0475f78/fleet.yaml, without the lines of the fifty long-named Roles that made it need parts.
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ci-inventory, namespace: "n", labels: {runnerfleet.dev/inventory: "true"}}
data:
  environment: "production"
  fleets: "n/ci"
  parts: |
    ci-inventory.f7429210e46f
    ci-inventory.1cded9e1c47f
  version: "1.1"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ci-inventory.1cded9e1c47f, namespace: "n", labels: {runnerfleet.dev/inventory: "part"}}
data:
  objects: |
    rbac.authorization.k8s.io/v1 RoleBinding e5ca2306-12bc-4d51-9edd-8f1e47f80c98 21d5ee841e8c1e79 n ci-kube-mode
    rbac.authorization.k8s.io/v1 RoleBinding 92dfa275-1b6f-4eb5-8b9b-c5ab0352935b a9440398a301a2c0 n ci-manager
    v1 Secret 9417974b-ae1f-4de3-9716-be71bc3f9727 20ff04035ce823fe n github-app
    v1 ServiceAccount ede92d8b-c028-4a45-868c-78490c527c95 e5473d3d9d2c843d n ci-kube-mode
    v1 ServiceAccount d1cd2351-48d2-47bf-8886-16135c947a3f aa60f15bab53c191 n ci-runner
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ci-inventory.f7429210e46f, namespace: "n", labels: {runnerfleet.dev/inventory: "part"}}
data:
  objects: |
    v1 Namespace 87ab867c-cd6e-474a-89a0-81087d865946 8a5bf491b90a796a - n
    actions.github.com/v1alpha1 AutoscalingRunnerSet f2daac75-401c-460f-bbd5-9f7de6b70cb0 d0da132d3403028d n web-big
    actions.github.com/v1alpha1 AutoscalingRunnerSet 72008a31-4892-4c38-b451-ab07f2fb67f5 df289290ee6c7c74 n web-small
    rbac.authorization.k8s.io/v1 Role 68e0cd34-3ded-4e49-b134-48a13ce3bc24 6835511673085b5f n ci-kube-mode
    rbac.authorization.k8s.io/v1 Role 7869754c-b6be-4d6b-a2bd-7994c351db29 1871a658cec2c3e4 n ci-manager
