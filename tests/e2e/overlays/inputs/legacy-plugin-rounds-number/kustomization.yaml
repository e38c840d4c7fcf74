resources: [other.yaml]
transformers: [fleet.yaml]
