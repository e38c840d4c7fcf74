apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  controller: {install: true}
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        vault:
          keyVault:
            type: azure_key_vault
            azureKeyVault: {url: "https://acme.vault.azure.net", tenantId: t, clientId: c, certificatePath: /vault/app.pfx}
        private-ca:
          githubServerUrl: https://github.example.com
          githubServerTLS: {certificateFrom: {configMapKeyRef: {name: ca, key: ca.crt}}}
        other-folder:
          githubServerUrl: https://github.example.com
          githubServerTLS: {certificateFrom: {configMapKeyRef: {name: ca, key: ca.crt}}, runnerMountPath: /certs}
        no-sudo:
          githubServerUrl: https://github.example.com
          containers: {runner: {securityContext: {allowPrivilegeEscalation: false}}}
          githubServerTLS: {certificateFrom: {configMapKeyRef: {name: ca, key: ca.crt}}, runnerMountPath: /usr/local/share/ca-certificates}
