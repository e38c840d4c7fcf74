generators: [fleet.yaml]
configMapGenerator: [{name: hooks, namespace: arc-runners, literals: [a=b]}]
images:
- {name: ghcr.io/actions/actions-runner, newName: mirror.acme.io/runner}
- {name: ghcr.io/actions/gha-runner-scale-set-controller, newName: mirror.acme.io/arc}
- {name: redis, newName: mirror.acme.io/redis}
