# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  defaults:
    githubConfigSecret: github-app
    containerMode: dind
    # Docker exports a cache only with this store, which is its default from version 29.
    dind: {daemon: {features: {containerd-snapshotter: true}}}
    # Each job can change what the next one uses, so share a claim only among repositories that trust each other.
    objects:
      cache:
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: cache}
        spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 50Gi}}}
    volumes:
      cache: {persistentVolumeClaim: {claimName: cache}}
    containers:
      runner:
        env: {RUNNER_TOOL_CACHE: /cache/tools}
        volumeMounts: {/cache: cache}
  repositories:
    acme/web:
      runners:
        cached: {}
