configMapGenerator: [{name: runner-fleet, literals: [environment=production]}]
generators: [fleet.yaml]
