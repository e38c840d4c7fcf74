generators: [fleet.yaml]
replicas: [{name: arc-gha-rs-controller, count: 2}]
