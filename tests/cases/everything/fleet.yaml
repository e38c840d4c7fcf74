apiVersion: runnerfleet.dev/v1alpha1
kind: RunnerFleet
metadata: {name: ci}
spec:
  arcVersion: 0.14.2
  labels: {team: platform}
  annotations: {owner: platform}
  controller: {image: registry.example.com/arc}
  serviceAccounts:
    deployer: {roles: [deploy], clusterRoles: [view], imagePullSecrets: [{name: registry}]}
  roles:
    deploy:
      rules: [{apiGroups: [apps], resources: [deployments], verbs: [get, patch]}]
  defaults:
    githubConfigSecret: github-app
    runnerGroup: shared
    containerDefaults:
      resources: {limits: {memory: 1Gi}}
    containers:
      runner:
        env: {URL: "https://$(ZONE).example.com", ZONE: b}
        volumeMounts: {/cache: cache}
    volumes:
      cache: {emptyDir: {sizeLimit: 1Gi}}
  profiles:
    docker:
      containerMode: dind
      dind: {mtu: 1400, daemon: {registry-mirrors: ["https://mirror.example.com"]}}
      initContainers:
        warm: {image: "busybox:1.37", before: [check]}
        check: {image: "busybox:1.37"}
  repositories:
    acme/web:
      runners:
        build: {extends: [docker], minRunners: 1, maxRunners: 5, labels: {tier: build}}
        rootless: {containerMode: dind-rootless, serviceAccountName: deployer}
  enterprises:
    acme:
      githubServerUrl: https://github.example.com
      githubServerTLS:
        certificateFrom: {configMapKeyRef: {name: corp-ca, key: ca.crt}}
        runnerMountPath: /certs
      proxy: {https: {url: "http://proxy.example.com:3128"}, noProxy: [.svc]}
      scaleSetLabels: [linux]
      runners:
        jobs-with-a-name-too-long-to-keep:
          namespace: arc-jobs
          containerMode: kubernetes
          workVolumeClaim: {storageClassName: fast}
          job: {containers: {job: {resources: {limits: {cpu: 4}}}}}
          keyVault:
            type: azure_key_vault
            azureKeyVault: {url: "https://vault.example.com", tenantId: t, clientId: c, certificatePath: /akv/cert.pfx}
          listenerMetrics:
            histograms: {gha_job_startup_duration_seconds: {labels: [repository], buckets: [0.5, 1.0, 10]}}
