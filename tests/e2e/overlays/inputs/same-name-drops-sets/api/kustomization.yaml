resources: [../web, fleet.yaml]
transformers: [../render]
