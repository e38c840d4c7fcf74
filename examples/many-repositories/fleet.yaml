# yaml-language-server: $schema=../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.14.2
  labels: {team: platform}
  serviceAccounts:
    deployer:
      annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/deployer"}
      roles: [deploy]
  roles:
    deploy:
      rules: [{apiGroups: [apps], resources: [deployments], verbs: [get, patch]}]
  defaults:
    namespace: arc-runners
    githubConfigSecret: github-app
    maxRunners: 10
    containerDefaults:
      resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: 1, memory: 1Gi}}
  profiles:
    large:
      containers:
        runner: {resources: {limits: {cpu: 8, memory: 16Gi}}}
    docker:
      containerMode: dind
      containers:
        dind: {resources: {limits: {memory: 4Gi}}}
    # One list of runners, for every repository that extends it.
    service:
      runners:
        small: {}
        build: {extends: [large, docker]}
        deploy: {serviceAccountName: deployer, maxRunners: 1}
  repositories:
    acme/web: {extends: [service]}
    acme/api:
      extends: [service]
      runners:
        build: {maxRunners: 30}
    acme/docs:
      runners:
        small: {}
  organizations:
    acme:
      runnerGroup: shared
      runners:
        # Its jobs can read every Secret in its namespace, so it has one of its own.
        jobs: {containerMode: kubernetes, namespace: arc-jobs}
