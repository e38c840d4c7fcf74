generators: [fleet.yaml]
namePrefix: dev-
secretGenerator: [{name: github-app, namespace: arc-runners, literals: [github_token=x]}]
