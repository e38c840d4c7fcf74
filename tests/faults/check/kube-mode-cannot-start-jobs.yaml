apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  serviceAccounts:
    quiet: {automountServiceAccountToken: false}
    own: {create: false}
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        scratch: {containerMode: kubernetes, volumes: {work: {emptyDir: {}}}}
        fixed-claim: {containerMode: kubernetes, volumes: {work: {persistentVolumeClaim: {claimName: work}}}}
        no-token: {containerMode: kubernetes, pod: {automountServiceAccountToken: false}}
        quiet-account: {containerMode: kubernetes, namespace: quiet, serviceAccountName: quiet}
        own-account: {containerMode: kubernetes, namespace: own, serviceAccountName: own}
