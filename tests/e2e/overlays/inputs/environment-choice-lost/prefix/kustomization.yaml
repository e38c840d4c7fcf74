namePrefix: eu-
configMapGenerator: [{name: runner-fleet, literals: [environment=production]}]
transformers: [fleet.yaml]
