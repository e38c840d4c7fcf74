generators: [fleet.yaml]
