apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  serviceAccounts: {deployer: {annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::1:role/production"}}, team: {}}
  defaults: {githubConfigSecret: gh, maxRunners: 5}
  repositories:
    acme/web-infra: {namespace: infra, serviceAccountName: deployer, githubConfigSecret: infra, runners: {deploy: {scaleSetLabels: [prod]}}}
  teams:
    web:
      repositories: [acme/web, acme/web-*]
      defaults: {namespace: ci-web, serviceAccountName: team, githubConfigSecret: web}
      allow: {settings: [containers.runner.image]}
