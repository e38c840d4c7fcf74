generators: [fleet.yaml]
images: [{name: ghcr.io/actions/actions-runner, newName: mirror.acme.io/runner, newTag: 2.339.0}]
