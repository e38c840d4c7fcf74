resources: [fleet.yaml]
transformers: [fn.yaml]
labels: [{pairs: {env: dev}}]
commonAnnotations: {owner: me}
images: [{name: ghcr.io/actions/actions-runner, newName: mirror.acme.io/runner}]
