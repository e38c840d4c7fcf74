transformers: [fleet.yaml]
secretGenerator: [{name: github-app, namespace: ci, files: [token], options: {disableNameSuffixHash: true}}]
