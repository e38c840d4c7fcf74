configMapGenerator: [{name: runner-fleet, literals: [env=production]}]
transformers: [fleet.yaml]
