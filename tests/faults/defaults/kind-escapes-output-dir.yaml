apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  repositories: {acme/web: {githubConfigSecret: app, runners: {a: {maxRunners: 2}}}}
  defaults:
    objects:
      x: {apiVersion: example.com/v1, kind: ../../outside/x, metadata: {name: n}}
