# yaml-language-server: $schema=../../../function-config/runnerfleet.schema.json
apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata:
  name: ci
spec:
  arcVersion: 0.15.1
  createNamespaces: true
  labels: {example.com/service: ci}
  controller:
    install: true
    containerDefaults: {resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {cpu: 2, memory: 2Gi}}}
  serviceAccounts:
    team: {annotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/ci-<< runner.team >>"}}

  # The template of every runner. A runner is a row of values for it.
  defaults:
    vars: {arch: amd64, image: "registry.example.com/ci/runner:7"}
    namespace: ci-<< runner.scope >>
    runsOn: << vars.prefix >><< runner.key >>
    githubConfigSecret: github-app
    maxRunners: 10
    pod: {nodeSelector: {kubernetes.io/arch: << vars.arch >>}}
    containers:
      runner:
        image: << vars.image >>
        env: {MAKEFLAGS: -j<< vars.cpu >>}
        resources: {limits: {cpu: << vars.cpu >>, memory: << vars.memory >>}}
    containerDefaults: {resources: {limits: {cpu: 1, memory: 2Gi}}}
    listener: {containerDefaults: {resources: {limits: {cpu: 250m, memory: 128Mi}}}}

  profiles:
    small: {vars: {cpu: 2, memory: 4Gi}}
    medium: {vars: {cpu: 4, memory: 16Gi}}
    large: {vars: {cpu: 16, memory: 64Gi}, maxRunners: 4}
    arm: {vars: {arch: arm64}}
    docker: {containerMode: dind}
    gpu:
      extends: [large]
      vars: {gpus: 1}
      maxRunners: 2
      pod: {tolerations: [{key: nvidia.com/gpu, operator: Exists}]}
      containers: {runner: {resources: {limits: {nvidia.com/gpu: << vars.gpus >>}}}}
    # A team's own namespace and cloud identity.
    tenant: {namespace: team-<< runner.team >>, serviceAccountName: team}
    # What every organization gets.
    menu:
      runners:
        small: {extends: [small]}
        medium: {extends: [medium]}
        large: {extends: [large]}
        small-arm: {extends: [small, arm]}
        medium-arm: {extends: [medium, arm]}
        large-arm: {extends: [large, arm]}
        docker: {extends: [medium, docker]}
        docker-arm: {extends: [medium, docker, arm]}

  organizations:
    acme: {extends: [menu]}
    acme-infra: {extends: [menu]}
    acme-mobile: {extends: [menu]}
    acme-research:
      extends: [menu]
      runners:
        gpu: {extends: [gpu]}
        gpu-4: {extends: [gpu], vars: {gpus: 4}, maxRunners: 1}

  # Each has a file in teams/, which CODEOWNERS gives to it.
  teams:
    web:
      repositories: [acme/web, acme/web-*]
      allow: {profiles: [small, medium, arm, docker], settings: [vars.image, containers.runner.env]}
      overrides: {extends: [tenant], podSecurity: privileged} # Docker needs this level.
      limits: {minRunners: 5, maxRunners: 40, cpu: 160, memory: 640Gi}
    data:
      repositories: [acme/data-*]
      allow: {profiles: [medium, large, gpu], settings: [vars.gpus]}
      overrides: {extends: [tenant], podSecurity: restricted}
      limits: {minRunners: 0, maxRunners: 12, nvidia.com/gpu: 4}

  environments:
    staging:
      defaults: {vars: {prefix: staging-}}
      overrides: {minRunners: 0, maxRunners: 1}
    production:
      abstract: true
      organizations:
        acme: {runners: {small: {minRunners: 5, maxRunners: 100}}}
    production-us:
      extends: [production]
      defaults: {vars: {prefix: ""}}
    production-eu:
      extends: [production]
      defaults: {vars: {prefix: eu-}, runnerGroup: eu}
      organizations:
        acme-research: {runners: {gpu-4: {enabled: false}}}
