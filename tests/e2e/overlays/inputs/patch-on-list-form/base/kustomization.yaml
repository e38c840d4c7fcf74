resources: [fleet.yaml]
