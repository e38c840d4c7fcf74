resources: [fn.yaml]
