generators: [fleet.yaml]
labels: [{pairs: {app.kubernetes.io/version: "1.4.0"}}]
