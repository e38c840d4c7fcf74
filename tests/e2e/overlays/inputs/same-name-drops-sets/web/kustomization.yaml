resources: [fleet.yaml]
transformers: [../render]
