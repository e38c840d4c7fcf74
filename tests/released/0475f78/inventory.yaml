apiVersion: v1
data:
  environment: production
  objects: |
    v1 Namespace f9ecb66f-c509-4d57-8d13-e1741f6b88ed 003ed469a745ca4c - n
    actions.github.com/v1alpha1 AutoscalingRunnerSet fe4c8d3c-e0d5-46da-bf85-a8819ccfb0d1 ce5d05b4a1aead13 n web-big
    actions.github.com/v1alpha1 AutoscalingRunnerSet 606aa3db-1769-42da-a878-fb5d8a0af010 aa77e46ed7529fd5 n web-small
    rbac.authorization.k8s.io/v1 Role 13d5dc43-f052-452b-98ea-d863494dff6f e2db1732bd80563c n ci-kube-mode
    rbac.authorization.k8s.io/v1 Role f47a3f47-2f58-4deb-88e8-0106c01f5165 de5e2af26460456e n ci-manager
    rbac.authorization.k8s.io/v1 RoleBinding f329fbfd-d31a-4032-a1df-cf4d66b7e9c7 680c258e9bfa0dd8 n ci-kube-mode
    rbac.authorization.k8s.io/v1 RoleBinding decaf3c5-3376-4f00-937f-8d2b019ad9aa 5f0297274342ca0f n ci-manager
    v1 Secret a2d8587c-e75e-4b93-8092-6c0b76f9b920 - n github-app
    v1 ServiceAccount 9c126fe5-c7e5-430d-94a4-bf10449b6af1 d47277c9b8a37e69 n ci-kube-mode
    v1 ServiceAccount 0adc16ea-4d2d-4a9b-8ea6-a040abca31ca 2e8c5b23a20040cc n ci-runner
  version: "1"
kind: ConfigMap
metadata:
  labels:
    runnerfleet.dev/inventory: "true"
  name: ci-inventory
  namespace: "n"
