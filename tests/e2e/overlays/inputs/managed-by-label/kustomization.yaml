generators: [fleet.yaml]
buildMetadata: [managedByLabel]
