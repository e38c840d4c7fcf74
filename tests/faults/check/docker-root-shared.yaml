apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  defaults: {githubConfigSecret: github-app}
  repositories:
    acme/web:
      runners:
        claim:
          containerMode: dind
          maxRunners: 10
          volumes: {layers: {persistentVolumeClaim: {claimName: layers}}}
          containers: {dind: {volumeMounts: {/var/lib/docker: layers}}}
